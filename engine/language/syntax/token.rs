//! The KDL tokenizer that the guard, the grammar, the formatter, lint and the language server share.
//!
//! Every byte belongs to a token and no input is an error, so it also works on a half-typed file. The text must have
//! `\n` for every line end, as a [`Source`](super::Source) does.

use std::iter;
use std::ops::Range;

/// These are written after a `#`, and are not valid without it.
pub const KEYWORDS: [&str; 6] = ["true", "false", "null", "inf", "-inf", "nan"];
pub const MULTILINE_QUOTES: &str = "\"\"\"";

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
    /// An identifier, a number, a keyword, or invalid text where one of these would stand.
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

/// One character or one escape inside a string.
#[derive(Clone, Copy)]
pub enum Piece {
    Character(char),
    Escape,
    /// A backslash and the whitespace after it, which add nothing to the string's value.
    EscapedSpace,
    InvalidEscape,
}

impl Kind {
    pub fn is_comment(self) -> bool {
        matches!(self, Self::LineComment | Self::BlockComment)
    }
}

impl<'t> Token<'t> {
    /// The token that starts at byte `start`, or `None` at the end of the text.
    pub fn at(text: &'t str, start: usize) -> Option<Self> {
        let rest = &text[start..];
        let first = rest.chars().next()?;
        let (kind, length) = match first {
            _ if is_newline(first) => (Kind::Newline, first.len_utf8()),
            _ if first.is_whitespace() => (Kind::Space, find_end(rest, 0, |it| !it.is_whitespace() || is_newline(it))),
            // KDL's rarer line breaks are invisible in an editor, so they do not end a comment.
            '/' if rest.starts_with("//") => (Kind::LineComment, rest.find('\n').unwrap_or(rest.len())),
            '/' if rest.starts_with("/-") => (Kind::Slashdash, 2),
            '/' if rest.starts_with("/*") => block_comment(rest),
            '\\' => (Kind::Backslash, 1),
            '{' => (Kind::Open, 1),
            '}' => (Kind::Close, 1),
            '(' => (Kind::TypeOpen, 1),
            ')' => (Kind::TypeClose, 1),
            '=' => (Kind::Equals, 1),
            ';' => (Kind::Semicolon, 1),
            '"' | '#' if rest[hashes(rest).len()..].starts_with('"') => string(rest),
            '#' => (Kind::Word, find_end(rest, hashes(rest).len(), ends_word)),
            _ => (Kind::Word, find_end(rest, first.len_utf8(), ends_word)),
        };
        Some(Self { kind, text: &rest[..length], start })
    }

    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end()
    }

    /// For a string: whether it opens with `"""`.
    pub fn is_multiline(&self) -> bool {
        self.text[hashes(self.text).len()..].starts_with(MULTILINE_QUOTES)
    }

    /// For a string: whether it opens with `#`, and so has no escapes.
    pub fn is_raw(&self) -> bool {
        self.text.starts_with('#')
    }

    /// For a string: the quotes and hashes that close it. They are as long as those that open it.
    pub fn closing(&self) -> String {
        [if self.is_multiline() { MULTILINE_QUOTES } else { "\"" }, hashes(self.text)].concat()
    }
}

/// All tokens of `text`. A malformed word such as `a[0]` or `a#b` is one token, so it is reported and edited whole.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::<Token>::new();
    for token in iter::successors(Token::at(text, 0), |previous| Token::at(text, previous.end())) {
        match tokens.last_mut() {
            Some(last) if last.kind == Kind::Word && token.kind == Kind::Word && !token.text.starts_with('/') => {
                last.text = &text[last.start..token.end()];
            }
            _ => tokens.push(token),
        }
    }
    tokens
}

/// The piece that `text`, the inside of a string, starts with, and its length in bytes.
pub fn first_piece(text: &str, is_raw: bool) -> Option<(Piece, usize)> {
    let first = text.chars().next()?;
    if first != '\\' || is_raw {
        return Some((Piece::Character(first), first.len_utf8()));
    }
    Some(match text[1..].chars().next() {
        Some(next) if next.is_whitespace() => (Piece::EscapedSpace, find_end(text, 1, |it| !it.is_whitespace())),
        Some('n' | 'r' | 't' | '\\' | '"' | 'b' | 'f' | 's') => (Piece::Escape, 2),
        Some('u') if let Some(length) = unicode_escape(text) => (Piece::Escape, length),
        next => (Piece::InvalidEscape, 1 + next.map_or(0, char::len_utf8)),
    })
}

pub fn is_newline(character: char) -> bool {
    matches!(character, '\n' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Control characters and marks that change the direction of text, which KDL allows nowhere.
pub fn is_forbidden(character: char) -> bool {
    character.is_ascii_control() && !character.is_whitespace()
        || matches!(character, '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

fn ends_word(character: char) -> bool {
    matches!(character, '\\' | '/' | '(' | ')' | '{' | '}' | ';' | '[' | ']' | '"' | '#' | '=')
        || character.is_whitespace()
        || is_forbidden(character)
}

/// The offset of the first character from `start` on that satisfies `is_end`, or the length of the text.
fn find_end(text: &str, start: usize, is_end: fn(char) -> bool) -> usize {
    text[start..].find(is_end).map_or(text.len(), |length| start + length)
}

fn hashes(text: &str) -> &str {
    &text[..text.bytes().take_while(|byte| *byte == b'#').count()]
}

fn block_comment(text: &str) -> (Kind, usize) {
    let mut length = 2;
    let mut depth = 1;
    while depth > 0 {
        match text.as_bytes()[length..] {
            [] => return (Kind::Unclosed, length),
            [b'/', b'*', ..] => depth += 1,
            [b'*', b'/', ..] => depth -= 1,
            _ => {
                length += 1;
                continue;
            }
        }
        length += 2;
    }
    (Kind::BlockComment, length)
}

fn string(text: &str) -> (Kind, usize) {
    let opened = Token { kind: Kind::Unclosed, text, start: 0 };
    let closing = opened.closing();
    let is_raw = opened.is_raw();
    let mut length = closing.len();
    loop {
        match first_piece(&text[length..], is_raw) {
            Some((Piece::Character('"'), _)) if text[length..].starts_with(&closing) => {
                return (Kind::Quoted, length + closing.len());
            }
            Some((Piece::Character('\n'), _)) if !closing.starts_with(MULTILINE_QUOTES) => {
                return (Kind::Unclosed, length);
            }
            Some((_, piece_length)) => length += piece_length,
            None => return (Kind::Unclosed, length),
        }
    }
}

/// The length of the `\u{1F600}` that `text` starts with, if it is valid.
fn unicode_escape(text: &str) -> Option<usize> {
    let rest = text.strip_prefix("\\u{")?;
    let (digits, after) = rest.split_at(find_end(rest, 0, |it| !it.is_ascii_hexdigit()));
    char::from_u32(u32::from_str_radix(digits, 16).ok()?)?;
    (after.starts_with('}') && digits.len() <= 6).then_some("\\u{}".len() + digits.len())
}
