//! KDL cut into tokens with nothing left out. Any text can be cut, so it also serves a file that is half typed.

use std::ops::Range;

use super::screen::is_newline;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Space,
    Newline,
    LineComment,
    BlockComment,
    Slashdash,
    Backslash,
    Open,
    Close,
    TypeOpen,
    TypeClose,
    Equals,
    Semicolon,
    /// An identifier, a number or a keyword, or what is wrongly written in the place of one.
    Word,
    Quoted,
    /// A string or a block comment that is never closed.
    Unclosed,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'t> {
    pub kind: Kind,
    pub text: &'t str,
    pub start: usize,
}

impl Kind {
    pub fn is_comment(self) -> bool {
        matches!(self, Self::LineComment | Self::BlockComment)
    }
}

impl<'t> Token<'t> {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// The hashes and the quotes that a string starts with.
    pub fn opening(&self) -> (&'t str, &'static str) {
        opening(self.text)
    }
}

/// `text` has `\n` for every line end, as a [`Source`](super::Source) does.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut start = 0;
    let next = || {
        let (kind, length) = first(&text[start..])?;
        start += length;
        Some(Token { kind, text: &text[start - length..start], start: start - length })
    };
    std::iter::from_fn(next).collect()
}

fn first(text: &str) -> Option<(Kind, usize)> {
    let first = text.chars().next()?;
    let until = |is_end: fn(char) -> bool| {
        text.char_indices().skip(1).find(|(_, next)| is_end(*next)).map_or(text.len(), |(at, _)| at)
    };
    Some(match first {
        _ if is_newline(first) => (Kind::Newline, first.len_utf8()),
        _ if first.is_whitespace() => (Kind::Space, until(|next| !next.is_whitespace() || is_newline(next))),
        // KDL's rarer line breaks look like none in an editor, so what follows one stays in the comment as it is.
        '/' if text.starts_with("//") => (Kind::LineComment, until(|next| next == '\n')),
        '/' if text.starts_with("/-") => (Kind::Slashdash, 2),
        '/' if text.starts_with("/*") => match block_comment(text) {
            Some(length) => (Kind::BlockComment, length),
            None => (Kind::Unclosed, text.len()),
        },
        '\\' => (Kind::Backslash, 1),
        '{' => (Kind::Open, 1),
        '}' => (Kind::Close, 1),
        '(' => (Kind::TypeOpen, 1),
        ')' => (Kind::TypeClose, 1),
        '=' => (Kind::Equals, 1),
        ';' => (Kind::Semicolon, 1),
        '"' | '#' if text.trim_start_matches('#').starts_with('"') => string(text),
        _ => (Kind::Word, until(|next| next.is_whitespace() || "\\/(){};=\"".contains(next))),
    })
}

/// The length of the comment that `text` starts with, if it is ever closed.
pub(super) fn block_comment(text: &str) -> Option<usize> {
    let mut at = 2;
    let mut depth = 1;
    while depth > 0 {
        (at, depth) = match text.as_bytes().get(at..)? {
            [b'/', b'*', ..] => (at + 2, depth + 1),
            [b'*', b'/', ..] => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    Some(at)
}

pub(super) fn opening(string: &str) -> (&str, &'static str) {
    let (hashes, rest) = string.split_at(string.len() - string.trim_start_matches('#').len());
    (hashes, if rest.starts_with("\"\"\"") { "\"\"\"" } else { "\"" })
}

fn string(text: &str) -> (Kind, usize) {
    let (hashes, quotes) = opening(text);
    let closing = format!("{quotes}{hashes}");
    let mut rest = &text[closing.len()..];
    while !rest.starts_with(&closing) {
        let mut characters = rest.chars();
        rest = match characters.next() {
            Some('\\') if hashes.is_empty() => match characters.next() {
                Some(next) if next.is_whitespace() => characters.as_str().trim_start(),
                _ => characters.as_str(),
            },
            Some(next) if quotes.len() == 3 || !is_newline(next) => characters.as_str(),
            _ => return (Kind::Unclosed, text.len() - rest.len()),
        };
    }
    (Kind::Quoted, text.len() - rest.len() + closing.len())
}
