//! The setting `lint { RULE LEVEL }`, which sets the level of lint rules.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Env, file, values};
use crate::language::syntax::{self, Diagnostics, Name, Reader};

const LEVELS: [(&str, LintLevel); 3] =
    [("allow", LintLevel::Allow), ("warn", LintLevel::Warn), ("deny", LintLevel::Deny)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LintLevel {
    Allow,
    Warn,
    Deny,
}

impl LintLevel {
    pub fn named(word: &str) -> Option<Self> {
        LEVELS.into_iter().find(|(name, _)| *name == word).map(|(_, level)| level)
    }
}

/// The configured levels, keyed by rule. The linter checks that the rules exist.
#[derive(Clone, Debug, Default)]
pub struct LintLevels(BTreeMap<String, (Name, LintLevel)>);

impl LintLevels {
    /// Reads only the `lint` nodes of both files, so that an error in another setting does not stop the linter.
    pub fn load(env: &Env, dir: &Path) -> Result<Self, Diagnostics> {
        let mut levels = Self::default();
        let mut diagnostics = Diagnostics::default();
        let sources = [file::user_file(env)?, file::repository_file(dir)?];
        for source in sources.iter().flatten().filter(|source| source.text.contains("lint")) {
            for node in syntax::parse(source)?.iter().filter(|node| node.name.text == "lint") {
                levels.read(&mut Reader::new(node, &mut diagnostics));
            }
        }
        diagnostics.or_ok(levels)
    }

    pub fn of(&self, rule: &str) -> Option<LintLevel> {
        self.0.get(rule).map(|(_, level)| *level)
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Name, LintLevel)> {
        self.0.values()
    }

    pub(super) fn read(&mut self, reader: &mut Reader) {
        for child in reader.children() {
            let reader = &mut reader.enter(child);
            let Some(word) = reader.name("`allow`, `warn` or `deny`") else { continue };
            if let Some(level) = values::one_of(reader, &word, "level", &LEVELS) {
                self.0.insert(child.name.text.clone(), (child.name.clone(), level));
            }
        }
    }
}
