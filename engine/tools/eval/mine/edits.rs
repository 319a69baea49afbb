//! Extracts a commit's edits to code, without those to tests, comments and layout.

use std::collections::HashSet;

use crate::external::workspace::{Commit, Git, with_diff};
use crate::review::{ChangedFile, FileStatus, Line, LineKind, encoding, generated};
use crate::runtime::app::Error;
use crate::util::pattern::Pattern;

const NOT_CODE: [&str; 9] = ["asciidoc", "json", "kdl", "markdown", "restructuredtext", "text", "toml", "xml", "yaml"];

static TEST_FILE: Pattern =
    Pattern::new(r"(?i:(^|[/_.-])(tests?|specs?|testdata|conftest|fixtures|e2e)[/_.-])|[a-z](Tests?|Spec)\.\w+$");
static NOT_SHIPPED: Pattern = Pattern::new(
    r"(^|/)_*(docs?|examples?|benches|benchmarks?|(dummy|fake|mock|testutil|testhelper)\w*)/|\.(d\.ts|pyi)$",
);
static COMMENT: Pattern = Pattern::new(r"^\s*(//|#(\s|$)|--\s|/\*|\*(\s|/|$))");
/// Quotes, commas and semicolons are left out, since formatters change them.
static TOKEN: Pattern = Pattern::new(r#"\w+|[^\w\s'",;]"#);
/// A string with a space in it, which is probably text for people.
static PROSE: Pattern = Pattern::new(r#""[^"\n]*\w \w[^"\n]*"|'[^'\n]*\w \w[^'\n]*'"#);

/// One run of changed lines of code.
pub struct Edit {
    pub path: String,
    /// The numbers of the removed lines. If no line is removed, the numbers of the lines around the added ones.
    pub lines: Vec<u32>,
    removed: Vec<String>,
    added: Vec<String>,
}

#[derive(Default)]
pub struct Edits {
    pub in_code: Vec<Edit>,
    pub has_tests: bool,
}

pub fn is_code(path: &str) -> bool {
    let file = ChangedFile::new(path, FileStatus::Modified, Vec::new());
    let is_program = file.language.as_deref().is_some_and(|language| !NOT_CODE.contains(&language));
    is_program && !generated::is_likely(path) && !TEST_FILE.is_match(path) && !NOT_SHIPPED.is_match(path)
}

impl Edits {
    pub fn read<'a>(git: &Git, commit: &Commit, paths: impl Iterator<Item = &'a String>) -> Result<Self, Error> {
        let mut edits = Self::default();
        for path in paths {
            edits.has_tests |= TEST_FILE.is_match(path);
            if is_code(path) {
                let old = git.file_at(&commit.parent, path)?.unwrap_or_default();
                let new = git.file_at(&commit.sha, path)?.unwrap_or_default();
                let file = with_diff(ChangedFile::new(path, FileStatus::Modified, Vec::new()), &old, &new);
                edits.add(&file, &encoding::decode(&new));
            }
        }
        Ok(edits)
    }

    fn add(&mut self, file: &ChangedFile, new: &str) {
        let new: Vec<&str> = new.lines().collect();
        let test_module = new.windows(2).position(|it| it[0].trim() == "#[cfg(test)]" && it[1].trim().ends_with('{'));
        let is_changed = |line: &Line| line.kind != LineKind::Context;
        for hunk in &file.hunks {
            let runs: Vec<&[Line]> = hunk.lines.chunk_by(|one, next| is_changed(one) == is_changed(next)).collect();
            for (index, run) in runs.iter().enumerate().filter(|(_, run)| run.iter().all(is_changed)) {
                let before = runs[..index].last().and_then(|run| run.last());
                let after = runs.get(index + 1).and_then(|run| run.first());
                let line = run.iter().chain(after).filter_map(|line| line.new).min().unwrap_or(hunk.new_start);
                if test_module.is_some_and(|start| line as usize >= start) {
                    self.has_tests = true;
                } else {
                    self.in_code.extend(Edit::new(&file.path, run, [before, after]));
                }
            }
        }
    }

    pub fn size(&self) -> usize {
        self.in_code.iter().map(|edit| edit.removed.len() + edit.added.len()).sum()
    }

    /// Whether the code that `fix` corrects mostly existed before these edits, which only moved or adjusted it.
    /// If `fix` restores code that these edits removed, the edits are the cause after all, and the answer is no.
    pub fn inherited(&self, fix: &Edit) -> bool {
        let earlier: HashSet<_> = self.in_code.iter().flat_map(|edit| token_pairs(&edit.removed)).collect();
        let was_there =
            |pairs: &HashSet<_>| !pairs.is_empty() && pairs.intersection(&earlier).count() * 2 >= pairs.len();
        let broken = token_pairs(&fix.removed);
        was_there(&broken) && !was_there(&(&token_pairs(&fix.added) - &broken))
    }
}

impl Edit {
    /// Returns `None` if only comments or layout change.
    fn new(path: &str, run: &[Line], around: [Option<&Line>; 2]) -> Option<Self> {
        let code = run.iter().filter(|line| !line.text.trim().is_empty() && !COMMENT.is_match(&line.text));
        let (removed, added): (Vec<&Line>, Vec<&Line>) = code.partition(|line| line.kind == LineKind::Removed);
        let located = if removed.is_empty() { around.into_iter().flatten().collect() } else { removed.clone() };
        let lines = located.iter().filter_map(|line| line.old).collect();
        let [removed, added] = [removed, added].map(|lines| Vec::from_iter(lines.iter().map(|it| it.text.clone())));
        (tokens(&removed) != tokens(&added)).then(|| Self { path: path.into(), lines, removed, added })
    }

    pub fn as_diff(&self) -> String {
        let removed = self.removed.iter().map(|line| format!("- {}", line.trim()));
        let added = self.added.iter().map(|line| format!("+ {}", line.trim()));
        removed.chain(added).collect::<Vec<_>>().join("\n")
    }

    pub fn only_adds(&self) -> bool {
        self.removed.is_empty()
    }

    pub fn only_rewords(&self) -> bool {
        let [old, new] =
            [&self.removed, &self.added].map(|lines| [PROSE.replace_all(&lines.join("\n"), "").into_owned()]);
        tokens(&old) == tokens(&new)
    }
}

fn tokens(lines: &[String]) -> Vec<&str> {
    lines.iter().flat_map(|line| TOKEN.find_iter(line)).map(|token| token.as_str()).collect()
}

fn token_pairs(lines: &[String]) -> HashSet<[&str; 2]> {
    tokens(lines).windows(2).map(|pair| [pair[0], pair[1]]).collect()
}
