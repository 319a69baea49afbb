//! Finds the definitions that enclose a change's hunks, for `code.definitions`.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock};

use crate::language::expr::record;
use crate::review::{Change, ChangedFile, FileStatus, LineKind, Redacted, Side, Snapshot, encoding, symbols};
use crate::util::mutex::MutexExt;

/// A longer definition would distract from the change inside it.
const MAX_LINES: u32 = 120;
const MAX_LINE_CHARACTERS: usize = 300;

record! {
    #[derive(Default)]
    pub struct DefinitionsOutput {
        /// The innermost definitions around the changed lines.
        definitions: Vec<Definition>,
        /// Whether any was left out for exceeding 120 lines or `limit`.
        cut: bool,
    }

    pub struct Definition {
        /// The definition's name.
        name: String,
        /// The file that holds it.
        path: String,
        /// Its first line.
        line: usize,
        /// Its last line.
        end_line: usize,
        /// Its numbered lines after the change.
        text: String,
    }
}

/// Caches the text of files that are split among parts, so that each is read only once.
#[derive(Default)]
pub struct SplitFiles(Mutex<HashMap<[String; 2], Arc<OnceLock<Text>>>>);

struct Text {
    text: String,
    /// Where each line starts.
    starts: Vec<usize>,
}

impl Text {
    fn read(snapshot: &Redacted, path: &str) -> Self {
        let bytes = snapshot.read(path, Side::New).ok().flatten();
        let text = bytes.as_deref().and_then(encoding::decode_unless_binary).unwrap_or_default().into_owned();
        Self { starts: [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect(), text }
    }

    /// The lines after the first `skipped`, down to `last`.
    fn lines(&self, skipped: u32, last: u32) -> &str {
        let start = |line: u32| self.starts.get(line as usize).copied().unwrap_or(self.text.len());
        &self.text[start(skipped)..start(last.max(skipped))]
    }
}

/// The definitions that the hunks show only partly, up to `limit` lines in all. Their text is read from `snapshot`.
pub fn enclosing(change: &Change, snapshot: &Redacted, mut limit: usize, split: &SplitFiles) -> DefinitionsOutput {
    let mut found = DefinitionsOutput::default();
    for file in change.files.iter().filter(|file| file.status != FileStatus::Deleted) {
        let Some(language) = symbols::language_of(file) else { continue };
        let changed = changed_lines(file);
        let (cell, skipped, last) = match (file.piece, changed.iter().min(), changed.iter().max()) {
            // A definition that is short enough to be shown cannot extend further from the piece.
            (Some(_), Some(first), Some(last)) => {
                let key = [snapshot.id().into(), file.path.clone()];
                let cell = split.0.lock_unpoisoned().entry(key).or_default().clone();
                (cell, first.saturating_sub(MAX_LINES + 1), last.saturating_add(MAX_LINES + 1))
            }
            _ => (Arc::default(), 0, u32::MAX),
        };
        let text = cell.get_or_init(|| Text::read(snapshot, &file.path));
        let changed = changed.into_iter().map(|line| line - skipped).collect();
        let shown: HashSet<u32> = file.lines().filter_map(|line| line.new).collect();
        let mut shown_until = 0;
        for (name, line, end_line) in symbols::spans(text.lines(skipped, last), &changed, language) {
            let line = line + skipped;
            let end_line = end_line + skipped;
            let length = end_line - line + 1;
            if end_line <= shown_until || (line..=end_line).all(|number| shown.contains(&number)) {
                continue;
            }
            let Some(left) = limit.checked_sub(length as usize).filter(|_| length <= MAX_LINES) else {
                found.cut = true;
                continue;
            };
            limit = left;
            shown_until = end_line;
            let numbered = (line..=end_line)
                .zip(text.lines(line - 1, end_line).lines())
                .map(|(number, text)| format!("{number}  {text:.MAX_LINE_CHARACTERS$}\n"));
            let [line, end_line] = [line, end_line].map(|number| number as usize);
            found.definitions.push(Definition {
                name,
                path: file.path.clone(),
                line,
                end_line,
                text: numbered.collect(),
            });
        }
    }
    found
}

/// The changed line numbers on the new side. A removed line counts as the line above it.
fn changed_lines(file: &ChangedFile) -> HashSet<u32> {
    let mut changed = HashSet::new();
    for hunk in &file.hunks {
        let mut at = hunk.new_start;
        for line in &hunk.lines {
            at = line.new.filter(|_| !line.text.trim().is_empty()).unwrap_or(at);
            changed.extend((line.kind != LineKind::Context).then_some(at));
        }
    }
    changed
}
