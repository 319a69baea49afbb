//! Edits by whole lines, which leave every other byte of a file alone.

use std::fmt::Write;

use crate::language::expr::{PatchStatus, Splice};
use crate::review::{ChangedFile, Hunk, LineEnd, LineKind, Side};
use crate::util::digest::Digest;

const BOM: &[u8] = b"\xEF\xBB\xBF";

/// A hash that ignores the style of line ends, in which git's copy of a file may differ from the one on disk.
pub fn fingerprint(bytes: &[u8]) -> String {
    Digest::of(lines(bytes).flat_map(|line| match line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")) {
        Some(text) => [text, b"\n"],
        None => [line, b""],
    }))
}

pub fn of_hunks(hunks: &[Hunk]) -> Vec<Splice> {
    let mut splices: Vec<Splice> = Vec::new();
    // How many lines of the old file lie behind. Only an empty file's hunk has no old line to say so.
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

/// New lines end as their neighbours do, and are Latin-1 in a file that is. `None` where the splices do not fit.
pub fn apply(bytes: &[u8], splices: &[Splice]) -> Option<Vec<u8>> {
    let (mark, body) = bytes.split_at(if bytes.starts_with(BOM) { BOM.len() } else { 0 });
    let is_latin = body.utf8_chunks().all(|chunk| chunk.valid().is_ascii()) && !body.is_ascii();
    let old: Vec<&[u8]> = lines(body).collect();
    let mut new = mark.to_vec();
    let mut copied = 0;
    for Splice { start, remove, text } in splices {
        new.extend(old.get(copied..*start)?.concat());
        copied = start.checked_add(*remove)?;
        let neighbour = old.iter().take(start + 1).rfind(|line| line.ends_with(b"\n"));
        let is_crlf = neighbour.is_some_and(|line| line.ends_with(b"\r\n"));
        let text = text.replace('\n', if is_crlf { "\r\n" } else { "\n" });
        let latin = || text.chars().map(|letter| u8::try_from(letter).ok()).collect::<Option<Vec<_>>>();
        new.extend(is_latin.then(latin).flatten().unwrap_or_else(|| text.into_bytes()));
    }
    new.extend(old.get(copied..)?.concat());
    Some(new)
}

pub fn unified(file: &ChangedFile, status: PatchStatus) -> String {
    let name = |side, absent| if status == absent { "/dev/null".into() } else { format!("{side}/{}", file.path) };
    let mut diff = format!("--- {}\n+++ {}\n", name("a", PatchStatus::Added), name("b", PatchStatus::Deleted));
    for hunk in &file.hunks {
        let count = |side| hunk.lines.iter().filter(|line| line.number(side).is_some()).count();
        let old = count(Side::Old);
        let new = count(Side::New);
        let _ = writeln!(diff, "@@ -{},{old} +{},{new} @@", hunk.old_start, hunk.new_start);
        for line in &hunk.lines {
            let sign = match line.kind {
                LineKind::Context => ' ',
                LineKind::Added => '+',
                LineKind::Removed => '-',
            };
            let note = if line.end == LineEnd::Missing { "\n\\ No newline at end of file" } else { "" };
            let _ = writeln!(diff, "{sign}{}{note}", line.text);
        }
    }
    diff
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::external::workspace::with_diff;
    use crate::review::FileStatus;

    #[test]
    fn the_splices_of_a_diff_turn_one_text_into_the_other_in_either_style_of_line_ends() {
        let mut random = fastrand::Rng::with_seed(4);
        let mut text = || {
            let lines: Vec<_> = (0..random.usize(..30)).map(|_| ["a", "b", "é", ""][random.usize(..4)]).collect();
            lines.join("\n")
        };
        for _ in 0..500 {
            let old = text();
            let new = text();
            let file = ChangedFile::new("a", FileStatus::Modified, Vec::new());
            let splices = of_hunks(&with_diff(file, old.as_bytes(), new.as_bytes()).unwrap().hunks);
            assert_eq!(apply(old.as_bytes(), &splices).unwrap(), new.as_bytes(), "{old:?}");
            if old.contains('\n') {
                let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes();
                assert_eq!(apply(&windows(&old), &splices).unwrap(), windows(&new), "{old:?}");
            }
        }
    }
}
