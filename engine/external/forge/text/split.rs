//! Splits a long report into comments that each fit the size limit and are valid Markdown on their own.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Tag};

use super::escape::{escape, escape_part};
use super::markdown::{parse, starts_line};

/// The opening line of a code block is repeated in the next part only if it is no longer than this.
const MAX_OPENING_BYTES: usize = 200;

/// Escapes `text`, and splits it into parts of at most `max` bytes.
pub fn split(text: &str, max: usize) -> Vec<String> {
    let text = escape(text);
    if text.len() <= max {
        return vec![text];
    }
    // A cut can change which text is code, so each part is escaped again and may grow.
    let mut room = max - max / 16;
    loop {
        let parts: Vec<_> =
            cut(&text, room).iter().map(|part| escape_part(part)).filter(|part| !part.is_empty()).collect();
        if parts.iter().all(|part| part.len() <= max) {
            return parts;
        }
        room /= 2;
    }
}

/// Cuts between paragraphs if possible, or else between lines or words. A code block that is cut is reopened.
fn cut(text: &str, room: usize) -> Vec<String> {
    let is_fenced = |event: &Event| matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))));
    let blocks: Vec<Range<usize>> = parse(text)
        .filter(|(event, range)| is_fenced(event) && starts_line(text, range.start))
        .map(|(_, range)| range)
        .collect();
    let mut parts = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let window = &text[start..text.ceil_char_boundary((start + room.max(1)).min(text.len()))];
        let after = |gap: &str| window.rfind(gap).map(|at| at + gap.len()).filter(|&end| end > window.len() / 2);
        let is_last = start + window.len() == text.len();
        let length = ["\n\n", "\n", " "].into_iter().find_map(after).filter(|_| !is_last).unwrap_or(window.len());
        let around = blocks.get(blocks.partition_point(|block| block.end <= start)).filter(|block| block.start < start);
        let opening = around.and_then(|block| {
            let line_start = text[..block.start].trim_end_matches(' ').len();
            text[line_start..start].split_inclusive('\n').next().filter(|line| line.len() <= MAX_OPENING_BYTES)
        });
        parts.push([opening.unwrap_or_default(), &window[..length]].concat());
        start += length;
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_fit_and_lose_nothing() {
        let code: String = (0..400).map(|line| format!("@line_{line}\n")).collect();
        let parts = split(&format!("{}\n\n```py\n{code}```\n\nThe end.", "é".repeat(1500)), 1000);
        assert!(parts.iter().all(|part| part.len() <= 1000 && part.matches("```").count() % 2 == 0), "{parts:#?}");
        let all = parts.join("\n");
        assert_eq!(all.matches('é').count(), 1500);
        assert!(code.lines().all(|line| all.contains(&format!("\n{line}\n"))) && all.ends_with("The end."));
    }
}
