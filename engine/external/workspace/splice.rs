//! Edits a file by whole lines, leaving all other bytes unchanged.

use std::collections::HashMap;
use std::fmt::Write;

use crate::language::expr::{PatchFile, PatchStatus, Splice};
use crate::review::{ChangedFile, Hunk, LineEnd, LineKind, Side, encoding};
use crate::util::digest::Digest;

/// A hash that ignores the style of line ends, which may differ between git's copy of a file and the one on disk.
pub fn fingerprint(bytes: &[u8]) -> String {
    Digest::of(lines(bytes).flat_map(|line| match line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")) {
        Some(text) => [text, b"\n"],
        None => [line, b""],
    }))
}

pub fn of_hunks(hunks: &[Hunk]) -> Vec<Splice> {
    let mut splices: Vec<Splice> = Vec::new();
    // The number of the last old line so far. An added line has no old number, and goes after that line.
    let mut passed = 0;
    for line in hunks.iter().flat_map(|hunk| &hunk.lines) {
        let start = line.old.map_or(passed, |number| number as usize - 1);
        passed = line.old.map_or(passed, |number| number as usize);
        if line.kind == LineKind::Context {
            continue;
        }
        let adjoining = splices.pop_if(|last| last.start + last.remove == start);
        let mut splice = adjoining.unwrap_or(Splice { start, remove: 0, text: String::new() });
        match line.kind {
            LineKind::Added => splice.text.extend([&line.text, line.end.as_str()]),
            _ => splice.remove += 1,
        }
        splices.push(splice);
    }
    splices
}

/// New lines get the line ends of their neighbours. `None` if the splices do not fit.
pub fn apply(bytes: &[u8], splices: &[Splice]) -> Option<Vec<u8>> {
    let (mark, body) = encoding::split_bom(bytes);
    let old: Vec<&[u8]> = lines(body).collect();
    let mut new = mark.to_vec();
    let mut copied = 0;
    for Splice { start, remove, text } in splices {
        new.extend(old.get(copied..*start)?.concat());
        copied = start.checked_add(*remove)?;
        let neighbour = old.iter().take(start + 1).rfind(|line| line.ends_with(b"\n"));
        let is_crlf = neighbour.is_some_and(|line| line.ends_with(b"\r\n"));
        new.extend(text.replace('\n', if is_crlf { "\r\n" } else { "\n" }).bytes());
    }
    new.extend(old.get(copied..)?.concat());
    Some(new)
}

/// Refuses splices that could damage a file that is not UTF-8. They were made from its decoded text, in which every
/// invalid byte looks the same, and the encoding that new characters would need is unknown.
pub fn check_encoding(path: &str, bytes: &[u8], splices: &[Splice]) -> Result<(), String> {
    if str::from_utf8(bytes).is_ok() {
        return Ok(());
    } else if splices.iter().any(|splice| !splice.text.is_ascii()) {
        return Err(format!("`{path}` is not UTF-8, so an edit can write only lines that are plain ASCII"));
    }
    // Of two lines that look the same, the diff may have picked the wrong one to remove.
    let mut removed = HashMap::new();
    let mut kept = Vec::new();
    for (index, line) in lines(bytes).enumerate().filter(|(_, line)| !line.is_ascii()) {
        let line = line.trim_ascii_end();
        match splices.iter().any(|splice| (splice.start..splice.start + splice.remove).contains(&index)) {
            true => removed.entry(String::from_utf8_lossy(line)).or_insert_with(Vec::new).push(line),
            false => kept.push(line),
        }
    }
    let has_lookalike = |line: &&[u8]| {
        removed.get(&String::from_utf8_lossy(line)).is_some_and(|others| others.iter().any(|other| other != line))
    };
    if kept.iter().any(has_lookalike) {
        return Err(format!(
            "`{path}` is not UTF-8, and a line that the edit removes cannot be told from one that it keeps"
        ));
    }
    Ok(())
}

/// The edit from `old` to `new`, and its unified diff. `shown` is their diff with secrets hidden.
pub fn describe(
    shown: &ChangedFile,
    old: Option<&[u8]>,
    new: Option<&[u8]>,
    splices: Vec<Splice>,
) -> (PatchFile, String) {
    let status = match (old, new) {
        (None, _) => PatchStatus::Added,
        (_, None) => PatchStatus::Deleted,
        _ => PatchStatus::Modified,
    };
    let [before, after] = [old, new].map(|bytes| bytes.map(fingerprint));
    let ChangedFile { additions, deletions, .. } = *shown;
    let file = PatchFile { path: shown.path.clone(), status, additions, deletions, before, after, splices };
    (file, unified(shown, status))
}

fn unified(file: &ChangedFile, status: PatchStatus) -> String {
    let name = |side, absent| if status == absent { "/dev/null".into() } else { format!("{side}/{}", file.path) };
    let mut diff = format!("--- {}\n+++ {}\n", name("a", PatchStatus::Added), name("b", PatchStatus::Deleted));
    for hunk in &file.hunks {
        let count = |side| hunk.lines.iter().filter(|line| line.number(side).is_some()).count();
        let old = count(Side::Old);
        let new = count(Side::New);
        let _ = writeln!(diff, "@@ -{},{old} +{},{new} @@", hunk.old_start, hunk.new_start);
        for line in &hunk.lines {
            let note = if line.end == LineEnd::Missing { "\n\\ No newline at end of file" } else { "" };
            let _ = writeln!(diff, "{}{}{note}", line.kind.marker(), line.text);
        }
    }
    diff
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::review::diff;

    fn splices(old: &[u8], new: &str) -> Vec<Splice> {
        of_hunks(&diff::compute(encoding::decode(old).as_bytes(), new.as_bytes()))
    }

    fn text() -> impl Strategy<Value = String> {
        prop::collection::vec(prop::sample::select(&["a", "b", "é", ""][..]), 0..30).prop_map(|lines| lines.join("\n"))
    }

    proptest! {
        #![proptest_config(crate::util::proptest::config(500))]

        #[test]
        fn the_splices_of_a_diff_turn_one_text_into_the_other_in_either_style_of_line_ends(old in text(), new in text()) {
            let splices = splices(old.as_bytes(), &new);
            assert_eq!(apply(old.as_bytes(), &splices).unwrap(), new.as_bytes());
            if old.contains('\n') {
                let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes();
                assert_eq!(apply(&windows(&old), &splices).unwrap(), windows(&new));
            }
        }
    }

    #[test]
    fn an_edit_to_a_file_that_is_not_utf8_keeps_its_other_bytes_or_is_refused() {
        let old = b"caf\xE9\ncaf\xE8\nold\n\xFC\n";
        let edit = |new: &str| {
            let splices = splices(old, &new.replace('?', "\u{fffd}"));
            check_encoding("a", old, &splices).map(|()| apply(old, &splices).unwrap())
        };
        assert_eq!(edit("caf?\ncaf?\nnew\n").unwrap(), b"caf\xE9\ncaf\xE8\nnew\n");
        assert!(edit("caf?\ncaf?\nold\n? new\n").unwrap_err().contains("plain ASCII"));
        assert!(edit("caf?\ncaf?\nnéw\n?\n").unwrap_err().contains("plain ASCII"));
        assert!(edit("caf?\nold\n?\n").unwrap_err().contains("cannot be told"));
    }
}
