//! Cuts a long report into comments that each fit, and each stand on their own as Markdown.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Tag};

use super::escape::{escape, escape_part, parse, starts_line};

/// A longer opening line is not repeated in the next part.
const LONGEST_OPENING: usize = 200;

/// `text` escaped, in parts of at most `most` bytes.
pub fn split(text: &str, most: usize) -> Vec<String> {
    let text = escape(text);
    if text.len() <= most {
        return vec![text];
    }
    // A cut changes what is code, so each part is escaped again, and may grow.
    let mut room = most - most / 16;
    loop {
        let parts: Vec<_> =
            cut(&text, room).iter().map(|part| escape_part(part)).filter(|part| !part.is_empty()).collect();
        if parts.iter().all(|part| part.len() <= most) {
            return parts;
        }
        room /= 2;
    }
}

/// Between paragraphs if it can, else between lines or words. A code block that is cut is opened again.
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
            text[line_start..start].split_inclusive('\n').next().filter(|line| line.len() <= LONGEST_OPENING)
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
