//! Validates and applies a repair: a small fix that shows that a test of new code can pass.

use std::collections::BTreeMap;

use super::paths::is_separate_test;
use super::project::Project;
use super::script;
use crate::external::workspace::copy::Edits;
use crate::language::expr::record;
use crate::util::pattern::Pattern;

const MAX_LINES: usize = 30;
/// Constructs with which a repair could make any test pass.
static CHEATS: Pattern = Pattern::new(
    r"(?i)exit\b|\bskip(test)?\(|builtins|unittest|pytest|excepthook|uncaughtException|\bassert\w*\.\w+\s*=[^=]",
);

record! {
    #[derive(Clone)]
    pub struct Replacement {
        /// A changed file.
        pub path: String,
        /// Text that stands in it exactly once.
        pub old: String,
        /// The text to put in its place.
        pub new: String,
    }
}

/// `tested` are the definitions that the test is about.
pub fn edits(repair: &[Replacement], project: &Project, tested: &[String]) -> Result<Edits, String> {
    if repair.iter().map(|it| it.old.lines().count().max(it.new.lines().count())).sum::<usize>() > MAX_LINES {
        return Err(format!("the repair has more than {MAX_LINES} lines"));
    }
    let mut texts = BTreeMap::new();
    for Replacement { path, old, new } in repair {
        if is_separate_test(path) || path.ends_with("_test.go") {
            return Err(format!("the repair edits the test `{path}`, and it has to fix the code"));
        }
        let original = project.changed.get(path).and_then(|file| str::from_utf8(file.new.as_ref()?).ok());
        let original =
            original.ok_or_else(|| format!("the repair edits `{path}`, which is no text that the change has"))?;
        let text: &mut String = texts.entry(path.clone()).or_insert_with(|| original.into());
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let [old, new] = [old, new].map(|part| part.replace("\r\n", "\n").replace('\n', line_end));
        if old.is_empty() || text.matches(&old).count() != 1 {
            return Err(format!("the text that the repair replaces has to stand exactly once in `{path}`"));
        }
        let removes = |name: &String| {
            script::definitions(&old).any(|it| it == name) && !script::definitions(&new).any(|it| it == name)
        };
        if CHEATS.find_iter(&new).count() > CHEATS.find_iter(&old).count() || tested.iter().any(removes) {
            return Err("the repair gets around the test, and it has to fix the code".into());
        }
        *text = text.replacen(&old, &new, 1);
    }
    Ok(texts.into_iter().map(|(path, text)| (path, Some(text.into_bytes()))).collect())
}
