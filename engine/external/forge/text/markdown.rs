//! Parses Markdown as the forges do, and writes code blocks and code spans.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser};

/// A code block whose fence is longer than any run of backticks in `code`.
pub fn code_block(info: &str, code: &str) -> String {
    let fence = "`".repeat(longest_backticks(code).max(2) + 1);
    let end = if code.is_empty() || code.ends_with('\n') { "" } else { "\n" };
    format!("{fence}{info}\n{code}{end}{fence}")
}

pub fn code_span(code: &str) -> String {
    let ticks = "`".repeat(longest_backticks(code) + 1);
    let pad = if code.contains('`') { " " } else { "" };
    format!("{ticks}{pad}{}{pad}{ticks}", code.replace('\n', " "))
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

pub fn parse(text: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES).into_offset_iter()
}

/// Whether offset `at` is preceded on its line by at most three spaces and nothing else.
pub fn starts_line(text: &str, at: usize) -> bool {
    let before = text.as_bytes()[..at].iter().rev().take(4).find(|&&byte| byte != b' ');
    before.map_or(at < 4, |&byte| byte == b'\n')
}
