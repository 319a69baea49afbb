//! Renders a change as the text that a model reads.
//!
//! Each line has a number, a marker and its text: `  12 + added`, `  11 - removed` (old number), `  13   kept`.

use std::borrow::Cow;
use std::fmt::Write;

use super::{
    Change, ChangedFile, FileStatus, Hunk, Line, LineEnd, LineKind, Presentation, Side, Unfetched, encoding, generated,
};

/// Every part repeats the list of paths, so without a cap the total size would grow quadratically.
const PATH_LIST_BYTES: usize = 8 * 1024;
/// The cap for a part with a short diff, which would otherwise consist mostly of paths.
const SHORT_PATH_LIST_BYTES: usize = 2 * 1024;
/// How many lines `around` shows on each side.
const NEARBY_LINES: u32 = 40;
/// The lengths at which lines are cut: in a sample, and outside the diff.
const MAX_SAMPLE_LINE_BYTES: usize = 300;
const MAX_NEARBY_LINE_BYTES: usize = 2000;
/// What every file's header starts with.
pub const FILE_MARK: &str = "\n=== ";

pub fn change(change: &Change) -> String {
    let diffs: String = change.files.iter().map(|changed| file(changed)).collect();
    let header = match &change.part_of {
        Some(paths) => {
            let own = change.files.first().map_or("", |file| &file.path);
            part_header(paths, own, (diffs.len() / 2).clamp(SHORT_PATH_LIST_BYTES, PATH_LIST_BYTES))
        }
        None => header(change),
    };
    header + &diffs
}

/// The diff near these lines. If the diff does not show them, the file's numbered lines are added.
pub fn around(change: &Change, path: &str, side: Side, line: u32, end_line: u32) -> Result<String, Unfetched> {
    let changed = change.file(path).or_else(|| change.whole.as_ref()?.file(path));
    // A finding about a generated or data file must not pull in the content that the review left out.
    let is_withheld = changed.is_some_and(|changed| changed.presentation() != Presentation::Whole);
    let end_line = if is_withheld { end_line.min(line.saturating_add(NEARBY_LINES)) } else { end_line };
    let near = line.saturating_sub(NEARBY_LINES)..=end_line.max(line).saturating_add(NEARBY_LINES);
    let mut out = String::new();
    if let Some(changed) = changed {
        let nearby = |hunk: &Hunk| {
            // A line of the other side counts as being at the previous line of this side.
            let mut at = if side == Side::Old { hunk.old_start } else { hunk.new_start };
            let lines = hunk.lines.iter().filter(|line| {
                at = line.number(side).unwrap_or(at);
                near.contains(&at)
            });
            let max_bytes = if is_withheld { MAX_NEARBY_LINE_BYTES } else { usize::MAX };
            let lines: Vec<Line> =
                lines.map(|line| Line { text: truncated(&line.text, max_bytes).into(), ..*line }).collect();
            (!lines.is_empty()).then(|| Hunk { lines, heading: hunk.heading.clone(), ..*hunk })
        };
        let hunks: Vec<Hunk> = changed.hunks.iter().filter_map(nearby).collect();
        if !hunks.is_empty() {
            out = file_header(changed);
            hunks.iter().for_each(|hunk| write_hunk(&mut out, hunk));
        }
        let shown = |number| changed.lines().any(|line| line.number(side) == Some(number));
        if shown(line) && shown(end_line.max(line)) || changed.notebook && !out.is_empty() {
            return Ok(out.trim_start().into());
        }
    }

    let path = changed.map_or(path, |changed| changed.path_on(side));
    let unfetched = || Unfetched { snapshot: change.snapshot.clone(), path: path.into(), side };
    let bytes = change.snapshot.read_cached(path, side).ok_or_else(unfetched)?;
    if let Some(text) = bytes.as_deref().and_then(encoding::decode_unless_binary) {
        let when = if side == Side::Old { "before" } else { "after" };
        let _ = writeln!(out, "\n=== {} (the file {when} the change)", name(path));
        for (number, text) in (1..=*near.end()).zip(text.lines()).filter(|(number, _)| near.contains(number)) {
            write_line(&mut out, number, ' ', &truncated(text, MAX_NEARBY_LINE_BYTES));
        }
    } else if out.is_empty() {
        let _ = writeln!(out, "=== {} (these lines are not available)", name(path));
    }
    Ok(out.trim_start().into())
}

fn header(change: &Change) -> String {
    let mut out = String::new();
    if !change.info.title.is_empty() {
        let _ = writeln!(out, "Title: {}\n", change.info.title);
    }
    if !change.info.description.trim().is_empty() {
        let _ = writeln!(out, "Description:\n{}\n", change.info.description.trim());
    }
    if !change.info.messages.is_empty() {
        let _ = writeln!(out, "Commit messages:\n{}\n", change.info.messages);
    }
    out.push_str("Changed files:\n");
    for file in &change.files {
        let _ = writeln!(out, "{} (+{} -{})", name(&file.path), file.additions, file.deletions);
    }
    if !change.info.omitted.is_empty() {
        out.push_str("\nAlso changed, and not shown here:\n");
        let mut paths: Vec<&str> = change.info.omitted.iter().map(|omitted| omitted.path.as_str()).collect();
        paths.sort_by_cached_key(|path| !generated::is_lockfile(path));
        write_paths(&mut out, fitting(paths.into_iter(), |path| path, PATH_LIST_BYTES), change.info.omitted.len());
    }
    out
}

/// The maximum size of a part's header.
pub(super) fn part_header_bytes(paths: &[String]) -> usize {
    let names: usize = paths.iter().map(|path| name(path).len() + 1).sum();
    PART.len()
        + if names > SHORT_PATH_LIST_BYTES { names.min(PATH_LIST_BYTES) + cut_note(paths.len()).len() } else { names }
}

const PART: &str = "This is one part of a change to these files:\n";

/// Lists the change's paths. If not all fit in `room`, it lists the lockfiles, then the paths that sort nearest to
/// `own`.
fn part_header(paths: &[String], own: &str, room: usize) -> String {
    let lockfiles = paths.partition_point(|path| generated::is_lockfile(path));
    let middle = lockfiles + paths[lockfiles..].partition_point(|path| path.as_str() < own);
    let outwards = (0..paths.len()).flat_map(|step| [Some(middle + step), middle.checked_sub(step + 1)]).flatten();
    let wanted = (0..lockfiles).chain(outwards.filter(|at| (lockfiles..paths.len()).contains(at)));
    let mut shown = fitting(wanted, |at| &paths[at], room);
    shown.sort_unstable();
    let mut out = String::from(PART);
    write_paths(&mut out, shown.into_iter().map(|at| paths[at].as_str()).collect(), paths.len());
    out
}

/// The leading items whose paths fit in `room`.
fn fitting<'p, T: Copy>(all: impl Iterator<Item = T>, path: impl Fn(T) -> &'p str, room: usize) -> Vec<T> {
    let mut bytes = 0;
    let fits = |item: &T| {
        bytes += name(path(*item)).len() + 1;
        bytes <= room
    };
    all.take_while(fits).collect()
}

fn write_paths(out: &mut String, shown: Vec<&str>, total: usize) {
    shown.iter().for_each(|path| _ = writeln!(out, "{}", name(path)));
    if shown.len() < total {
        out.push_str(&cut_note(total - shown.len()));
    }
}

fn cut_note(left: usize) -> String {
    format!("(and {left} more, so a file that is not named here may have changed too)\n")
}

pub(super) fn file(file: &ChangedFile) -> String {
    let mut out = file_header(file);
    match file.presentation() {
        Presentation::Whole => file.hunks.iter().for_each(|hunk| write_hunk(&mut out, hunk)),
        Presentation::Summary if file.hunks.is_empty() => out.push_str("\\ Only its outputs or metadata changed\n"),
        Presentation::Summary => write_sample(&mut out, file),
        Presentation::Generated | Presentation::Binary | Presentation::Unreadable => {}
    }
    out
}

fn write_sample(out: &mut String, file: &ChangedFile) {
    let sample = file.shown_lines();
    let total = file.additions + file.deletions;
    let _ = writeln!(out, "\\ A sample: {} of its {total} changed lines", sample.len());
    for line in sample {
        let number = line.new.or(line.old).unwrap_or_default();
        write_line(out, number, line.kind.marker(), &truncated(&line.text, MAX_SAMPLE_LINE_BYTES));
    }
}

/// Cuts a long line, but only at a comma: secrets are redacted later, and half of one would not be recognised.
fn truncated(text: &str, max: usize) -> Cow<'_, str> {
    if text.len() <= max {
        return text.into();
    }
    let end = text[..text.floor_char_boundary(max)].rfind(',').map_or(0, |comma| comma + 1);
    format!("{} (cut: the line has {} bytes)", &text[..end], text.len()).into()
}

pub fn file_header(file: &ChangedFile) -> String {
    let from = name(file.path_on(Side::Old));
    let mut notes: Vec<Cow<str>> = vec![match file.status {
        FileStatus::Added => "added".into(),
        FileStatus::Modified => "modified".into(),
        FileStatus::Deleted => "deleted".into(),
        FileStatus::Renamed => format!("renamed from {from}").into(),
        FileStatus::Copied => format!("copied from {from}").into(),
    }];
    if let Some((old, new)) = file.old_mode.zip(file.new_mode).filter(|(old, new)| old != new) {
        notes.push(format!("mode {old:o} to {new:o}").into());
    }
    let mode = file.new_mode.or(file.old_mode);
    let facts = [
        (mode == Some(ChangedFile::LINK), "symbolic link"),
        (mode == Some(ChangedFile::SUBMODULE), "submodule"),
        (file.binary, "binary"),
        (file.presentation() == Presentation::Generated, "generated, so not shown"),
        (file.notebook, "a notebook: the source of its cells, without outputs"),
        (file.unread, "could not be read"),
    ];
    notes.extend(facts.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note.into()));
    format!("{FILE_MARK}{} ({})\n", name(&file.path), notes.join(", "))
}

fn write_hunk(out: &mut String, hunk: &Hunk) {
    let _ = writeln!(out, "{}", format!("@@ {}", hunk.heading).trim_end());
    // Without this note, a line whose only change is its line end would look unchanged.
    let ends = |kind, end| hunk.lines.iter().any(|line| line.kind == kind && line.end == end);
    for (old, new, note) in [(LineEnd::Lf, LineEnd::Crlf, "LF to CRLF"), (LineEnd::Crlf, LineEnd::Lf, "CRLF to LF")] {
        if ends(LineKind::Removed, old) && !ends(LineKind::Removed, new) && ends(LineKind::Added, new) {
            let _ = writeln!(out, "\\ Line ends change from {note}");
        }
    }
    for line in &hunk.lines {
        write_line(out, line.new.or(line.old).unwrap_or_default(), line.kind.marker(), &line.text);
        match line.end {
            LineEnd::Missing => out.push_str("\\ No newline at end of file\n"),
            LineEnd::Continued => out.push_str("\\ This line goes on in the next part\n"),
            LineEnd::Lf | LineEnd::Crlf => {}
        }
    }
}

fn write_line(out: &mut String, number: u32, marker: char, text: &str) {
    let _ = writeln!(out, "{number:>4} {marker} {text}");
}

/// Quotes a path that has a control character, so that it cannot pose as a line of the diff.
fn name(path: &str) -> Cow<'_, str> {
    if path.contains(char::is_control) { format!("{path:?}").into() } else { path.into() }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::review::{ChangeInfo, ChangeKind, MemorySnapshot, diff};

    fn sample() -> Arc<Change> {
        let files = diff::parse(b"--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@ def f():\n l1\n-old\n+l2\n").unwrap();
        let text: String = (1..=200).map(|number| format!("l{number}\n")).collect();
        let info =
            ChangeInfo { title: "Fix it".into(), description: "Why".into(), ..ChangeInfo::new(ChangeKind::Branch) };
        Arc::new(Change::new(info, files, Arc::new(MemorySnapshot::new([], [("a.py", text)]))))
    }

    const DIFF: &str = "=== a.py (modified)\n@@ def f():\n   1   l1\n   2 - old\n   2 + l2\n";

    #[test]
    fn a_part_has_the_paths_and_its_diffs_and_nothing_else() {
        let whole = sample();
        assert_eq!(
            change(&whole),
            format!("Title: Fix it\n\nDescription:\nWhy\n\nChanged files:\na.py (+1 -1)\n\n{DIFF}")
        );
        let parts = whole.parts(vec![whole.files.clone()]);
        assert_eq!(change(&parts[0]), format!("This is one part of a change to these files:\na.py\n\n{DIFF}"));
    }

    #[test]
    fn lines_outside_the_hunks_come_from_the_snapshot() {
        assert_eq!(around(&sample(), "a.py", Side::New, 2, 2).unwrap(), DIFF);
        let far = around(&sample(), "a.py", Side::New, 150, 151).unwrap();
        assert!(far.starts_with("=== a.py (the file after the change)\n 110   l110\n"), "{far}");
        assert!(far.ends_with(" 191   l191\n"), "{far}");
    }
}
