//! A flat scan ahead of the `kdl` parser.
//!
//! That parser overflows its stack on deep nesting, long block comments and runs of stray tokens, and takes
//! exponential time on nested `/-` blocks. This scan refuses or blanks out all four. It also knows more about the
//! usual slips than "Expected identifier string".

use std::ops::Range;
use std::sync::Arc;

use super::{Diagnostics, Source};

const MAX_DEPTH: usize = 64;
const MOST_ERRORS: usize = 20;
const KEYWORDS: [&str; 6] = ["true", "false", "null", "inf", "-inf", "nan"];

/// The source's text with block comments and the insides of `/-` blocks turned to spaces, so that offsets hold.
pub fn screen(source: &Arc<Source>) -> Result<String, Diagnostics> {
    let mut screen = Screen {
        source,
        at: 0,
        output: source.text.as_bytes().to_vec(),
        blocks: Vec::new(),
        previous: Token::NodeEnd,
        node_is_disabled: false,
        diagnostics: Diagnostics::default(),
    };
    while screen.diagnostics.len() < MOST_ERRORS && screen.advance() {}
    if screen.diagnostics.is_empty()
        && let Some(&Block { open, .. }) = screen.blocks.last()
    {
        screen.error(open..open + 1, "this `{` is never closed", "add a `}` after the block's last node");
    }
    screen.diagnostics.or_ok(String::from_utf8_lossy(&screen.output).into_owned())
}

struct Screen<'a> {
    source: &'a Arc<Source>,
    at: usize,
    output: Vec<u8>,
    blocks: Vec<Block>,
    previous: Token,
    node_is_disabled: bool,
    diagnostics: Diagnostics,
}

struct Block {
    open: usize,
    is_disabled: bool,
    is_inside_disabled: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    NodeEnd,
    Slashdash,
    Equals,
    Value,
}

impl Screen<'_> {
    /// Passes one token. False at the end of the text.
    fn advance(&mut self) -> bool {
        let source = self.source;
        let (start, rest) = (self.at, &source.text[self.at..]);
        let Some(first) = rest.chars().next() else { return false };
        self.at += first.len_utf8();
        match first {
            '\n' if self.previous == Token::Slashdash => {}
            '\n' | ';' => self.end_node(),
            _ if first.is_whitespace() => {}
            '/' if rest.starts_with("//") => self.at = self.line_end(),
            '/' if rest.starts_with("/*") => self.block_comment(start),
            '/' if rest.starts_with("/-") => {
                self.at += 1;
                self.node_is_disabled |= self.previous == Token::NodeEnd;
                self.previous = Token::Slashdash;
            }
            '\\' => self.continuation(start),
            '{' => self.open(start),
            '}' => self.close(start),
            '=' if self.previous == Token::Value => self.previous = Token::Equals,
            '=' => self.refuse_line(start, "this `=` has no name before it", "a property is written `key=value`"),
            '(' | ')' => self.refuse_line(start, "unexpected parenthesis", "put an expression in quotes"),
            '[' | ']' => {
                self.refuse_line(start, "KDL has no lists", "write a type as \"[T]\", a value as \"{{ [a, b] }}\"")
            }
            '/' => self.refuse_line(start, "unexpected `/`", "put text that holds a `/` in quotes"),
            '"' | '#' if rest.trim_start_matches('#').starts_with('"') => self.string(start),
            _ => self.word(start),
        }
        true
    }

    fn end_node(&mut self) {
        self.previous = Token::NodeEnd;
        self.node_is_disabled = false;
    }

    fn open(&mut self, open: usize) {
        if self.blocks.len() >= MAX_DEPTH {
            let message = format!("blocks are nested deeper than the limit of {MAX_DEPTH}");
            self.error(open..open + 1, &message, "move the inner steps into a formation");
            self.at = self.source.text.len();
        }
        let is_inside_disabled = self.blocks.last().is_some_and(|outer| outer.is_disabled || outer.is_inside_disabled);
        let is_disabled = self.node_is_disabled || self.previous == Token::Slashdash;
        self.blocks.push(Block { open, is_disabled, is_inside_disabled });
        self.end_node();
    }

    fn close(&mut self, close: usize) {
        match self.blocks.pop() {
            Some(block) if block.is_disabled && !block.is_inside_disabled => self.blank(block.open + 1..close),
            Some(_) => {}
            None => self.error(close..close + 1, "this `}` closes nothing", "remove it, or add the missing `{`"),
        }
        self.previous = Token::Value;
    }

    fn block_comment(&mut self, start: usize) {
        let text = self.source.text.as_bytes();
        let (mut at, mut depth) = (start + 2, 1);
        while depth > 0 && at < text.len() {
            (at, depth) = match &text[at..] {
                [b'/', b'*', ..] => (at + 2, depth + 1),
                [b'*', b'/', ..] => (at + 2, depth - 1),
                _ => (at + 1, depth),
            };
        }
        if depth > 0 {
            self.error(start..start + 2, "this comment is never closed", "end it with `*/`; a glob goes in quotes");
        }
        self.at = at;
        self.blank(start..at);
    }

    fn continuation(&mut self, start: usize) {
        let end = self.line_end();
        let after = self.source.text[self.at..end].trim_start();
        if after.is_empty() || after.starts_with("//") {
            self.at = (end + 1).min(self.source.text.len());
        } else if !after.starts_with("/*") {
            self.refuse_line(start, "unexpected `\\`", "it continues a node only at the end of a line");
        }
    }

    fn string(&mut self, start: usize) {
        let source = self.source;
        let rest = &source.text[start..];
        let hashes = &rest[..rest.len() - rest.trim_start_matches('#').len()];
        let quotes = if rest[hashes.len()..].starts_with("\"\"\"") { "\"\"\"" } else { "\"" };
        let closing = format!("{quotes}{hashes}");
        self.previous = Token::Value;
        let mut body = &rest[closing.len()..];
        while !body.starts_with(&closing) {
            let mut characters = body.chars();
            body = match characters.next() {
                Some('\\') if hashes.is_empty() => match characters.next() {
                    Some(next) if next.is_whitespace() => characters.as_str().trim_start(),
                    Some('n' | 'r' | 't' | '\\' | '"' | 'b' | 'f' | 's' | 'u') => characters.as_str(),
                    _ => {
                        let at = source.text.len() - body.len();
                        self.error(at..at + 2, "unknown escape", "write `\\\\` for a backslash, or use #\"raw text\"#");
                        characters.as_str()
                    }
                },
                Some(next) if next != '\n' || quotes.len() == 3 => characters.as_str(),
                _ => {
                    let hint = format!("end it with `{closing}`; text of several lines goes between `\"\"\"` lines");
                    self.error(start..start + closing.len(), "this string is never closed", &hint);
                    self.at = source.text.len();
                    return;
                }
            };
            if self.diagnostics.len() >= MOST_ERRORS {
                return;
            }
        }
        self.at = source.text.len() - body.len() + closing.len();
    }

    fn word(&mut self, start: usize) {
        let source = self.source;
        let is_end = |next: char| next.is_whitespace() || "\\/(){};[]\"#=".contains(next);
        self.at = source.text[self.at..].find(is_end).map_or(source.text.len(), |length| self.at + length);
        let (word, after) = (&source.text[start..self.at], &source.text[self.at..]);
        let is_node_name = self.previous == Token::NodeEnd;
        self.previous = Token::Value;
        let unsigned = word.trim_start_matches(['+', '-']);
        let is_number = || {
            unsigned.replace('_', "").parse::<f64>().is_ok()
                || ["0x", "0o", "0b"].iter().any(|radix| unsigned.starts_with(radix))
        };
        if KEYWORDS.contains(&word) {
            self.error(start..self.at, &format!("`{word}` is KDL 1 syntax"), &format!("write `#{word}`"));
        } else if word.strip_prefix('#').is_some_and(|keyword| !KEYWORDS.contains(&keyword)) {
            self.refuse_line(
                start,
                "unexpected `#`",
                "a comment starts with `//`; the keywords are #true, #false and #null",
            );
        } else if word == "r" && after.starts_with(['#', '"']) {
            self.error(start..self.at, "`r\"…\"` is KDL 1 syntax", "write a raw string as #\"…\"#");
        } else if word.starts_with('\'') {
            self.refuse_line(start, "KDL has no single-quoted strings", "use double quotes");
        } else if is_node_name
            && (word.ends_with(':') || self.blocks.is_empty() && word.trim_start_matches('-').is_empty())
        {
            self.refuse_line(start, "this looks like YAML", "a node is written `name argument key=value { children }`");
        } else if unsigned.starts_with(|next: char| next.is_ascii_digit()) && !is_number() {
            self.error(start..self.at, &format!("`{word}` is not a number"), &format!("put it in quotes: \"{word}\""));
        }
    }

    /// Reports the token, and skips the rest of its line, which would only repeat the complaint.
    fn refuse_line(&mut self, start: usize, message: &str, hint: &str) {
        self.error(start..self.at, message, hint);
        let skipped = &self.source.text[self.at..self.line_end()];
        let opens_block = skipped.trim_end().ends_with('{');
        self.at += if opens_block { skipped.trim_end().len() - 1 } else { skipped.len() };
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
