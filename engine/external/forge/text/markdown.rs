//! Parses Markdown as the forges do, and writes code blocks.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser};

use crate::review::markdown::fence;

/// A code block whose fence is longer than any run of backticks in `code`.
pub fn code_block(info: &str, code: &str) -> String {
    let fence = fence(code, 3);
    let end = if code.is_empty() || code.ends_with('\n') { "" } else { "\n" };
    format!("{fence}{info}\n{code}{end}{fence}")
}

pub fn parse(text: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES).into_offset_iter()
}

/// Whether offset `at` is preceded on its line by at most three spaces and nothing else.
pub fn starts_line(text: &str, at: usize) -> bool {
    let before = text.as_bytes()[..at].iter().rev().take(4).find(|&&byte| byte != b' ');
    before.map_or(at < 4, |&byte| byte == b'\n')
}
