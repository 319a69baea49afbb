//! Checks the escapes, the characters and the indentation of strings.

use std::ops::Range;
use std::sync::Arc;

use crate::language::syntax::token::{self, Kind, Piece, Token, is_forbidden, is_newline};
use crate::language::syntax::{Diagnostics, Source};

/// Reports the errors in a string. Returns false if the guard must stop: the string is never closed, or there are
/// `max_errors` errors.
pub fn check(string: &Token, source: &Arc<Source>, diagnostics: &mut Diagnostics, max_errors: usize) -> bool {
    let closing = string.closing();
    let is_closed = string.kind == Kind::Quoted;
    let is_raw = string.is_raw();
    let is_multiline = string.is_multiline();
    let inside = string.start + closing.len()..string.end() - if is_closed { closing.len() } else { 0 };
    let mut rest = &source.text[inside.clone()];
    while let Some((piece, length)) = token::first_piece(rest, is_raw) {
        let at = inside.end - rest.len();
        rest = &rest[length..];
        match piece {
            Piece::InvalidEscape => diagnostics
                .error(&source.span(at..at + 2), "unknown escape")
                .hint("write `\\\\` for a backslash, or use #\"raw text\"#"),
            Piece::Character(character) if is_forbidden(character) || is_newline(character) && !is_multiline => {
                let hint = format!("remove it, or write `\\u{{{:x}}}`", u32::from(character));
                diagnostics.error(&source.span(at..at + 1), invisible(character)).hint(hint);
            }
            _ => continue,
        }
        if diagnostics.len() >= max_errors {
            return false;
        }
    }
    if !is_closed {
        diagnostics
            .error(&source.span(string.start..inside.start), "this string is never closed")
            .hint(format!("end it with `{closing}`; text of several lines goes between `\"\"\"` lines"));
    } else if is_multiline {
        check_lines(inside, is_raw, source, diagnostics);
    }
    is_closed
}

pub fn invisible(character: char) -> String {
    format!("the invisible character U+{:04X} cannot stand here", u32::from(character))
}

/// Checks the layout of a multi-line string, whose text between the quotes is at `inside`.
fn check_lines(inside: Range<usize>, is_raw: bool, source: &Arc<Source>, diagnostics: &mut Diagnostics) {
    // KDL allows no blanks after the opening quotes, but workflows do, because nobody can see them.
    let text = source.text[inside.clone()].trim_start_matches([' ', '\t']);
    let mut at = inside.end - text.len();
    let (lines, indent) = text.rsplit_once('\n').unwrap_or_default();
    if !text.starts_with('\n') || !indent.trim().is_empty() {
        let quotes = if text.starts_with('\n') { inside.end } else { inside.start - 3 };
        return diagnostics
            .error(&source.span(quotes..quotes + 3), "text shares a line with `\"\"\"`")
            .hint("end the line after the opening quotes, and give the closing ones a line of their own");
    }
    let mut is_continued = false;
    for line in lines.split('\n') {
        let is_blank = line.trim().is_empty();
        if !is_continued && !is_blank && !line.starts_with(indent) {
            return diagnostics
                .error(&source.span(at..at + line.len()), "this line is indented less than the closing `\"\"\"`")
                .hint("start every line with the same spaces or tabs as the closing quotes");
        }
        is_continued = !is_raw && line.trim_end().ends_with('\\') || is_continued && is_blank;
        at += line.len() + 1;
    }
}
