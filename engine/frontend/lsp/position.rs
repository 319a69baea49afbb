//! Finds which part of a KDL node the cursor is in. It uses only tokens, because the file may not parse.

use std::ops::Range;

use crate::language::syntax::token::{self, Kind, Token};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot<'t> {
    NodeName,
    /// An argument, or a property that has no `=` yet.
    Entry,
    Key,
    ValueOf(&'t str),
}

pub struct NodePosition<'t> {
    pub slot: Slot<'t>,
    /// The word or the string at the cursor.
    pub token: Option<Token<'t>>,
    pub node: &'t str,
    pub parent: &'t str,
    /// The node's other properties.
    pub keys: Vec<&'t str>,
}

impl<'t> NodePosition<'t> {
    /// Returns `None` inside a comment.
    pub fn at(text: &'t str, offset: usize) -> Option<Self> {
        let mut tokens = token::tokens(text);
        let is_at = |token: &Token| match token.kind {
            Kind::Word => (token.start..=token.end()).contains(&offset),
            Kind::Quoted | Kind::BlockComment => token.start < offset && offset < token.end(),
            Kind::Unclosed | Kind::LineComment => token.start < offset && offset <= token.end(),
            _ => false,
        };
        let token = tokens.iter().copied().find(is_at);
        if token.is_some_and(|token| token.text.starts_with('/')) {
            return None;
        }
        remove_trivia(&mut tokens);
        let range = token.map_or(offset..offset, |token| token.range());
        let before = tokens.partition_point(|it| it.start < range.start);
        let after = tokens.partition_point(|it| it.start < range.end);

        let ends_node = |it: &Token| matches!(it.kind, Kind::Newline | Kind::Semicolon | Kind::Open | Kind::Close);
        let mut parents = Vec::new();
        let mut first = 0;
        for (index, token) in tokens[..before].iter().enumerate().filter(|(_, token)| ends_node(token)) {
            match token.kind {
                Kind::Open => parents.push(tokens[first].text),
                Kind::Close => drop(parents.pop()),
                _ => {}
            }
            first = index + 1;
        }
        let left = &tokens[first..before];
        let right = tokens[after..].split(ends_node).next().unwrap_or_default();
        let slot = match (left, right.first()) {
            ([], _) => Slot::NodeName,
            ([.., key, equals], _) if equals.kind == Kind::Equals => Slot::ValueOf(key.text),
            (_, Some(next)) if next.kind == Kind::Equals => Slot::Key,
            _ => Slot::Entry,
        };
        let pairs = left.array_windows().chain(right.array_windows());
        let keys = pairs.filter(|[_, next]| next.kind == Kind::Equals).map(|[key, _]| key.text).collect();
        let node = left.first().or(token.as_ref()).map_or("", |token| token.text);
        Some(Self { slot, token, node, parent: parents.pop().unwrap_or_default(), keys })
    }

    pub fn string(&self) -> Option<Token<'t>> {
        self.token.filter(|token| token.kind != Kind::Word)
    }

    pub fn is_path(&self) -> bool {
        self.slot == Slot::ValueOf("file") && !matches!(self.node, "arg" | "flag")
            || self.slot == Slot::Entry && self.node == "import"
    }
}

/// Removes spaces, comments, `/-` and line continuations.
fn remove_trivia(tokens: &mut Vec<Token>) {
    let mut is_escaped = false;
    tokens.retain(|token| match token.kind {
        Kind::Space | Kind::LineComment | Kind::BlockComment | Kind::Slashdash => false,
        Kind::Backslash => {
            is_escaped = true;
            false
        }
        _ => !std::mem::take(&mut is_escaped),
    });
}

/// The run of letters, digits, `_` and `signs` around `offset`. This also works inside expressions and templates.
pub fn word(text: &str, offset: usize, signs: &str) -> Range<usize> {
    let is_part = |next: char| next.is_alphanumeric() || next == '_' || signs.contains(next);
    text[..offset].trim_end_matches(is_part).len()..text.len() - text[offset..].trim_start_matches(is_part).len()
}

/// The text between the nearest quotes around `offset` on its line. Without a closing quote it ends with the line.
pub fn quoted(text: &str, offset: usize) -> Option<Range<usize>> {
    let is_edge = |next: char| "\"'\n".contains(next);
    let start = text[..offset].rfind(is_edge).filter(|start| !text[*start..].starts_with('\n'))? + 1;
    Some(start..text[offset..].find(is_edge).map_or(text.len(), |length| offset + length))
}
