//! A flat scan ahead of the `kdl` parser.
//!
//! That parser overflows its stack on deep nesting, long block comments and runs of stray tokens, and takes
//! exponential time on nested `/-` blocks. This scan refuses or blanks out all four. It also knows more about the
//! usual slips than "Expected identifier string".

mod habits;
mod string;

use std::ops::Range;
use std::sync::Arc;

use super::{Diagnostics, Source, token};

const MAX_DEPTH: usize = 64;
const MOST_ERRORS: usize = 20;
const KEYWORDS: [&str; 6] = ["true", "false", "null", "inf", "-inf", "nan"];

/// The source's text with comments and all that `/-` disables turned to spaces, so that offsets hold.
pub fn screen(source: &Arc<Source>) -> Result<String, Diagnostics> {
    let mut screen = Screen {
        source,
        at: 0,
        output: source.text.as_bytes().to_vec(),
        blocks: Vec::new(),
        previous: Token::NodeEnd,
        disabled: None,
        diagnostics: Diagnostics::default(),
    };
    while screen.diagnostics.len() < MOST_ERRORS && screen.advance() {}
    screen.end_node(screen.at..screen.at);
    if screen.diagnostics.is_empty()
        && let Some(&open) = screen.blocks.last()
    {
        screen.error(open..open + 1, "this `{` is never closed", "add a `}` after the block's last node");
    }
    screen.diagnostics.or_ok(String::from_utf8_lossy(&screen.output).into_owned())
}

struct Screen<'a> {
    source: &'a Arc<Source>,
    at: usize,
    output: Vec<u8>,
    /// Where each open block starts.
    blocks: Vec<usize>,
    previous: Token,
    /// The outermost.
    disabled: Option<Disabled>,
    diagnostics: Diagnostics,
}

/// A node, an entry or a block after `/-`. The parser never sees one, since it refuses some that are valid: a node that
/// ends with `;`, or an entry with no space before its `/-`.
struct Disabled {
    start: usize,
    /// How many blocks are open around it.
    depth: usize,
    is_node: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    NodeEnd,
    Slashdash,
    Equals,
    Value,
    BlockEnd,
}

impl Screen<'_> {
    /// Passes one token. False at the end of the text.
    fn advance(&mut self) -> bool {
        let source = self.source;
        let start = self.at;
        let rest = &source.text[self.at..];
        let Some(first) = rest.chars().next() else { return false };
        self.at += first.len_utf8();
        let is_space = first.is_whitespace() || ["\\", "//", "/*"].iter().any(|space| rest.starts_with(space));
        if !is_space && first != '=' && matches!(self.previous, Token::Value | Token::BlockEnd) {
            self.end_disabled(start, false);
        }
        match first {
            _ if is_newline(first) && self.previous == Token::Slashdash => {}
            _ if self.previous == Token::Equals && (is_newline(first) || ";}".contains(first)) => {
                self.error(start - 1..start, "this property has no value", "a property is written `key=value`");
                (self.at, self.previous) = (start, Token::Value);
            }
            _ if is_newline(first) || first == ';' => self.end_node(start..self.at),
            _ if first.is_whitespace() => {}
            '/' if rest.starts_with("//") => self.line_comment(start),
            '/' if rest.starts_with("/*") => self.block_comment(start),
            '/' if rest.starts_with("/-") => self.slashdash(start),
            '\\' => self.continuation(start),
            '{' if rest.starts_with("{{") => {
                self.refuse_line(start, "a hole stands outside quotes", "write \"{{ … }}\"")
            }
            '{' => self.open(start),
            '}' => self.close(start),
            _ if self.previous == Token::BlockEnd => {
                self.refuse_line(
                    start,
                    "a node ends with its block",
                    "start a new line after the `}`, or put a `;` there",
                );
            }
            '=' if self.previous == Token::Value => self.previous = Token::Equals,
            '=' => self.refuse_line(start, "this `=` has no name before it", "a property is written `key=value`"),
            '(' | ')' => self.refuse_line(start, "unexpected parenthesis", "put an expression in quotes"),
            '[' | ']' => {
                self.refuse_line(start, "KDL has no lists", "write a type as \"[T]\", a value as \"{{ [a, b] }}\"")
            }
            '/' => self.refuse_line(start, "unexpected `/`", "put text that holds a `/` in quotes"),
            _ if is_forbidden(first) => self.refuse_line(start, &forbidden(first), "remove it"),
            '"' | '#' if rest.trim_start_matches('#').starts_with('"') => self.string(start),
            _ => self.word(start),
        }
        true
    }

    fn slashdash(&mut self, start: usize) {
        self.at += 1;
        if matches!(self.previous, Token::Equals | Token::Slashdash) {
            return self.refuse_line(start, "unexpected `/-`", "it stands before a whole node, entry or block");
        }
        self.disabled.get_or_insert(Disabled {
            start,
            depth: self.blocks.len(),
            is_node: self.previous == Token::NodeEnd,
        });
        self.previous = Token::Slashdash;
    }

    /// Blanks up to `end`, if that is where a disabled node ends, or else a disabled part of one.
    fn end_disabled(&mut self, end: usize, is_node: bool) {
        let depth = self.blocks.len();
        match self.disabled.take_if(|it| it.depth >= depth && it.is_node == is_node) {
            Some(Disabled { start, .. }) if self.previous == Token::Slashdash => {
                self.error(start..start + 2, "a `/-` here disables nothing", "remove it");
            }
            Some(Disabled { start, .. }) => self.blank(start..end),
            None => {}
        }
    }

    fn end_node(&mut self, terminator: Range<usize>) {
        self.end_disabled(terminator.start, false);
        self.end_disabled(terminator.end, true);
        self.previous = Token::NodeEnd;
    }

    fn open(&mut self, open: usize) {
        if self.previous == Token::NodeEnd {
            self.error(open..open + 1, "this block belongs to no node", "put the `{` at the end of its node's line");
        }
        if self.blocks.len() >= MAX_DEPTH {
            let message = format!("blocks are nested deeper than the limit of {MAX_DEPTH}");
            self.error(open..open + 1, &message, "move the inner steps into a formation");
            self.at = self.source.text.len();
        }
        self.blocks.push(open);
        self.previous = Token::NodeEnd;
    }

    fn close(&mut self, close: usize) {
        self.end_node(close..close);
        if self.blocks.pop().is_none() {
            self.error(close..close + 1, "this `}` closes nothing", "remove it, or add the missing `{`");
        }
        self.previous = Token::BlockEnd;
    }

    fn line_comment(&mut self, start: usize) {
        self.at = self.line_end();
        self.blank(start..self.at);
    }

    fn block_comment(&mut self, start: usize) {
        let length = token::block_comment(&self.source.text[start..]);
        if length.is_none() {
            self.error(start..start + 2, "this comment is never closed", "end it with `*/`; a glob goes in quotes");
        }
        self.at = length.map_or(self.source.text.len(), |length| start + length);
        self.blank(start..self.at);
    }

    fn continuation(&mut self, start: usize) {
        let end = self.line_end();
        let after = self.source.text[self.at..end].trim_start();
        if after.is_empty() || after.starts_with("//") {
            self.blank(self.at..end);
            self.at = (end + 1).min(self.source.text.len());
        } else if !after.starts_with("/*") {
            self.refuse_line(start, "unexpected `\\`", "it continues a node only at the end of a line");
        }
    }

    fn word(&mut self, start: usize) {
        let source = self.source;
        let is_end = |next: char| next.is_whitespace() || is_forbidden(next) || "\\/(){};[]\"#=".contains(next);
        self.at = source.text[self.at..].find(is_end).map_or(source.text.len(), |length| self.at + length);
        let word = &source.text[start..self.at];
        let after = &source.text[self.at..];
        let is_node_name = self.previous == Token::NodeEnd;
        self.previous = Token::Value;
        let unsigned = word.trim_start_matches(['+', '-']);
        let is_number = || {
            unsigned.replace('_', "").parse::<f64>().is_ok()
                || ["0x", "0o", "0b"].iter().any(|radix| unsigned.starts_with(radix))
        };
        if KEYWORDS.contains(&word) {
            self.bare_keyword(start, !is_node_name && !after.trim_start_matches(' ').starts_with('='));
        } else if word == "#" && after.starts_with([' ', '\t', '\n']) {
            self.hash_comment(start, is_node_name);
        } else if word.strip_prefix('#').is_some_and(|keyword| !KEYWORDS.contains(&keyword)) {
            self.refuse_line(
                start,
                "unexpected `#`",
                "a comment starts with `//`; the keywords are #true, #false and #null",
            );
        } else if word == "r" && after.starts_with(['#', '"']) {
            self.old_raw_string(start);
        } else if word.starts_with('\'') {
            self.refuse_line(start, "KDL has no single-quoted strings", "use double quotes");
        } else if word.starts_with(['“', '„', '‘']) {
            self.refuse_line(start, "these are typographic quotes", "use straight ones: \"…\"");
        } else if is_node_name
            && (word.ends_with(':') || self.blocks.is_empty() && word.trim_start_matches('-').is_empty())
        {
            self.yaml(start);
        } else if unsigned.starts_with(|next: char| next.is_ascii_digit()) && !is_number() {
            self.error(start..self.at, &format!("`{word}` is not a number"), &format!("put it in quotes: \"{word}\""));
        }
    }

    /// Reports the token, and skips the rest of its line, which would only repeat the complaint.
    fn refuse_line(&mut self, start: usize, message: &str, hint: &str) {
        self.error(start..self.at, message, hint);
        let skipped = &self.source.text[self.at..self.line_end()];
        // Its braces still count, so that those of other lines find their match.
        let opened = skipped.matches('{').count();
        let closed = skipped.matches('}').count();
        let opened = opened + usize::from(self.source.text[start..].starts_with('{'));
        self.blocks.resize((self.blocks.len() + opened).saturating_sub(closed).min(MAX_DEPTH), start);
        (self.at, self.previous) = (self.at + skipped.len(), Token::Value);
    }

    fn line_end(&self) -> usize {
        self.source.text[self.at..].find('\n').map_or(self.source.text.len(), |length| self.at + length)
    }

    fn blank(&mut self, range: Range<usize>) {
        self.output[range].fill(b' ');
    }

    fn error(&mut self, range: Range<usize>, message: &str, hint: &str) {
        self.diagnostics.error(&self.source.span(range), message).hint(hint);
    }
}

pub fn is_newline(character: char) -> bool {
    matches!(character, '\n' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Controls, and marks that change the direction of text.
pub fn is_forbidden(character: char) -> bool {
    character.is_ascii_control() && !character.is_whitespace()
        || matches!(character, '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

fn forbidden(character: char) -> String {
    format!("the invisible character U+{:04X} cannot stand here", u32::from(character))
}
