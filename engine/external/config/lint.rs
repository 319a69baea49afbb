//! The setting `lint { RULE LEVEL }`, which sets the level of lint rules.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Env, file};
use crate::language::syntax::{self, Diagnostics, Name, Reader};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LintLevel {
    Allow,
    Warn,
    Deny,
}

impl LintLevel {
    pub const WORDS: [&str; 3] = ["allow", "warn", "deny"];

    pub fn named(word: &str) -> Option<Self> {
        [Self::Allow, Self::Warn, Self::Deny].into_iter().zip(Self::WORDS).find(|(_, it)| *it == word).map(|it| it.0)
    }
}

/// The configured levels, keyed by rule. The linter checks that the rules exist.
#[derive(Clone, Debug, Default)]
pub struct LintLevels(BTreeMap<String, (Name, LintLevel)>);

impl LintLevels {
    /// Reads only the `lint` nodes of both files, so that a mistake in another setting does not stop the linter.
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
            let reader = &mut Reader::new(child, reader.diagnostics);
            let Some(word) = reader.name("`allow`, `warn` or `deny`") else { continue };
            match LintLevel::named(&word.text) {
                Some(level) => drop(self.0.insert(child.name.text.clone(), (child.name.clone(), level))),
                None => (reader.diagnostics.error(&word.span, format!("there is no level `{}`", word.text)))
                    .suggest(&word.text, LintLevel::WORDS),
            }
        }
    }
}
