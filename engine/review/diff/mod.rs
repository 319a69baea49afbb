//! Computes diffs, and parses unified diffs: from git, from `diff -u`, and in the mails of `git format-patch`.

mod compute;
mod header;
mod hunk;
mod input;
#[cfg(test)]
mod tests;

use indexmap::IndexMap;

use super::{ChangedFile, FileStatus, Hunk, encoding};
pub use compute::compute;
use header::Header;
pub use input::DiffError;
use input::Input;

const COLOURED: &str = "the diff is coloured; make it with `--no-color`";

/// The files of a diff. Blank input has no files, and any other input without a diff is an error.
pub fn parse(bytes: &[u8]) -> Result<Vec<ChangedFile>, DiffError> {
    let mut text = encoding::decode(bytes);
    // Git ends its own lines with LF even in the diff of a CRLF file. If no line ends in LF, a tool converted them all.
    if !text.contains('\n') {
        text = text.replace('\r', "\n").into();
    } else if text.split_inclusive('\n').all(|line| line.ends_with("\r\n") || !line.ends_with('\n')) {
        text = text.replace("\r\n", "\n").into();
    }
    files(&text).map_err(|error| paste_error(&text, error.line).unwrap_or(error))
}

/// Looks for colour codes or no-break spaces, left by copy and paste, at the line that failed and the next.
fn paste_error(text: &str, line: usize) -> Option<DiffError> {
    (1..).zip(text.lines()).skip(line.saturating_sub(1)).take(2).find_map(|(line, text)| {
        let problem = match text {
            _ if text.starts_with("\u{1b}[") => COLOURED,
            _ if text.contains('\u{a0}') && !text.contains(' ') => {
                "the diff has no-break spaces, as if copied from a web page; download it instead"
            }
            _ => return None,
        };
        Some(DiffError { line, problem: problem.into() })
    })
}

fn files(text: &str) -> Result<Vec<ChangedFile>, DiffError> {
    let mut input = Input::new(text);
    let mut files = IndexMap::new();
    // Prose may come before the first file, and after a mail's signature.
    let mut in_prose = true;
    while let Some(line) = input.peek() {
        if let Some(header) = Header::read(&mut input)? {
            let hunks = hunk::read_all(&mut input)?;
            header.file(hunks).and_then(|file| add_file(&mut files, file)).map_err(|problem| input.error(problem))?;
            in_prose = false;
            continue;
        }
        input.next();
        in_prose |= line.trim_end() == "--" || line.starts_with("From ");
        if let Some(problem) = stray_line_error(line, in_prose) {
            return Err(input.error(problem));
        }
    }
    if files.is_empty() && !text.trim().is_empty() {
        let problem = "this is not a unified diff; make one with `git diff` or `diff -u`";
        return Err(DiffError { line: 1, problem: problem.into() });
    }
    Ok(files.into_values().collect())
}

/// Parses `@@` hunks without a header, as forges send them for one file.
pub fn hunks(text: &str) -> Result<Vec<Hunk>, DiffError> {
    let mut input = Input::new(text);
    let hunks = hunk::read_all(&mut input)?;
    while let Some(line) = input.next() {
        if !line.trim().is_empty() {
            return Err(input.error("expected a hunk that starts with `@@ -`"));
        }
    }
    Ok(hunks)
}

/// The error for a line that belongs to no file, or `None` if the line can be skipped.
fn stray_line_error(line: &str, in_prose: bool) -> Option<&'static str> {
    let starts = |starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
    Some(if starts(&["diff --cc ", "diff --combined ", "@@@ -"]) {
        "this is the combined diff of a merge; diff against one parent, as in `git diff COMMIT^ COMMIT`"
    } else if starts(&["\u{1b}["]) {
        COLOURED
    } else if starts(&["Only in "]) && line.contains(": ") {
        "the diff names a file without showing it; make it with `diff -ruN`"
    } else if starts(&["@@ -"]) {
        "this hunk belongs to no file"
    } else if !in_prose && starts(&["+", "-", " "]) && !line.trim().is_empty() {
        "this line belongs to no hunk; the counts in the `@@` line above are wrong, or the diff is cut short"
    } else {
        return None;
    })
}

fn add_file(files: &mut IndexMap<String, ChangedFile>, file: ChangedFile) -> Result<(), String> {
    let Some(earlier) = files.get_mut(&file.path) else {
        files.insert(file.path.clone(), file);
        return Ok(());
    };
    if (earlier.status, file.status) != (FileStatus::Deleted, FileStatus::Added) {
        return Err(format!(
            "`{}` is changed twice, so its lines have no one numbering; make one diff with `git diff BASE..HEAD`",
            file.path
        ));
    }
    // Git shows a file that became a link as a deletion and an addition.
    let hunks = earlier.hunks.iter().chain(&file.hunks).cloned().collect();
    let binary = earlier.binary || file.binary;
    *earlier =
        ChangedFile { status: FileStatus::Modified, old_mode: earlier.old_mode, binary, ..file }.with_hunks(hunks);
    Ok(())
}
