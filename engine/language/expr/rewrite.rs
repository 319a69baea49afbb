//! Small edits to checked source, which make MiniJinja do what the types promise.
//!
//! Even in strict mode it lets `undefined` through, loops over `none`, orders texts against numbers and never equates
//! an object with a text. Where the types show that one of these could happen, the expression is routed through a
//! filter or a test of [`environment`](super::environment).

use std::cmp::Reverse;

use super::tree::Span;

/// The variable that an expression's value is left in.
pub const RESULT: &str = "result";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Edit {
    Wrap { start: usize, end: usize, guard: Guard },
    Replace { start: usize, end: usize, text: String },
}

/// Where several wrap one expression, they apply in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guard {
    Parentheses,
    /// What is missing is `none`.
    OrNone,
    /// What is missing is an error.
    Exists,
    /// What is past the limit of its size is an error.
    Bounded,
    /// Its secrets are noted, since it is about to be cut.
    Cut,
    /// `none` and text are not to be looped over.
    Iterable,
    /// Text as a hole prints it.
    Text,
    /// A member is its name.
    Key,
    /// Only a whole argument of a test may do without them.
    OuterParentheses,
}

impl Guard {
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

/// The way back from offsets in edited text to the text as written.
#[derive(Debug, Default)]
pub struct SourceMap(Vec<Piece>);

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

pub fn apply<'a>(text: &str, edits: impl Iterator<Item = &'a Edit>) -> (String, SourceMap) {
    // At one offset: what closes (innermost first), then what opens, then what is replaced.
    let mut changes = Vec::new();
    for edit in edits {
        match edit {
            &Edit::Wrap { start, end, guard } => {
                let (open, close) = guard.brackets();
                changes.push(((end, 0, Reverse(start), Some(guard)), end, close, start..end));
                changes.push(((start, 1, Reverse(end), None), start, open, start..end));
            }
            Edit::Replace { start, end, text } => {
                let order = if start == end && *start == 0 { -1 } else { 2 };
                changes.push(((*start, order, Reverse(*end), None), *end, text.as_str(), *start..*end));
            }
        }
    }
    changes.sort_by_key(|(order, ..)| *order);

    let mut edited = String::new();
    let mut pieces = Vec::new();
    let mut done = 0;
    let mut push = |part: &str, original, is_copy| {
        pieces.push(Piece { start: edited.len(), original, is_copy });
        edited.push_str(part);
    };
    for ((at, ..), resume, insert, original) in changes {
        if at < done {
            continue;
        }
        push(&text[done..at], done..at, true);
        push(insert, original, false);
        done = resume;
    }
    push(&text[done..], done..text.len(), true);
    (edited, SourceMap(pieces))
}
