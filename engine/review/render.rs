//! A change as a model reads it.
//!
//! A line is its number, its marker and its text: `  12 + added`, `  11 - removed` (the old number), `  13   kept`.

use std::borrow::Cow;
use std::fmt::Write;

use super::{
    Change, ChangedFile, FileStatus, Hunk, Line, LineEnd, LineKind, Showing, Side, Unfetched, generated, text,
};

/// Every part repeats the list of paths, so without a cap the parts together would grow with its square.
const PATH_LIST_BYTES: usize = 8 * 1024;
/// The cap for a part whose own diff is short, and which would otherwise be mostly names.
const SHORT_PATH_LIST_BYTES: usize = 2 * 1024;
/// How far `around` reaches to either side.
const NEARBY_LINES: u32 = 40;
/// Where a line of a sample is cut, and one that stands outside the diff.
const LONGEST_SAMPLED: usize = 300;
const LONGEST_NEARBY: usize = 2000;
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

/// The diff near these lines. Where the diff does not show them, the file's numbered lines come too.
pub fn around(change: &Change, path: &str, side: Side, line: u32, end_line: u32) -> Result<String, Unfetched> {
    let changed = change.file(path).or_else(|| change.whole.as_ref()?.file(path));
    // A finding about a generated or data file must not bring in all that a review is spared.
    let is_spared = changed.is_some_and(|changed| changed.showing() != Showing::Whole);
    let end_line = if is_spared { end_line.min(line.saturating_add(NEARBY_LINES)) } else { end_line };
    let near = line.saturating_sub(NEARBY_LINES)..=end_line.max(line).saturating_add(NEARBY_LINES);
    let mut out = String::new();
    if let Some(changed) = changed {
        let nearby = |hunk: &Hunk| {
            // A line of the other side stands where the last line of this side did.
            let mut at = if side == Side::Old { hunk.old_start } else { hunk.new_start };
            let lines = hunk.lines.iter().filter(|line| {
                at = line.number(side).unwrap_or(at);
                near.contains(&at)
            });
            let longest = if is_spared { LONGEST_NEARBY } else { usize::MAX };
            let lines: Vec<Line> =
                lines.map(|line| Line { text: start(&line.text, longest).into(), ..*line }).collect();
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
    let bytes = change.snapshot.read_at_hand(path, side).ok_or_else(unfetched)?;
    if let Some(text) = bytes.as_deref().and_then(text::decode) {
        let when = if side == Side::Old { "before" } else { "after" };
        let _ = writeln!(out, "\n=== {} (the file {when} the change)", name(path));
        for (number, text) in (1..=*near.end()).zip(text.lines()).filter(|(number, _)| near.contains(number)) {
            write_line(&mut out, number, ' ', &start(text, LONGEST_NEARBY));
        }
    } else if out.is_empty() {
        let _ = writeln!(out, "=== {} (these lines are not available)", name(path));
    }
    Ok(out.trim_start().into())
}

fn header(change: &Change) -> String {
    let mut out = String::new();
    if !change.title.is_empty() {
        let _ = writeln!(out, "Title: {}\n", change.title);
    }
    if !change.description.trim().is_empty() {
        let _ = writeln!(out, "Description:\n{}\n", change.description.trim());
    }
    if !change.messages.is_empty() {
        let _ = writeln!(out, "Commit messages:\n{}\n", change.messages);
    }
    out.push_str("Changed files:\n");
    for file in &change.files {
        let _ = writeln!(out, "{} (+{} -{})", name(&file.path), file.additions, file.deletions);
    }
    if !change.omitted.is_empty() {
        out.push_str("\nAlso changed, and not shown here:\n");
        let mut paths: Vec<&str> = change.omitted.iter().map(|omitted| omitted.path.as_str()).collect();
        paths.sort_by_cached_key(|path| !generated::is_lockfile(path));
        write_paths(&mut out, fitting(paths.into_iter(), |path| path, PATH_LIST_BYTES), change.omitted.len());
    }
    out
}

/// The most that a part's header takes.
pub(super) fn part_header_bytes(paths: &[String]) -> usize {
    let names: usize = paths.iter().map(|path| name(path).len() + 1).sum();
    PART.len()
        + if names > SHORT_PATH_LIST_BYTES { names.min(PATH_LIST_BYTES) + cut_note(paths.len()).len() } else { names }
}

const PART: &str = "This is one part of a change to these files:\n";

/// Where not all paths fit in `room`, it has the lockfiles, and then those that sort nearest to `own`.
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

/// As many of the first as have room for their paths.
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
    match file.showing() {
        Showing::Whole => file.hunks.iter().for_each(|hunk| write_hunk(&mut out, hunk)),
        Showing::Summary if file.hunks.is_empty() => out.push_str("\\ Only its outputs or metadata changed\n"),
        Showing::Summary => write_sample(&mut out, file),
        Showing::Generated | Showing::Binary | Showing::Unreadable => {}
    }
    out
}

fn write_sample(out: &mut String, file: &ChangedFile) {
    let sample = file.shown_lines();
    let total = file.additions + file.deletions;
    let _ = writeln!(out, "\\ A sample: {} of its {total} changed lines", sample.len());
    for line in sample {
        write_line(out, line.new.or(line.old).unwrap_or_default(), marker(line), &start(&line.text, LONGEST_SAMPLED));
    }
}

/// Secrets are hidden later, and half of one would not be recognised. So a line is cut only at a comma.
fn start(text: &str, most: usize) -> Cow<'_, str> {
    if text.len() <= most {
        return text.into();
    }
    let end = text[..text.floor_char_boundary(most)].rfind(',').map_or(0, |comma| comma + 1);
    format!("{} (cut: the line has {} bytes)", &text[..end], text.len()).into()
}

fn marker(line: &Line) -> char {
    match line.kind {
        LineKind::Context => ' ',
        LineKind::Added => '+',
        LineKind::Removed => '-',
    }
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
        (file.showing() == Showing::Generated, "generated, so not shown"),
        (file.notebook, "a notebook: the source of its cells, without outputs"),
        (file.unread, "could not be read"),
    ];
    notes.extend(facts.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note.into()));
    format!("{FILE_MARK}{} ({})\n", name(&file.path), notes.join(", "))
}

fn write_hunk(out: &mut String, hunk: &Hunk) {
    let _ = writeln!(out, "{}", format!("@@ {}", hunk.heading).trim_end());
    // Without a word about it, a line whose end alone changed would look like its old self.
    let ends = |kind, end| hunk.lines.iter().any(|line| line.kind == kind && line.end == end);
    for (old, new, note) in [(LineEnd::Lf, LineEnd::Crlf, "LF to CRLF"), (LineEnd::Crlf, LineEnd::Lf, "CRLF to LF")] {
        if ends(LineKind::Removed, old) && !ends(LineKind::Removed, new) && ends(LineKind::Added, new) {
            let _ = writeln!(out, "\\ Line ends change from {note}");
        }
    }
    for line in &hunk.lines {
        write_line(out, line.new.or(line.old).unwrap_or_default(), marker(line), &line.text);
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

/// A name with a line break in it is quoted, so that it cannot pose as a line of the diff.
fn name(path: &str) -> Cow<'_, str> {
    if path.contains(char::is_control) { format!("{path:?}").into() } else { path.into() }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::review::{About, ChangeKind, MemorySnapshot, diff};

    fn sample() -> Arc<Change> {
        let files = diff::parse(b"--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@ def f():\n l1\n-old\n+l2\n").unwrap();
        let text: String = (1..=200).map(|number| format!("l{number}\n")).collect();
        let about = About { title: "Fix it".into(), description: "Why".into(), ..About::new(ChangeKind::Branch) };
        Arc::new(Change::new(about, files, Arc::new(MemorySnapshot::new([], [("a.py", text)]))))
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
