//! Finds what is new in a change by comparing marks: hashes of its passages. This needs no commit, so it survives a
//! rebase.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{ChangedFile, FileStatus, Hunk, Line, LineKind, Side, Snapshot};
use crate::util::digest::Digest;

/// A mark starts with this many digits for its file's path.
const PATH_DIGITS: usize = 4;
/// Enough digits that nobody can craft other code with the same mark.
const CONTENT_DIGITS: usize = 20;

pub struct Since {
    /// The files, with only the passages that were not seen before.
    pub files: Vec<Arc<ChangedFile>>,
    /// The marks of all passages, seen or not.
    pub marks: Vec<String>,
}

pub fn since(files: &[Arc<ChangedFile>], snapshot: &dyn Snapshot, seen: &[String]) -> Since {
    let marks: Vec<Vec<String>> = files.iter().map(|file| marks(file, snapshot)).collect();
    let before: HashSet<_> = seen.iter().collect();
    let now: HashSet<_> = marks.iter().flatten().collect();
    let mut gone: HashMap<_, usize> = HashMap::new();
    before.difference(&now).for_each(|mark| *gone.entry(mark.get(..PATH_DIGITS)).or_default() += 1);

    let new_part = |(file, marks): (&Arc<ChangedFile>, &Vec<String>)| {
        let is_new: Vec<bool> = marks.iter().map(|mark| !before.contains(mark)).collect();
        let new = is_new.iter().filter(|is_new| **is_new).count();
        // A passage that is gone cannot be shown, but may affect all the others, so the whole file is new.
        let has_shrunk = gone.get(&Some(&*path_mark(file))).is_some_and(|gone| *gone > new);
        match new {
            _ if has_shrunk || new == marks.len() || file.unread => Some(file.clone()),
            0 => None,
            _ => Some(Arc::new(only(file, is_new))),
        }
    };
    let files = files.iter().zip(&marks).filter_map(new_part).collect();
    Since { files, marks: marks.into_iter().flatten().collect() }
}

/// Splits a hunk before each unindented added line that follows a blank one, so that a new file has many passages.
fn passages(hunk: &Hunk) -> impl Iterator<Item = &[Line]> {
    hunk.lines.chunk_by(|above, line| {
        let are_added = above.kind == LineKind::Added && line.kind == LineKind::Added;
        !(are_added && above.text.trim().is_empty() && line.text.starts_with(|c: char| !c.is_whitespace()))
    })
}

fn path_mark(file: &ChangedFile) -> String {
    Digest::of([&file.path])[..PATH_DIGITS].into()
}

/// One mark for each passage, independent of line numbers. A file without passages gets a single mark.
pub fn marks(file: &ChangedFile, snapshot: &dyn Snapshot) -> Vec<String> {
    let header = header(file);
    let content = |lines: &[Line]| {
        let mut digest = Digest::default();
        for line in lines {
            let kind = match line.kind {
                LineKind::Context => 0,
                LineKind::Added => 1,
                LineKind::Removed => 2,
            };
            digest.add([kind]).add(&line.text);
        }
        digest.hex()
    };
    let mut contents: Vec<String> = file.hunks.iter().flat_map(passages).map(content).collect();
    if contents.is_empty() {
        let bytes = file.binary.then(|| snapshot.read(&file.path, Side::New).ok().flatten()).flatten();
        contents.push(Digest::of(bytes.as_deref()));
    }
    // Each mark includes the start of the passage above, so that a moved passage is new. Identical passages are
    // numbered.
    let starts = file.hunks.iter().flat_map(passages).map(|lines| lines.first().map_or("", |line| &*line.text));
    let path = path_mark(file);
    let mut equals = HashMap::new();
    let mark = |(content, above): (&String, &str)| {
        let nth: &mut usize = equals.entry(content.clone()).and_modify(|nth| *nth += 1).or_default();
        format!("{path}{}", &Digest::of([&*header, content, above, &nth.to_string()])[..CONTENT_DIGITS])
    };
    contents.iter().zip([""].into_iter().chain(starts)).map(mark).collect()
}

/// The file's identity as text. Stored marks hash this, so its format must never change.
fn header(file: &ChangedFile) -> String {
    let quoted = |path: &String| {
        let escaped =
            |letter: char| if letter == '\'' { letter.to_string() } else { letter.escape_debug().to_string() };
        format!("\"{}\"", path.chars().map(escaped).collect::<String>())
    };
    let optional = |text: Option<String>| text.map_or("None".into(), |text| format!("Some({text})"));
    let status = match file.status {
        FileStatus::Added => "Added",
        FileStatus::Modified => "Modified",
        FileStatus::Deleted => "Deleted",
        FileStatus::Renamed => "Renamed",
        FileStatus::Copied => "Copied",
    };
    let old_path = optional(file.old_path.as_ref().map(quoted));
    let mode = optional(file.new_mode.map(|mode| mode.to_string()));
    format!("({}, {old_path}, {status}, {mode}, {})", quoted(&file.path), file.unread)
}

/// The file with only the wanted passages. Adjacent passages stay in one hunk.
fn only(file: &ChangedFile, wanted: Vec<bool>) -> ChangedFile {
    let mut wanted = wanted.into_iter();
    let mut hunks = Vec::new();
    for hunk in &file.hunks {
        let marked: Vec<_> = passages(hunk).zip(&mut wanted).collect();
        for run in marked.chunk_by(|one, next| one.1 == next.1).filter(|run| run.iter().all(|passage| passage.1)) {
            let lines: Vec<Line> = run.iter().flat_map(|passage| passage.0).cloned().collect();
            let start = |side| lines.iter().find_map(|line| line.number(side));
            let old_start = start(Side::Old).unwrap_or(hunk.old_start);
            let new_start = start(Side::New).unwrap_or(hunk.new_start);
            hunks.push(Hunk { old_start, new_start, heading: hunk.heading.clone(), lines });
        }
    }
    file.with_hunks_of(hunks)
}
