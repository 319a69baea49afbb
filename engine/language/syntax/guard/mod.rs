//! The guard: a pass over the tokens that runs before the grammar.
//!
//! The grammar stops at its first error and says little about it. The guard finds the common errors, explains each
//! one and carries on. It also limits the depth of blocks, and blanks out comments and whatever `/-` disables.

mod strings;
mod words;

use std::ops::Range;
use std::sync::Arc;

use self::words::{Position, Resume};
use super::token::{Kind, Token, is_forbidden};
use super::{Diagnostics, Source};

const MAX_DEPTH: usize = 64;
const MAX_ERRORS: usize = 20;

/// The text for the grammar. Comments and everything that `/-` disables are replaced by spaces, so offsets are kept.
pub fn sanitize(source: &Arc<Source>) -> Result<String, Diagnostics> {
    let mut guard = Guard {
        source,
        at: 0,
        output: source.text.to_string(),
        blocks: Vec::new(),
        previous: Previous::NodeEnd,
        disabled: None,
        diagnostics: Diagnostics::default(),
    };
    while guard.diagnostics.len() < MAX_ERRORS
        && let Some(token) = Token::at(&source.text, guard.at)
    {
        guard.at = token.end();
        guard.token(&token);
    }
    guard.end_node(guard.at..guard.at);
    if guard.diagnostics.is_empty()
        && let Some(&open) = guard.blocks.last()
    {
        guard.error(open..open + 1, "this `{` is never closed", "add a `}` after the block's last node");
    }
    guard.diagnostics.or_ok(guard.output)
}

struct Guard<'a> {
    source: &'a Arc<Source>,
    /// Where the next token starts.
    at: usize,
    output: String,
    /// Where each open block starts.
    blocks: Vec<usize>,
    previous: Previous,
    /// The outermost `/-` whose end has not been reached.
    disabled: Option<Disabled>,
    diagnostics: Diagnostics,
}

/// A node, an entry or a block after `/-`.
struct Disabled {
    start: usize,
    /// How many blocks are open around it.
    depth: usize,
    is_node: bool,
}

/// The last token that was neither space nor a comment.
#[derive(Clone, Copy, PartialEq)]
enum Previous {
    NodeEnd,
    Slashdash,
    Equals,
    Value,
    BlockEnd,
}

impl Guard<'_> {
    fn token(&mut self, token: &Token) {
        let start = token.start;
        match token.kind {
            Kind::Space => {}
            Kind::LineComment | Kind::BlockComment => self.blank(token.range()),
            Kind::Unclosed if token.text.starts_with("/*") => {
                self.error(start..start + 2, "this comment is never closed", "end it with `*/`; a glob goes in quotes");
            }
            Kind::Backslash => self.continuation(start),
            Kind::Newline if self.previous == Previous::Slashdash => {}
            Kind::Newline | Kind::Semicolon | Kind::Close if self.previous == Previous::Equals => {
                self.error(start - 1..start, "this property has no value", "a property is written `key=value`");
                self.at = start;
                self.previous = Previous::Value;
            }
            Kind::Newline | Kind::Semicolon => self.end_node(token.range()),
            Kind::Close => self.close(start),
            Kind::Equals if self.previous == Previous::Value => self.previous = Previous::Equals,
            _ => self.node_part(token),
        }
    }

    /// A token that starts a node's name, an entry or a block.
    fn node_part(&mut self, token: &Token) {
        let start = token.start;
        if token.kind != Kind::Equals && matches!(self.previous, Previous::Value | Previous::BlockEnd) {
            self.end_disabled(start, false);
        }
        let first = token.text.chars().next().unwrap_or_default();
        let (message, hint) = match token.kind {
            Kind::Slashdash => return self.slashdash(start),
            Kind::Open if !self.source.text[self.at..].starts_with('{') => return self.open(start),
            Kind::Open => ("a hole stands outside quotes", "write \"{{ … }}\""),
            _ if self.previous == Previous::BlockEnd => {
                ("a node ends with its block", "start a new line after the `}`, or put a `;` there")
            }
            Kind::Equals => ("this `=` has no name before it", "a property is written `key=value`"),
            Kind::TypeOpen | Kind::TypeClose => ("unexpected parenthesis", "put an expression in quotes"),
            Kind::Quoted | Kind::Unclosed => return self.string(token),
            _ if matches!(first, '[' | ']') => {
                ("KDL has no lists", "write a type as \"[T]\", a value as \"{{ [a, b] }}\"")
            }
            _ if first == '/' => ("unexpected `/`", "put text that holds a `/` in quotes"),
            _ if token.text.starts_with("##") => words::UNEXPECTED_HASH,
            _ if is_forbidden(first) => (&*strings::invisible(first), "remove it"),
            _ => return self.word(token),
        };
        self.reject_line(start..start + first.len_utf8(), message, hint);
    }

    fn slashdash(&mut self, start: usize) {
        if matches!(self.previous, Previous::Equals | Previous::Slashdash) {
            let hint = "it stands before a whole node, entry or block";
            return self.reject_line(start..self.at, "unexpected `/-`", hint);
        }
        let is_node = self.previous == Previous::NodeEnd;
        self.disabled.get_or_insert(Disabled { start, depth: self.blocks.len(), is_node });
        self.previous = Previous::Slashdash;
    }

    /// Blanks out what `/-` disables if it ends at `end`. `is_node` says whether a node ends there, or a part of one.
    fn end_disabled(&mut self, end: usize, is_node: bool) {
        let depth = self.blocks.len();
        match self.disabled.take_if(|it| it.depth >= depth && it.is_node == is_node) {
            Some(Disabled { start, .. }) if self.previous == Previous::Slashdash => {
                self.error(start..start + 2, "a `/-` here disables nothing", "remove it");
            }
            Some(Disabled { start, .. }) => self.blank(start..end),
            None => {}
        }
    }

    fn end_node(&mut self, terminator: Range<usize>) {
        self.end_disabled(terminator.start, false);
        self.end_disabled(terminator.end, true);
        self.previous = Previous::NodeEnd;
    }

    fn open(&mut self, open: usize) {
        if self.previous == Previous::NodeEnd {
            self.error(open..open + 1, "this block belongs to no node", "put the `{` at the end of its node's line");
        }
        if self.blocks.len() >= MAX_DEPTH {
            let message = format!("blocks are nested deeper than the limit of {MAX_DEPTH}");
            self.error(open..open + 1, &message, "move the inner steps into a formation");
            self.at = self.source.text.len();
        }
        self.blocks.push(open);
        self.previous = Previous::NodeEnd;
    }

    fn close(&mut self, close: usize) {
        self.end_node(close..close);
        if self.blocks.pop().is_none() {
            self.error(close..close + 1, "this `}` closes nothing", "remove it, or add the missing `{`");
        }
        self.previous = Previous::BlockEnd;
    }

    /// Passes over the blanks, the comments and the line break after the `\` at `start`.
    fn continuation(&mut self, start: usize) {
        while let Some(token) = Token::at(&self.source.text, self.at) {
            match token.kind {
                Kind::Space | Kind::Newline => {}
                Kind::LineComment | Kind::BlockComment => self.blank(token.range()),
                Kind::Unclosed if token.text.starts_with("/*") => return,
                _ => {
                    self.error(start..start + 1, "unexpected `\\`", "it continues a node only at the end of a line");
                    return self.skip_line(self.at);
                }
            }
            self.at = token.end();
            if token.kind == Kind::Newline {
                return;
            }
        }
    }

    fn word(&mut self, token: &Token) {
        let position = match self.previous {
            Previous::NodeEnd if self.blocks.is_empty() => Position::TopLevelName,
            Previous::NodeEnd => Position::NestedName,
            _ => Position::Entry,
        };
        self.previous = Previous::Value;
        match words::check(token, &self.source.span(token.range()), position, &mut self.diagnostics) {
            Resume::At(offset) => self.at = offset,
            Resume::NextLine => self.skip_line(token.start),
        }
    }

    fn string(&mut self, token: &Token) {
        self.previous = Previous::Value;
        if !strings::check(token, self.source, &mut self.diagnostics, MAX_ERRORS) {
            self.at = self.source.text.len();
            return;
        }
        let is_separator = |next: char| next.is_whitespace() || "\\/;{}=".contains(next);
        if let Some(next) = self.source.text[self.at..].chars().next().filter(|next| !is_separator(*next)) {
            let hint = match next {
                ',' => "values are separated by spaces",
                _ => "inside a string write `\\\"` for a quote; an expression can use 'single' ones",
            };
            self.reject_line(self.at - 1..self.at, "the string ends here, but its text goes on", hint);
        }
    }

    /// Reports an error, and skips the rest of its line, which would only cause more of them.
    fn reject_line(&mut self, range: Range<usize>, message: &str, hint: &str) {
        self.error(range.clone(), message, hint);
        self.at = range.end;
        self.skip_line(range.start);
    }

    /// Skips the line of the rejected token at `start`. Its braces still count, so that those of other lines match.
    fn skip_line(&mut self, start: usize) {
        let end = self.line_end();
        let skipped = &self.source.text[start..end];
        let depth = (self.blocks.len() + skipped.matches('{').count()).saturating_sub(skipped.matches('}').count());
        self.blocks.resize(depth.min(MAX_DEPTH), start);
        self.at = end;
        self.previous = Previous::Value;
    }

    fn line_end(&self) -> usize {
        self.source.text[self.at..].find('\n').map_or(self.source.text.len(), |length| self.at + length)
    }

    fn blank(&mut self, range: Range<usize>) {
        self.output.replace_range(range.clone(), &" ".repeat(range.len()));
    }

    fn error(&mut self, range: Range<usize>, message: &str, hint: &str) {
        self.diagnostics.error(&self.source.span(range), message).hint(hint);
    }
}
