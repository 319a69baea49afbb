//! Arranges tokens in indented lines. The author's line breaks are kept.

use std::borrow::Cow;
use std::collections::HashSet;

use super::columns::{Cell, Line};
use crate::language::syntax::grammar::string_value;
use crate::language::syntax::token::{Kind, Token};

const INDENT: usize = 4;
/// Deeper blocks are not indented further. Otherwise the output could grow quadratically.
const MAX_DEPTH: usize = 64;

/// `tokens` must come from a valid file.
pub fn lines<'t>(tokens: &[Token<'t>]) -> Vec<Line<'t>> {
    let mut layout = Layout { multiline: multiline_braces(tokens), ..Layout::default() };
    let mut space = "";
    for (index, token) in tokens.iter().enumerate() {
        match token.kind {
            Kind::Space => {}
            Kind::Newline => layout.end_line(),
            Kind::Semicolon if is_redundant(&tokens[index + 1..]) => {}
            _ => layout.add(token, space),
        }
        space = if token.kind == Kind::Space { token.text } else { "" };
    }
    layout.break_line();
    layout.lines
}

/// Whether a `;` in front of the tokens `after` ends a node that would end anyway.
fn is_redundant(after: &[Token]) -> bool {
    let next = after.iter().find(|token| token.kind != Kind::Space && !token.kind.is_comment());
    next.is_none_or(|next| matches!(next.kind, Kind::Newline | Kind::Close))
}

/// The offsets of the braces of blocks that span lines. Line breaks in strings, in comments and after `\` do not count.
fn multiline_braces(tokens: &[Token]) -> HashSet<usize> {
    let mut multiline = HashSet::new();
    let mut open = Vec::new();
    let mut breaks = 0;
    let mut is_escaped = false;
    for token in tokens {
        match token.kind {
            Kind::Backslash => is_escaped = true,
            Kind::Newline => breaks += usize::from(!std::mem::take(&mut is_escaped)),
            Kind::Open => open.push((token.start, breaks)),
            Kind::Close if let Some((start, _)) = open.pop().filter(|(_, before)| *before < breaks) => {
                multiline.extend([start, token.start]);
            }
            _ => {}
        }
    }
    multiline
}

#[derive(Default)]
struct Layout<'t> {
    multiline: HashSet<usize>,
    lines: Vec<Line<'t>>,
    line: Line<'t>,
    /// The indentation that the line was written with.
    old_indent: &'t str,
    /// The last token of the line.
    previous: Option<Kind>,
    depth: usize,
    /// The line above ends with `\`.
    is_continued: bool,
    has_backslash: bool,
    /// Ignoring comments, the line ends with `{`.
    opens_block: bool,
    is_blank_allowed: bool,
    is_blank_due: bool,
}

impl<'t> Layout<'t> {
    fn add(&mut self, token: &Token<'t>, space: &'t str) {
        let kind = token.kind;
        let is_multiline = self.multiline.contains(&token.start);
        let is_moved =
            self.previous.is_some() && (self.opens_block && !kind.is_comment() || is_multiline && kind == Kind::Close);
        if is_moved {
            self.break_line();
        }
        self.depth -= usize::from(is_multiline && kind == Kind::Close);
        if self.previous.is_none() {
            if std::mem::take(&mut self.is_blank_due) && kind != Kind::Close {
                self.lines.push(Line::default());
            }
            self.line.indent =
                INDENT * (self.depth.min(MAX_DEPTH) + usize::from(self.is_continued && kind != Kind::Close));
            self.old_indent = if is_moved { self.old_indent } else { space };
        }
        let text = match kind {
            Kind::LineComment => token.text.trim_end().into(),
            Kind::Quoted => self.moved_string(token),
            _ => token.text.into(),
        };
        let gap = match self.previous {
            Some(previous) if is_spaced(previous, kind) => space.bytes().filter(|byte| *byte == b' ').count().max(1),
            _ => 0,
        };
        self.line.cells.push(Cell { gap, text });
        self.previous = Some(kind);
        self.has_backslash |= kind == Kind::Backslash;
        if is_multiline && kind == Kind::Open {
            self.depth += 1;
            self.opens_block = true;
        }
    }

    /// Re-indents a multi-line string by as much as its first line moves, provided that this keeps its value. Tabs in
    /// the indentation of its closing quotes, which every line repeats, become spaces.
    fn moved_string(&self, token: &Token<'t>) -> Cow<'t, str> {
        let written = token.text;
        let Some((first, rest)) = written.split_once('\n').filter(|_| token.is_multiline()) else {
            return written.into();
        };
        let last = rest.rsplit('\n').next().unwrap_or_default();
        let margin = &last[..last.len() - last.trim_start().len()];
        let old_indent = if margin.contains('\t') { margin } else { self.old_indent };
        let beyond_node = old_indent.strip_prefix(self.old_indent).unwrap_or(margin);
        let indent = " ".repeat(self.line.indent) + &beyond_node.replace('\t', &" ".repeat(INDENT));
        let moved = |line: &str| match line.strip_prefix(old_indent) {
            Some(text) if !text.trim().is_empty() => format!("\n{indent}{text}"),
            _ => format!("\n{line}"),
        };
        let moved = first.to_owned() + &rest.split('\n').map(moved).collect::<String>();
        if moved != written && string_value(&moved) == string_value(written) { moved.into() } else { written.into() }
    }

    fn end_line(&mut self) {
        // An empty line after a `\` ends the node, so it must be kept.
        if self.previous.is_some() || self.is_continued {
            self.is_blank_allowed = self.previous.is_some() && !self.opens_block;
            self.is_continued = std::mem::take(&mut self.has_backslash);
            self.lines.push(std::mem::take(&mut self.line));
            self.previous = None;
            self.opens_block = false;
        } else {
            self.is_blank_due = self.is_blank_allowed;
        }
    }

    fn break_line(&mut self) {
        if self.previous.is_some() {
            self.end_line();
        }
    }
}

fn is_spaced(left: Kind, right: Kind) -> bool {
    match (left, right) {
        (_, Kind::Semicolon) | (Kind::Open, Kind::Close) => false,
        _ if left.is_comment() || right.is_comment() || right == Kind::Backslash => true,
        (Kind::Equals | Kind::TypeOpen | Kind::TypeClose | Kind::Slashdash, _) => false,
        (_, right) => !matches!(right, Kind::Equals | Kind::TypeClose),
    }
}
