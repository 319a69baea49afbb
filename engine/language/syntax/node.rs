//! Parsed KDL nodes, with a span for every name and value.

use std::ops::Range;

use kdl::KdlValue;

use super::Span;
use super::token::{self, MULTILINE_QUOTES, Piece};

#[derive(Clone, Debug)]
pub struct Node {
    pub name: Name,
    pub arguments: Vec<Entry>,
    pub properties: Vec<(Name, Entry)>,
    pub children: Vec<Node>,
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// An argument, or the value of a property.
#[derive(Clone, Debug)]
pub struct Entry {
    pub value: KdlValue,
    pub span: Span,
}

impl Node {
    pub(super) fn new(name: Name) -> Self {
        Self { name, arguments: Vec::new(), properties: Vec::new(), children: Vec::new() }
    }
}

impl Name {
    /// Whether this is the key `b` that the shorthand `$a.b` implies. An editor offers values there, not keys.
    pub fn is_implied(&self) -> bool {
        self.span.source.text[..self.span.range.start].ends_with(['$', '.'])
    }
}

impl Entry {
    /// Maps a byte range of a string's value to its span in the file, allowing for quotes, escapes and indentation.
    pub fn locate(&self, inner: Range<usize>) -> Span {
        let Some(value) = self.value.as_string() else { return self.span.clone() };
        let written = self.span.text();
        let is_raw = !written.starts_with('"');
        let quoted = written.trim_start_matches('#');
        let mut rest = match quoted.split_once('\n') {
            Some((first, lines)) if first.trim_end() == MULTILINE_QUOTES => lines,
            _ => quoted.strip_prefix('"').unwrap_or(quoted),
        };
        let mut found: Option<Range<usize>> = None;
        for (offset, character) in value.char_indices().take_while(|(offset, _)| *offset < inner.end) {
            let (from, after) = find_written(rest, character, is_raw);
            rest = after;
            if offset >= inner.start {
                let start = found.map_or(self.span.range.end - from.len(), |found| found.start);
                found = Some(start..self.span.range.end - after.len());
            }
        }
        found.map_or_else(|| self.span.clone(), |found| self.span.source.span(found))
    }
}

/// Finds the next `character` or escape in a string's source text. Returns the text from there on, and the text after.
fn find_written(mut text: &str, character: char, is_raw: bool) -> (&str, &str) {
    while let Some((piece, length)) = token::first_piece(text, is_raw) {
        match piece {
            Piece::Character(other) if other != character => {}
            Piece::EscapedSpace => {}
            _ => return (text, &text[length..]),
        }
        text = &text[length..];
    }
    (text, text)
}
