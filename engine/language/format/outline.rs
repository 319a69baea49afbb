//! KDL's grammar, without recursion. It says whether a file is valid, and what formatting has to keep of it.

use std::iter::Peekable;
use std::ops::Range;
use std::sync::LazyLock;
use std::vec;

use kdl::{KdlEntry, KdlValue};
use regex::Regex;

use crate::language::syntax::token::{Kind, Token};
use crate::language::syntax::{is_forbidden, is_newline};

/// Of any size, which the `kdl` crate cannot hold.
const NUMBER: &str = r"^[+-]?(0x[[:xdigit:]][[:xdigit:]_]*|0o[0-7][0-7_]*|0b[01][01_]*|[0-9][0-9_]*(\.[0-9][0-9_]*)?([eE][+-]?[0-9][0-9_]*)?)$";

const LONG: &str = "\"\"\"";

/// All that a file says, what `/-` disables included.
#[derive(Default, PartialEq)]
pub struct Outline<'t> {
    parts: Vec<Part<'t>>,
    comments: Vec<&'t str>,
}

#[derive(PartialEq)]
enum Part<'t> {
    Written(&'t str),
    /// By its value, since the lines of a long one move with its node.
    String(String),
    NodeEnd,
}

pub struct Slip {
    pub range: Range<usize>,
    pub message: &'static str,
}

fn slip<T>(token: &Token, message: &'static str) -> Result<T, Slip> {
    Err(Slip { range: token.range(), message })
}

pub fn outline<'t>(tokens: &[Token<'t>]) -> Result<Outline<'t>, Slip> {
    let comments = tokens.iter().filter(|token| token.kind.is_comment()).map(|token| token.text.trim_end()).collect();
    let tokens = significant(tokens)?.into_iter().peekable();
    let last = Token { kind: Kind::Newline, text: "", start: 0 };
    let mut parser = Parser { tokens, last, parts: Vec::new() };
    parser.document()?;
    Ok(Outline { parts: parser.parts, comments })
}

/// A string's value, if `text` is one.
pub fn string_value(text: &str) -> Option<String> {
    let text = match text.split_once('\n') {
        // KDL allows no blanks after the opening quotes, but workflows do, since nobody sees them there.
        Some((first, rest)) if first.trim_end().trim_start_matches('#') == LONG => {
            format!("{}\n{rest}", first.trim_end())
        }
        // The crate takes `#"""a"""#` for a short string.
        None if text.trim_start_matches('#').starts_with(LONG) && !text.contains(is_newline) => return None,
        _ => text.to_owned(),
    };
    match KdlEntry::parse(&text).ok()?.value() {
        KdlValue::String(value) => Some(value.clone()),
        _ => None,
    }
}

/// The tokens that the grammar is about, each with whether space stands before it.
fn significant<'t>(tokens: &[Token<'t>]) -> Result<Vec<(Token<'t>, bool)>, Slip> {
    let mut kept = Vec::<(Token, bool)>::new();
    let mut is_spaced = false;
    let mut backslash = None;
    for token in tokens {
        if token.text.contains(is_forbidden) {
            return slip(token, "this holds an invisible character");
        }
        match (token.kind, backslash) {
            (Kind::Unclosed, _) => return slip(token, "this is never closed"),
            (Kind::Space | Kind::LineComment | Kind::BlockComment, _) => {}
            (Kind::Newline, Some(_)) => backslash = None,
            (_, Some(backslash)) => return slip(backslash, "`\\` continues a node only at the end of a line"),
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

/// How far a node has come.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Unnamed,
    Entries,
    AfterDisabledBlock,
    AfterBlock,
}

struct Parser<'t> {
    tokens: Peekable<vec::IntoIter<(Token<'t>, bool)>>,
    last: Token<'t>,
    parts: Vec<Part<'t>>,
}

impl<'t> Parser<'t> {
    fn document(&mut self) -> Result<(), Slip> {
        // Each open block, with the stage that its node goes on in.
        let mut blocks = Vec::new();
        let mut stage = Stage::Unnamed;
        while let Some(&(token, is_spaced)) = self.tokens.peek() {
            if token.kind == Kind::Semicolon && stage == Stage::Unnamed {
                return slip(&token, "this `;` ends no node");
            }
            if matches!(token.kind, Kind::Newline | Kind::Semicolon | Kind::Close) {
                self.parts.extend((stage != Stage::Unnamed).then_some(Part::NodeEnd));
                stage = Stage::Unnamed;
                if !self.take(Kind::Close) {
                    self.tokens.next();
                } else if let Some((_, outer)) = blocks.pop() {
                    stage = outer;
                } else {
                    return slip(&token, "this `}` closes nothing");
                }
                continue;
            }
            let is_disabled = self.take(Kind::Slashdash);
            stage = match stage {
                Stage::Unnamed => self.annotation().and_then(|_| self.name()).map(|()| Stage::Entries)?,
                _ if self.take(Kind::Open) => {
                    let outer = match (stage, is_disabled) {
                        (Stage::AfterBlock, false) => return slip(&token, "a node has one block"),
                        (Stage::AfterBlock, true) | (_, false) => Stage::AfterBlock,
                        (_, true) => Stage::AfterDisabledBlock,
                    };
                    blocks.push((self.last, outer));
                    Stage::Unnamed
                }
                Stage::Entries if is_spaced || is_disabled => self.entry().map(|()| stage)?,
                Stage::Entries => return slip(&token, "expected a space before this"),
                _ => return slip(&token, "a node ends with its block"),
            };
        }
        self.parts.extend((stage != Stage::Unnamed).then_some(Part::NodeEnd));
        blocks.last().map_or(Ok(()), |(open, _)| slip(open, "this `{` is never closed"))
    }

    fn entry(&mut self) -> Result<(), Slip> {
        let is_annotated = self.annotation()?;
        let is_text = self.value()?;
        if is_text && !is_annotated && self.take(Kind::Equals) {
            self.annotation()?;
            self.value()?;
        }
        Ok(())
    }

    /// `(type)`, and whether there was one.
    fn annotation(&mut self) -> Result<bool, Slip> {
        if !self.take(Kind::TypeOpen) {
            return Ok(false);
        }
        self.name()?;
        if self.take(Kind::TypeClose) { Ok(true) } else { slip(&self.last, "expected `)` after this") }
    }

    fn name(&mut self) -> Result<(), Slip> {
        if self.value()? { Ok(()) } else { slip(&self.last, "a name is text") }
    }

    /// Whether the value is text.
    fn value(&mut self) -> Result<bool, Slip> {
        static IS_NUMBER: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(NUMBER).ok());
        let Some((token, _)) = self.tokens.next() else { return slip(&self.last, "the file ends after this") };
        self.last = token;
        let (part, is_text) = match token.kind {
            Kind::Quoted => (string_value(token.text).map(Part::String), true),
            Kind::Word if IS_NUMBER.as_ref().is_some_and(|number| number.is_match(token.text)) => {
                (Some(Part::Written(token.text)), false)
            }
            Kind::Word => {
                (KdlEntry::parse(token.text).ok().map(|_| Part::Written(token.text)), !token.text.starts_with('#'))
            }
            _ => return slip(&token, "expected a name or a value"),
        };
        let Some(part) = part else { return slip(&token, "this is no string, number or keyword") };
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
