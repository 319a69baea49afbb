//! The grammar of KDL over tokens, which the compiler and the formatter share. It does not recurse.
//!
//! The `kdl` crate reads each number and each string with escapes or several lines. It is not given whole files: it
//! rejects some valid ones, and takes as long over a workflow as the rest of the compiler.

use std::iter::Peekable;
use std::ops::Range;
use std::sync::Arc;
use std::vec;

use kdl::{KdlEntry, KdlValue};

use super::token::{KEYWORDS, Kind, MULTILINE_QUOTES, Token, is_forbidden, is_newline};
use super::{Diagnostics, Source};
use crate::util::pattern::Pattern;

/// Matches numbers of any size. The `kdl` crate rejects those that it cannot represent.
static NUMBER: Pattern = Pattern::new(
    r"^[+-]?(0x[[:xdigit:]][[:xdigit:]_]*|0o[0-7][0-7_]*|0b[01][01_]*|[0-9][0-9_]*(\.[0-9][0-9_]*)?([eE][+-]?[0-9][0-9_]*)?)$",
);

/// A file is a flat list of these. It includes the parts that `/-` disables.
#[derive(PartialEq)]
pub enum Part<'t> {
    /// Starts a node.
    Name(Literal<'t>),
    Argument(Literal<'t>),
    Property(Literal<'t>, Literal<'t>),
    /// A `(type)`, which belongs to the next part.
    Annotation(Literal<'t>),
    Slashdash,
    Open,
    Close,
}

/// A name or a value.
pub struct Literal<'t> {
    pub token: Token<'t>,
    /// `None` for a number that is valid KDL but too large to represent.
    pub value: Option<KdlValue>,
}

impl<'t> Literal<'t> {
    /// Reads a string, an identifier, a keyword, or a number of any size. `None` if the token is none of these.
    pub(super) fn read(token: Token<'t>) -> Option<Self> {
        let value = match token.kind {
            Kind::Quoted => string_value(token.text).map(KdlValue::String),
            _ => word_value(token.text),
        };
        (value.is_some() || NUMBER.is_match(token.text)).then_some(Self { token, value })
    }

    pub fn as_text(&self) -> Option<&str> {
        self.value.as_ref()?.as_string()
    }
}

/// Ignores positions. Strings in quotes are compared by value, because formatting re-indents a multi-line string.
impl PartialEq for Literal<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self.token.kind, other.token.kind) {
            (Kind::Quoted, Kind::Quoted) => self.value == other.value,
            _ => self.token.text == other.token.text,
        }
    }
}

pub struct SyntaxError {
    pub range: Range<usize>,
    pub message: &'static str,
}

impl SyntaxError {
    pub fn report(&self, source: &Arc<Source>) -> Diagnostics {
        let mut diagnostics = Diagnostics::default();
        diagnostics
            .error(&source.span(self.range.clone()), format!("invalid KDL: {}", self.message))
            .hint("a node is written `name argument key=\"value\" { children }`");
        diagnostics
    }
}

pub(super) fn error<T>(token: &Token, message: &'static str) -> Result<T, SyntaxError> {
    Err(SyntaxError { range: token.range(), message })
}

pub fn parse<'t>(tokens: &[Token<'t>]) -> Result<Vec<Part<'t>>, SyntaxError> {
    let tokens = significant(tokens)?.into_iter().peekable();
    let last = Token { kind: Kind::Newline, text: "", start: 0 };
    let mut parser = Parser { tokens, last, parts: Vec::new() };
    parser.document()?;
    Ok(parser.parts)
}

/// The value of the KDL string `text`, or `None` if it is not a valid string.
pub fn string_value(text: &str) -> Option<String> {
    let inside = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    if let Some(plain) = inside.filter(|inside| !inside.contains(|it| matches!(it, '"' | '\\') || is_newline(it))) {
        return Some(plain.into());
    }
    let text = match text.split_once('\n') {
        // KDL allows no blanks after the opening quotes, but workflows do, because nobody can see them.
        Some((first, rest)) if first.trim_end().trim_start_matches('#') == MULTILINE_QUOTES => {
            format!("{}\n{rest}", first.trim_end())
        }
        // The crate takes `#"""a"""#` for a single-line string.
        None if text.trim_start_matches('#').starts_with(MULTILINE_QUOTES) && !text.contains(is_newline) => {
            return None;
        }
        _ => text.to_owned(),
    };
    match KdlEntry::parse(&text).ok()?.value() {
        KdlValue::String(value) => Some(value.clone()),
        _ => None,
    }
}

/// The value of an identifier, a number or a keyword.
fn word_value(word: &str) -> Option<KdlValue> {
    let is_plain = word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '$')
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"$-_.?".contains(&byte))
        && !KEYWORDS.contains(&word);
    if is_plain { Some(word.into()) } else { Some(KdlEntry::parse(word).ok()?.value().clone()) }
}

/// The tokens without spaces, comments and line continuations, each with whether space precedes it.
fn significant<'t>(tokens: &[Token<'t>]) -> Result<Vec<(Token<'t>, bool)>, SyntaxError> {
    let mut kept = Vec::<(Token, bool)>::new();
    let mut is_spaced = false;
    let mut backslash = None;
    for token in tokens {
        if token.text.contains(is_forbidden) {
            return error(token, "this holds an invisible character");
        }
        let touched = kept.last().map(|(last, _)| last).filter(|last| !is_spaced && last.kind == Kind::Word);
        match (token.kind, backslash) {
            (Kind::Unclosed, _) => return error(token, "this is never closed"),
            // A glob or a URL without quotes. Formatting would add a space, and so hide it from the guard.
            (Kind::BlockComment, _) if touched.is_some() => return error(token, "expected a space before this"),
            (Kind::LineComment, _) if touched.is_some_and(|word| word.text.ends_with(':')) => {
                return error(token, "expected a space before this");
            }
            (Kind::Space | Kind::LineComment | Kind::BlockComment, _) => {}
            (Kind::Newline, Some(_)) => backslash = None,
            (_, Some(backslash)) => return error(backslash, "`\\` continues a node only at the end of a line"),
            (Kind::Backslash, None) => backslash = Some(token),
            (Kind::Newline, None) if kept.last().is_some_and(|(last, _)| last.kind == Kind::Slashdash) => {}
            _ => {
                kept.push((*token, std::mem::take(&mut is_spaced)));
                continue;
            }
        }
        is_spaced = true;
    }
    Ok(kept)
}

/// How much of the current node has been read.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Unnamed,
    Entries,
    AfterDisabledBlock,
    AfterBlock,
}

struct Parser<'t> {
    tokens: Peekable<vec::IntoIter<(Token<'t>, bool)>>,
    /// The token that was read last.
    last: Token<'t>,
    parts: Vec<Part<'t>>,
}

impl<'t> Parser<'t> {
    fn document(&mut self) -> Result<(), SyntaxError> {
        // Each open `{`, with the stage in which its node continues after the block.
        let mut blocks = Vec::new();
        let mut stage = Stage::Unnamed;
        while let Some(&(token, is_spaced)) = self.tokens.peek() {
            if token.kind == Kind::Semicolon && stage == Stage::Unnamed {
                return error(&token, "this `;` ends no node");
            }
            if matches!(token.kind, Kind::Newline | Kind::Semicolon | Kind::Close) {
                stage = Stage::Unnamed;
                if !self.take(Kind::Close) {
                    self.tokens.next();
                } else if let Some((_, outer)) = blocks.pop() {
                    self.parts.push(Part::Close);
                    stage = outer;
                } else {
                    return error(&token, "this `}` closes nothing");
                }
                continue;
            }
            let is_disabled = self.take(Kind::Slashdash);
            self.parts.extend(is_disabled.then_some(Part::Slashdash));
            stage = match stage {
                Stage::Unnamed => {
                    self.annotation()?;
                    let name = self.name()?;
                    self.parts.push(Part::Name(name));
                    Stage::Entries
                }
                _ if self.take(Kind::Open) => {
                    let outer = match (stage, is_disabled) {
                        (Stage::AfterBlock, false) => return error(&token, "a node has one block"),
                        (Stage::AfterBlock, true) | (_, false) => Stage::AfterBlock,
                        (_, true) => Stage::AfterDisabledBlock,
                    };
                    blocks.push((self.last, outer));
                    self.parts.push(Part::Open);
                    Stage::Unnamed
                }
                _ if token.kind == Kind::Equals => return error(&token, "this `=` does not follow a property's key"),
                Stage::Entries if is_spaced || is_disabled => self.entry().map(|()| stage)?,
                Stage::Entries => return error(&token, "expected a space before this"),
                _ => return error(&token, "a node ends with its block"),
            };
        }
        blocks.last().map_or(Ok(()), |(open, _)| error(open, "this `{` is never closed"))
    }

    fn entry(&mut self) -> Result<(), SyntaxError> {
        let is_annotated = self.annotation()?;
        let first = self.literal()?;
        let part = if first.as_text().is_some() && !is_annotated && self.take(Kind::Equals) {
            self.annotation()?;
            Part::Property(first, self.literal()?)
        } else {
            Part::Argument(first)
        };
        self.parts.push(part);
        Ok(())
    }

    /// Reads an optional `(type)`, and returns whether there was one.
    fn annotation(&mut self) -> Result<bool, SyntaxError> {
        if !self.take(Kind::TypeOpen) {
            return Ok(false);
        }
        let name = self.name()?;
        self.parts.push(Part::Annotation(name));
        if self.take(Kind::TypeClose) { Ok(true) } else { error(&self.last, "expected `)` after this") }
    }

    fn name(&mut self) -> Result<Literal<'t>, SyntaxError> {
        let name = self.literal()?;
        if name.as_text().is_some() { Ok(name) } else { error(&name.token, "a name is text") }
    }

    fn literal(&mut self) -> Result<Literal<'t>, SyntaxError> {
        let Some((token, _)) = self.tokens.next() else { return error(&self.last, "the file ends after this") };
        self.last = token;
        if !matches!(token.kind, Kind::Quoted | Kind::Word) {
            return error(&token, "expected a name or a value");
        }
        Literal::read(token).map_or_else(|| error(&token, "this is no string, number or keyword"), Ok)
    }

    fn take(&mut self, kind: Kind) -> bool {
        let Some((token, _)) = self.tokens.next_if(|(token, _)| token.kind == kind) else { return false };
        self.last = token;
        true
    }
}
