//! Computes the hunks between two texts as `git diff` does. Stored marks hash these hunks, so they must not vary.

use gix_imara_diff::{Algorithm, Diff, InternedInput, Token};

use crate::review::{Hunk, Line, LineEnd, LineKind};

const CONTEXT_LINES: u32 = 3;
const MAX_HEADING_BYTES: usize = 80;

/// Lines are compared as bytes and only then decoded, so a line counts as changed even if only an invalid byte differs.
pub fn compute(old: &[u8], new: &[u8]) -> Vec<Hunk> {
    let input = InternedInput::new(old, new);
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let edits: Vec<_> = diff.hunks().collect();

    let text_of = |token: Token| String::from_utf8_lossy(input.interner[token]);
    let line = |kind: LineKind, old: Option<u32>, new: Option<u32>, token: Token| {
        let text = text_of(token);
        let (text, end) = LineEnd::split(&text);
        Line { kind, old: old.map(|index| index + 1), new: new.map(|index| index + 1), text: text.into(), end }
    };
    let mut hunks = Vec::new();
    let mut heading = String::new();
    let mut searched_for_heading = 0;
    for edits in edits.chunk_by(|above, below| below.before.start - above.before.end <= 2 * CONTEXT_LINES) {
        let leading_context = edits[0].before.start.min(CONTEXT_LINES);
        let old_start = edits[0].before.start - leading_context;
        let new_start = edits[0].after.start - leading_context;
        let old_end = (edits[edits.len() - 1].before.end + CONTEXT_LINES).min(input.before.len() as u32);
        let context =
            |(old, new): (u32, u32)| line(LineKind::Context, Some(old), Some(new), input.before[old as usize]);
        let removed = |old: u32| line(LineKind::Removed, Some(old), None, input.before[old as usize]);
        let added = |new: u32| line(LineKind::Added, None, Some(new), input.after[new as usize]);

        let mut lines = Vec::new();
        let mut old_at = old_start;
        let mut new_at = new_start;
        for edit in edits {
            lines.extend((old_at..edit.before.start).zip(new_at..).map(context));
            lines.extend(edit.before.clone().map(removed));
            lines.extend(edit.after.clone().map(added));
            old_at = edit.before.end;
            new_at = edit.after.end;
        }
        lines.extend((old_at..old_end).zip(new_at..).map(context));

        let above = &input.before[searched_for_heading..old_start as usize];
        if let Some(&token) = above.iter().rfind(|&&token| is_heading(input.interner[token])) {
            let text = text_of(token);
            heading = Hunk::heading_of(text[..text.floor_char_boundary(MAX_HEADING_BYTES)].trim_end());
        }
        searched_for_heading = old_start as usize;
        // An empty side starts at line 0.
        let old_start = old_start + u32::from(!old.is_empty());
        let new_start = new_start + u32::from(!new.is_empty());
        hunks.push(Hunk { old_start, new_start, heading: heading.clone(), lines });
    }
    hunks
}

/// Git's default guess at whether a line starts a definition.
fn is_heading(line: &[u8]) -> bool {
    matches!(line.first(), Some(b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$'))
}
