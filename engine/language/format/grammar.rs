//! A non-recursive KDL parser over tokens. It checks that a file is valid, and lists what formatting must keep.

use std::iter::Peekable;
use std::ops::Range;
use std::sync::LazyLock;
use std::vec;

use kdl::{KdlEntry, KdlValue};
use regex::Regex;

use crate::language::syntax::token::{Kind, MULTILINE_QUOTES, Token, is_forbidden, is_newline};

/// Matches numbers of any size. The `kdl` crate rejects those that it cannot represent.
const NUMBER: &str = r"^[+-]?(0x[[:xdigit:]][[:xdigit:]_]*|0o[0-7][0-7_]*|0b[01][01_]*|[0-9][0-9_]*(\.[0-9][0-9_]*)?([eE][+-]?[0-9][0-9_]*)?)$";

/// Everything in a file but its layout. It includes the parts that `/-` disables.
#[derive(Default, PartialEq)]
pub struct Content<'t> {
    parts: Vec<Part<'t>>,
    comments: Vec<&'t str>,
}

#[derive(PartialEq)]
enum Part<'t> {
    Written(&'t str),
    /// A string is compared by its value, because formatting re-indents a multi-line string.
    String(String),
    NodeEnd,
}

pub struct SyntaxError {
    pub range: Range<usize>,
    pub message: &'static str,
}

fn error<T>(token: &Token, message: &'static str) -> Result<T, SyntaxError> {
    Err(SyntaxError { range: token.range(), message })
}

pub fn parse<'t>(tokens: &[Token<'t>]) -> Result<Content<'t>, SyntaxError> {
    let comments = tokens.iter().filter(|token| token.kind.is_comment()).map(|token| token.text.trim_end()).collect();
    let tokens = significant(tokens)?.into_iter().peekable();
    let last = Token { kind: Kind::Newline, text: "", start: 0 };
    let mut parser = Parser { tokens, last, parts: Vec::new() };
    parser.document()?;
    Ok(Content { parts: parser.parts, comments })
}

/// The value of the KDL string `text`, or `None` if it is not a valid string.
pub fn string_value(text: &str) -> Option<String> {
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

/// The tokens without spaces, comments and line continuations, each with whether space precedes it.
fn significant<'t>(tokens: &[Token<'t>]) -> Result<Vec<(Token<'t>, bool)>, SyntaxError> {
    let mut kept = Vec::<(Token, bool)>::new();
    let mut is_spaced = false;
    let mut backslash = None;
    for token in tokens {
        if token.text.contains(is_forbidden) {
            return error(token, "this holds an invisible character");
        }
        match (token.kind, backslash) {
            (Kind::Unclosed, _) => return error(token, "this is never closed"),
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
                self.parts.extend((stage != Stage::Unnamed).then_some(Part::NodeEnd));
                stage = Stage::Unnamed;
                if !self.take(Kind::Close) {
                    self.tokens.next();
                } else if let Some((_, outer)) = blocks.pop() {
                    stage = outer;
                } else {
                    return error(&token, "this `}` closes nothing");
                }
                continue;
            }
            let is_disabled = self.take(Kind::Slashdash);
            stage = match stage {
                Stage::Unnamed => self.annotation().and_then(|_| self.name()).map(|()| Stage::Entries)?,
                _ if self.take(Kind::Open) => {
                    let outer = match (stage, is_disabled) {
                        (Stage::AfterBlock, false) => return error(&token, "a node has one block"),
                        (Stage::AfterBlock, true) | (_, false) => Stage::AfterBlock,
                        (_, true) => Stage::AfterDisabledBlock,
                    };
                    blocks.push((self.last, outer));
                    Stage::Unnamed
                }
                Stage::Entries if is_spaced || is_disabled => self.entry().map(|()| stage)?,
                Stage::Entries => return error(&token, "expected a space before this"),
                _ => return error(&token, "a node ends with its block"),
            };
        }
        self.parts.extend((stage != Stage::Unnamed).then_some(Part::NodeEnd));
        blocks.last().map_or(Ok(()), |(open, _)| error(open, "this `{` is never closed"))
    }

    fn entry(&mut self) -> Result<(), SyntaxError> {
        let is_annotated = self.annotation()?;
        let is_text = self.value()?;
        if is_text && !is_annotated && self.take(Kind::Equals) {
            self.annotation()?;
            self.value()?;
        }
        Ok(())
    }

    /// Reads an optional `(type)`, and returns whether there was one.
    fn annotation(&mut self) -> Result<bool, SyntaxError> {
        if !self.take(Kind::TypeOpen) {
            return Ok(false);
        }
        self.name()?;
        if self.take(Kind::TypeClose) { Ok(true) } else { error(&self.last, "expected `)` after this") }
    }

    fn name(&mut self) -> Result<(), SyntaxError> {
        if self.value()? { Ok(()) } else { error(&self.last, "a name is text") }
    }

    /// Reads a value, and returns whether it is text.
    fn value(&mut self) -> Result<bool, SyntaxError> {
        static IS_NUMBER: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(NUMBER).ok());
        let Some((token, _)) = self.tokens.next() else { return error(&self.last, "the file ends after this") };
        self.last = token;
        let (part, is_text) = match token.kind {
            Kind::Quoted => (string_value(token.text).map(Part::String), true),
            Kind::Word if IS_NUMBER.as_ref().is_some_and(|number| number.is_match(token.text)) => {
                (Some(Part::Written(token.text)), false)
            }
            Kind::Word => {
                (KdlEntry::parse(token.text).ok().map(|_| Part::Written(token.text)), !token.text.starts_with('#'))
            }
            _ => return error(&token, "expected a name or a value"),
        };
        let Some(part) = part else { return error(&token, "this is no string, number or keyword") };
        self.parts.push(part);
        Ok(is_text)
    }

    fn take(&mut self, kind: Kind) -> bool {
        let Some((token, _)) = self.tokens.next_if(|(token, _)| token.kind == kind) else { return false };
        self.last = token;
        self.parts.push(Part::Written(token.text));
        true
    }
}
