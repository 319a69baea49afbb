//! Packs the files of a change into parts that fit a model's context.

use std::collections::HashSet;
use std::mem;
use std::sync::Arc;

use super::{ChangedFile, Hunk, Line, LineEnd, Presentation, Rules, Secrets, render};

/// The most bytes that rendering adds to a line: its number, marker and line end.
const LINE_OVERHEAD: usize = 14;
/// The most bytes that rendering adds to a hunk besides its heading: `@@`, and notes on line ends.
const HUNK_OVERHEAD: usize = 100;
/// A piece holds at least this much text, however small the context, so that packing terminates.
const MIN_PIECE_BYTES: usize = 256;

type Part = Vec<Arc<ChangedFile>>;

/// Makes `count` parts if there are enough files, or more if needed to fit. Every line of `files` goes into exactly one
/// part. A part rendered with `paths` takes at most `bytes`, and leaves room for its rules.
pub fn pack(files: &[Arc<ChangedFile>], paths: &[String], rules: &Rules, bytes: usize, count: usize) -> Vec<Part> {
    let shared_rules: usize = rules.of([]).iter().map(|rule| rule.text.len()).sum();
    let room = bytes.saturating_sub(render::part_header_bytes(paths) + shared_rules).max(bytes / 4);
    let mut counted: HashSet<&str> = rules.of([]).into_iter().map(|rule| rule.path.as_str()).collect();
    let mut sized = Vec::with_capacity(files.len());
    for file in files {
        let own = rules.of([file.path.as_str()]).into_iter().filter(|rule| counted.insert(&rule.path));
        sized.push(Measured { file, size: render::file(file).len(), rules: own.map(|rule| rule.text.len()).sum() });
    }
    let mut parts = Vec::new();
    even_groups(&sized, count).into_iter().for_each(|group| halve(group, room, &mut parts));
    parts
}

struct Measured<'a> {
    file: &'a Arc<ChangedFile>,
    size: usize,
    /// The size of the rules that no earlier file needs.
    rules: usize,
}

fn even_groups<'a, 'f>(mut files: &'a [Measured<'f>], count: usize) -> Vec<&'a [Measured<'f>]> {
    let mut left: usize = files.iter().map(|file| file.size).sum();
    let mut groups = Vec::new();
    for wanted in (1..=count.max(1).min(files.len())).rev() {
        let mut taken = 0;
        let mut size = 0;
        // Leave at least one file for each later group.
        for file in &files[..=files.len() - wanted] {
            if taken > 0 && size + file.size / 2 > left / wanted {
                break;
            }
            taken += 1;
            size += file.size;
        }
        let (group, rest) = files.split_at(taken);
        groups.push(group);
        files = rest;
        left -= size;
    }
    groups
}

/// Splits at the middle file until each half fits. Filling each part in turn would pack tighter, but an edit to one
/// file would then move every later boundary, and no later part would stay cached.
fn halve(files: &[Measured], room: usize, parts: &mut Vec<Part>) {
    let size = |files: &mut dyn Iterator<Item = &Measured>| files.map(|file| file.size + file.rules).sum::<usize>();
    if size(&mut files.iter()) <= room {
        return parts.push(files.iter().map(|file| file.file.clone()).collect());
    }
    // Large files get their own parts, so that they do not scatter the small files around them.
    let (large, small): (Vec<_>, Vec<_>) = files.iter().partition(|file| file.size + file.rules > room / 2);
    if size(&mut small.iter().copied()) > room {
        let (first, second) = files.split_at(files.len() / 2);
        halve(first, room, parts);
        return halve(second, room, parts);
    }
    if !small.is_empty() {
        parts.push(small.iter().map(|file| file.file.clone()).collect());
    }
    for file in large {
        if file.size <= room || file.file.hunks.is_empty() || file.file.presentation() != Presentation::Whole {
            parts.push(vec![file.file.clone()]);
        } else {
            parts.extend(pieces(file.file, room).map(|piece| vec![Arc::new(piece)]));
        }
    }
}

/// Splits one file into pieces: between hunks if possible, and otherwise within them.
fn pieces(file: &ChangedFile, room: usize) -> impl Iterator<Item = ChangedFile> {
    // Redact first, because a cut could separate a secret from its prefix or its name.
    let file = Secrets::default().redact_diff(file).into_owned();
    let room = room.saturating_sub(render::file_header(&file).len());
    let mut pieces: Vec<Vec<Hunk>> = Vec::new();
    let mut free = 0;
    for hunk in file.hunks.iter().flat_map(|hunk| cut(hunk, room)) {
        let size = HUNK_OVERHEAD + hunk.heading.len() + hunk.lines.iter().map(line_size).sum::<usize>();
        match pieces.last_mut().filter(|_| size <= free) {
            Some(piece) => piece.push(hunk),
            None => {
                pieces.push(vec![hunk]);
                free = room;
            }
        }
        free = free.saturating_sub(size);
    }
    let size = |hunks: &[Hunk]| 1 + hunks.iter().flat_map(|hunk| &hunk.lines).map(line_size).sum::<usize>();
    let total = pieces.iter().map(|hunks| size(hunks)).sum();
    let mut end = 0;
    pieces.into_iter().map(move |hunks| {
        let start = end;
        end += size(&hunks);
        ChangedFile { piece: Some(file.portion().part(start, end, total)), ..file.with_hunks_of(hunks) }
    })
}

fn cut(hunk: &Hunk, room: usize) -> Vec<Hunk> {
    let room = room.saturating_sub(HUNK_OVERHEAD + hunk.heading.len()).max(MIN_PIECE_BYTES);
    let starting =
        |old_start, new_start| Hunk { old_start, new_start, heading: hunk.heading.clone(), lines: Vec::new() };
    let mut old = hunk.old_start;
    let mut new = hunk.new_start;
    let mut hunks = Vec::new();
    let mut current = starting(old, new);
    let mut size = 0;
    for line in hunk.lines.iter().flat_map(|line| segments(line, room - LINE_OVERHEAD)) {
        old = line.old.unwrap_or(old);
        new = line.new.unwrap_or(new);
        if size + line_size(&line) > room || current.lines.last().is_some_and(|last| last.end == LineEnd::Continued) {
            hunks.push(mem::replace(&mut current, starting(old, new)));
            size = 0;
        }
        size += line_size(&line);
        current.lines.push(line);
    }
    hunks.push(current);
    hunks
}

/// Splits a line into segments of at most `max` bytes, which all keep its number.
fn segments(line: &Line, max: usize) -> Vec<Line> {
    let mut segments = Vec::new();
    let mut rest = line.text.as_str();
    while rest.len() > max {
        let (text, after) = rest.split_at(rest.floor_char_boundary(max));
        segments.push(Line { text: text.into(), end: LineEnd::Continued, ..*line });
        rest = after;
    }
    segments.push(Line { text: rest.into(), ..*line });
    segments
}

fn line_size(line: &Line) -> usize {
    line.text.len() + LINE_OVERHEAD
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::review::{FileStatus, LineKind};

    fn file(index: usize, lengths: impl IntoIterator<Item = usize>) -> Arc<ChangedFile> {
        let line = |(number, length)| Line {
            kind: LineKind::Added,
            old: None,
            new: Some(number),
            text: "é".repeat(length),
            end: LineEnd::Lf,
        };
        let hunk =
            Hunk { old_start: 0, new_start: 1, heading: String::new(), lines: (1..).zip(lengths).map(line).collect() };
        Arc::new(ChangedFile::new(format!("{index:03}.rs"), FileStatus::Added, vec![hunk]))
    }

    fn no_rules() -> Rules {
        Rules::new(Arc::new([]))
    }

    fn content(files: &[Arc<ChangedFile>]) -> String {
        let mut files = files.to_vec();
        files.sort_by_key(|file| file.path.clone());
        files.iter().flat_map(|file| file.lines()).flat_map(|line| [&*line.text, line.end.as_str()]).collect()
    }

    proptest! {
        #![proptest_config(crate::util::proptest::config(100))]

        #[test]
        fn every_part_fits_and_no_byte_is_lost(
            line_lengths in vec(vec(prop_oneof![49 => 0..40_usize, 1 => Just(3000)], 1..60), 0..20),
            parts in proptest::option::of(0..7_usize),
            bytes in 1000..9000_usize,
        ) {
            let files: Vec<_> = (0..).zip(line_lengths).map(|(index, lengths)| file(index, lengths)).collect();
            let paths: Vec<_> = files.iter().map(|file| file.path.clone()).collect();
            let parts = pack(&files, &paths, &no_rules(), bytes, parts.unwrap_or(usize::MAX));
            assert_eq!(content(&parts.concat()), content(&files));
            for part in parts {
                let diffs: usize = part.iter().map(|file| render::file(file).len()).sum();
                assert!(!part.is_empty() && render::part_header_bytes(&paths) + diffs <= bytes);
            }
        }
    }

    #[test]
    fn an_edit_to_one_file_leaves_the_other_parts_as_they_were() {
        let before: Vec<_> = (0..200).map(|index| file(index, [20; 10])).collect();
        let parts = |files: &[_]| pack(files, &[], &no_rules(), 8000, 1);
        for edited in [0, 77, 199] {
            let mut after = before.clone();
            after[edited] = file(edited, [20; 60]);
            let now = parts(&after);
            assert!(now.len() > 10);
            assert_eq!(parts(&before).iter().filter(|part| !now.contains(part)).count(), 1);
        }
    }

    #[test]
    fn a_number_of_parts_is_met_where_there_are_enough_files() {
        let files = [file(0, [900]), file(1, [1]), file(2, [1]), file(3, [1])];
        let count = |parts| pack(&files, &[], &no_rules(), 100_000, parts).len();
        assert_eq!([1, 3, 9].map(count), [1, 3, 4]);
    }
}
