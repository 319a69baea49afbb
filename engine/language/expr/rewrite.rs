//! Small edits to a checked text, which make MiniJinja do what the types promise.
//!
//! Even in strict mode, MiniJinja lets `undefined` through, loops over `none`, orders texts against numbers and never
//! equates an object with a text. Where the types show that one of these could happen, the expression is wrapped in a
//! filter or a test that [`environment`](super::environment) defines.

use std::cmp::Reverse;

use super::parser::tree::Span;

/// The variable that an expression's value is left in.
pub const RESULT: &str = "result";

/// Edits sort in the order in which their texts are written out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edit {
    at: usize,
    kind: EditKind,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum EditKind {
    /// Goes before the whole text.
    Prefix(String),
    /// The end of a wrapper, with the start of what it wraps, so that the innermost comes first.
    Close(Reverse<usize>, Wrapper),
    /// The start of a wrapper, with the end of what it wraps, so that the outermost comes first.
    Open(Reverse<usize>, Wrapper),
    /// Stands for the text up to this offset.
    Replace(Reverse<usize>, String),
}

impl Edit {
    pub fn wrap(span: &Span, wrapper: Wrapper) -> [Self; 2] {
        let open = Self { at: span.start, kind: EditKind::Open(Reverse(span.end), wrapper) };
        [open, Self { at: span.end, kind: EditKind::Close(Reverse(span.start), wrapper) }]
    }

    pub fn replace(span: &Span, text: String) -> Self {
        let kind = if span.end == 0 { EditKind::Prefix(text) } else { EditKind::Replace(Reverse(span.end), text) };
        Self { at: span.start, kind }
    }
}

/// Several wrappers around one expression apply in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wrapper {
    Parentheses,
    /// Turns a missing value into `none`.
    OrNone,
    /// Fails if the value is missing.
    Exists,
    /// Fails if the value is past the size limit.
    Bounded,
    /// Shows the value to the run's secrets, because it is about to be cut into pieces.
    Cut,
    /// Fails unless the value is a list or a record.
    Iterable,
    /// Turns the value into text, as a hole prints it.
    Text,
    /// Turns a persona or a lane into its name.
    Key,
    /// Parentheses for the argument in `x is eq y`, which needs them once it is wrapped.
    OuterParentheses,
}

impl Wrapper {
    fn brackets(self) -> (&'static str, &'static str) {
        match self {
            Self::Parentheses | Self::OuterParentheses => ("(", ")"),
            Self::OrNone => ("((", ")|_or_none)"),
            Self::Exists => ("((", ")|_exists)"),
            Self::Bounded => ("((", ")|_bounded)"),
            Self::Cut => ("((", ")|_cut)"),
            Self::Iterable => ("((", ")|_iterable)"),
            Self::Text => ("((", ")|string)"),
            Self::Key => ("((", ")|_key)"),
        }
    }
}

/// Maps offsets in the edited text back to the text as written.
#[derive(Debug, Default)]
pub struct SourceMap(Vec<Piece>);

/// A run of the edited text, which is either copied from `original` or inserted for it.
#[derive(Debug)]
struct Piece {
    start: usize,
    original: Span,
    is_copy: bool,
}

impl SourceMap {
    pub fn original(&self, edited: Span) -> Option<Span> {
        let piece = |offset| self.0[..self.0.partition_point(|piece| piece.start <= offset)].last();
        let first = piece(edited.start)?;
        let last = piece(edited.end.saturating_sub(1).max(edited.start))?;
        let start = first.original.start + if first.is_copy { edited.start - first.start } else { 0 };
        let end = if last.is_copy { last.original.start + edited.end - last.start } else { last.original.end };
        Some(start.min(end)..end.min(last.original.end))
    }
}

/// The `edits` must be sorted. One that starts inside a replaced span is left out.
pub fn apply<'e>(text: &str, edits: impl Iterator<Item = &'e Edit>) -> (String, SourceMap) {
    let mut edited = String::new();
    let mut pieces = Vec::new();
    let mut done = 0;
    let mut push = |part: &str, original, is_copy| {
        pieces.push(Piece { start: edited.len(), original, is_copy });
        edited.push_str(part);
    };
    for &Edit { at, ref kind } in edits {
        if at < done {
            continue;
        }
        push(&text[done..at], done..at, true);
        done = at;
        match *kind {
            EditKind::Prefix(ref prefix) => push(prefix, at..at, false),
            EditKind::Close(Reverse(start), wrapper) => push(wrapper.brackets().1, start..at, false),
            EditKind::Open(Reverse(end), wrapper) => push(wrapper.brackets().0, at..end, false),
            EditKind::Replace(Reverse(end), ref replacement) => {
                push(replacement, at..end, false);
                done = end;
            }
        }
    }
    push(&text[done..], done..text.len(), true);
    (edited, SourceMap(pieces))
}
