//! Strings. After a mistake in one, the parser would go on to read its text as nodes.

use std::ops::Range;

use super::{MOST_ERRORS, Screen, Token, forbidden, is_forbidden, is_newline};
use crate::language::syntax::token;

impl Screen<'_> {
    pub(super) fn string(&mut self, start: usize) {
        let source = self.source;
        let rest = &source.text[start..];
        let (hashes, quotes) = token::opening(rest);
        let closing = format!("{quotes}{hashes}");
        self.previous = Token::Value;
        let mut body = &rest[closing.len()..];
        while !body.starts_with(&closing) {
            let mut characters = body.chars();
            body = match characters.next() {
                Some('\\') if hashes.is_empty() => match characters.next() {
                    Some(next) if next.is_whitespace() => characters.as_str().trim_start(),
                    Some('n' | 'r' | 't' | '\\' | '"' | 'b' | 'f' | 's') => characters.as_str(),
                    Some('u') if starts_with_code_point(characters.as_str()) => characters.as_str(),
                    _ => {
                        let at = source.text.len() - body.len();
                        self.error(at..at + 2, "unknown escape", "write `\\\\` for a backslash, or use #\"raw text\"#");
                        characters.as_str()
                    }
                },
                Some(next) if is_forbidden(next) || next != '\n' && is_newline(next) && quotes.len() == 1 => {
                    let at = source.text.len() - body.len();
                    let code = u32::from(next);
                    self.error(at..at + 1, &forbidden(next), &format!("remove it, or write `\\u{{{code:x}}}`"));
                    characters.as_str()
                }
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
        let end = source.text.len() - body.len();
        self.at = end + closing.len();
        if quotes.len() == 3 {
            // KDL allows no blanks after the opening quotes, but nobody sees them there. They move in front.
            let opened = start + closing.len();
            let blanks = source.text[opened..end].bytes().take_while(|byte| b" \t".contains(byte)).count();
            self.output[start..opened + blanks].rotate_right(blanks);
            self.layout(opened, opened + blanks..end, hashes.is_empty());
        }
        let is_separator = |next: char| next.is_whitespace() || "\\/;{}=".contains(next);
        if let Some(next) = source.text[self.at..].chars().next().filter(|next| !is_separator(*next)) {
            let hint = match next {
                ',' => "values are separated by spaces",
                _ => "inside a string write `\\\"` for a quote; an expression can use 'single' ones",
            };
            self.refuse_line(self.at - 1, "the string ends here, but its text goes on", hint);
        }
    }

    /// The rules for the `body` of a string of several lines, whose opening quotes end at `opened`.
    fn layout(&mut self, opened: usize, body: Range<usize>, has_escapes: bool) {
        let source = self.source;
        let text = &source.text[body.clone()];
        let (lines, indent) = text.rsplit_once('\n').unwrap_or_default();
        if !text.starts_with('\n') || !indent.trim().is_empty() {
            let at = if text.starts_with('\n') { body.end } else { opened - 3 };
            let hint = "end the line after the opening quotes, and give the closing ones a line of their own";
            return self.error(at..at + 3, "text shares a line with `\"\"\"`", hint);
        }
        let mut at = body.start;
        let mut is_continued = false;
        for line in lines.split('\n') {
            if !is_continued && !line.trim().is_empty() && !line.starts_with(indent) {
                let hint = "start every line with the same spaces or tabs as the closing quotes";
                return self.error(at..at + line.len(), "this line is indented less than the closing `\"\"\"`", hint);
            }
            is_continued = has_escapes && line.trim_end().ends_with('\\') || is_continued && line.trim().is_empty();
            at += line.len() + 1;
        }
    }
}

/// `{1F600}`, as it follows `\u`.
fn starts_with_code_point(text: &str) -> bool {
    let Some(rest) = text.strip_prefix('{') else { return false };
    let (digits, after) = rest.split_at(rest.find(|next: char| !next.is_ascii_hexdigit()).unwrap_or(rest.len()));
    after.starts_with('}')
        && digits.len() <= 6
        && u32::from_str_radix(digits, 16).ok().and_then(char::from_u32).is_some()
}
