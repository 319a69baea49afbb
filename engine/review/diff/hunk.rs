//! Parses the `@@` sections of a diff.

use super::input::{DiffError, Input};
use crate::review::{Hunk, Line, LineEnd, LineKind};

pub(super) fn read_all(input: &mut Input) -> Result<Vec<Hunk>, DiffError> {
    let mut hunks = Vec::new();
    let mut ends = [0; 2];
    while let Some(line) = input.take("@@ -") {
        let (old, new, heading) = ranges_and_heading(line).ok_or_else(|| input.error("malformed `@@` line"))?;
        for (range, end) in [&old, &new].into_iter().zip(&mut ends).filter(|(range, _)| !range.is_empty()) {
            if range.start < std::mem::replace(end, range.end) {
                return Err(input.error("this hunk starts before the end of the one above; make the diff again"));
            }
        }
        hunks.push(read(input, old, new, heading)?);
    }
    Ok(hunks)
}

fn read(input: &mut Input, mut old: Lines, mut new: Lines, heading: &str) -> Result<Hunk, DiffError> {
    let mut hunk =
        Hunk { old_start: old.start, new_start: new.start, heading: Hunk::heading_of(heading), lines: Vec::new() };
    while !old.is_empty() || !new.is_empty() {
        let cut_short = "the hunk has fewer lines than its `@@` line says; the diff is cut short or was edited";
        let (marked, end) = LineEnd::split(input.next().ok_or_else(|| input.error(cut_short))?);
        let (kind, text) = match marked.split_at_checked(1) {
            Some((" ", text)) => (LineKind::Context, text),
            Some(("+", text)) => (LineKind::Added, text),
            Some(("-", text)) => (LineKind::Removed, text),
            // Editors and mailers strip the space that marks an empty line.
            None if marked.is_empty() => (LineKind::Context, ""),
            _ => return Err(input.error(cut_short)),
        };
        let count = |range: &mut Lines, absent| match kind == absent {
            true => Ok(None),
            false => range.next().map(Some).ok_or_else(|| input.error("the hunk does not match its `@@` line")),
        };
        let old = count(&mut old, LineKind::Added)?;
        let new = count(&mut new, LineKind::Removed)?;
        let end = match (input.take("\\"), end) {
            (Some(_), _) => LineEnd::Missing,
            (None, LineEnd::Missing) => LineEnd::Lf,
            (None, end) => end,
        };
        let text = if new.or(old) == Some(1) { text.trim_start_matches('\u{feff}') } else { text };
        hunk.lines.push(Line { kind, old, new, text: text.into(), end });
    }
    Ok(hunk)
}

type Lines = std::ops::Range<u32>;

/// Reads `1,2 +3,4 @@ heading`.
fn ranges_and_heading(line: &str) -> Option<(Lines, Lines, &str)> {
    let range = |text: &str| {
        let (start, count) = text.split_once(',').unwrap_or((text, "1"));
        let start: u32 = start.parse().ok()?;
        let count: u32 = count.parse().ok()?;
        // Only an empty side starts at 0.
        let start = start.max(count.min(1));
        Some(start..start.checked_add(count)?)
    };
    let (ranges, heading) = line.split_once(" @@")?;
    let (old, new) = ranges.split_once(" +")?;
    Some((range(old)?, range(new)?, heading.trim()))
}
