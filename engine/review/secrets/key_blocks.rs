//! Finds the Base64 lines of private keys.
//!
//! Only the Base64 is redacted, never everything between the two markers, because code could hide from review there. A
//! hunk may begin in the middle of a key, so a full-width line counts even without a marker.

use std::ops::Range;

use super::tokens::groups;
use crate::util::pattern::BytePattern;

static BASE64: BytePattern = BytePattern::ascii(r"(?:\\[nr])* ((?:[A-Za-z0-9+/]|\\/){32,}={0,2})");

/// A key's short last line, just before the closing marker.
static LAST_LINE: BytePattern = BytePattern::ascii(
    r"(?:\\[nr])* ([A-Za-z0-9/][A-Za-z0-9+/]{1,31}={0,2})
    (?:[^A-Za-z]|\\[nr]){0,40}? -----END\x20[A-Z\x20]*PRIVATE\x20KEY",
);

static HEADER: BytePattern = BytePattern::ascii(r"PRIVATE\x20KEY(?:\x20BLOCK)?-----");

/// The line widths of PEM, OpenSSH and MIME.
const LINE_WIDTHS: [usize; 3] = [64, 70, 76];
/// Room for `Proc-Type` and `DEK-Info` between the marker and the key.
const HEADER_WINDOW: usize = 160;
/// Room for a line end, quotes, indentation and a diff's line numbers.
const LINE_WINDOW: usize = 64;

pub fn find(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut spans: Vec<Range<usize>> = Vec::new();
    for span in groups(&BASE64, bytes) {
        let run = &bytes[span.clone()];
        let follows_key = spans.last().is_some_and(|last| is_line_break(&bytes[last.end..span.start]));
        let follows_header = || HEADER.is_match(&bytes[span.start.saturating_sub(HEADER_WINDOW)..span.start]);
        if follows_key || (is_mixed(run) && (is_full_line(bytes, &span) || follows_header())) {
            spans.push(span);
        }
    }
    if memchr::memmem::find(bytes, b"-----END").is_some() {
        let last_lines = groups(&LAST_LINE, bytes);
        let mut last_lines: Vec<_> = last_lines.filter(|span| is_last_line(bytes, span, &spans)).collect();
        spans.append(&mut last_lines);
    }
    spans
}

fn is_mixed(run: &[u8]) -> bool {
    [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_digit].iter().all(|class| run.iter().any(class))
}

fn is_full_line(text: &[u8], span: &Range<usize>) -> bool {
    let is_text = |byte: &&u8| **byte != b'\n';
    let before = text[..span.start].iter().rev().take(LINE_WINDOW).take_while(is_text).count();
    let after = text[span.end..].iter().take(LINE_WINDOW).take_while(is_text).count();
    // In a patch, the `+` of an added line looks like one more Base64 digit.
    let marked = text[span.start] == b'+' && LINE_WIDTHS.contains(&(span.len() - 1));
    (marked || LINE_WIDTHS.contains(&span.len()))
        && has_no_words(&text[span.start - before..span.start])
        && has_no_words(&text[span.end..span.end + after])
}

fn is_last_line(text: &[u8], span: &Range<usize>, keys: &[Range<usize>]) -> bool {
    let run = &text[span.clone()];
    let earlier = keys[..keys.partition_point(|key| key.end <= span.start)].last();
    let follows_key = earlier.is_some_and(|key| is_line_break(&text[key.end..span.start]));
    run.iter().any(u8::is_ascii_alphabetic) && (follows_key || is_mixed(run))
}

fn is_line_break(gap: &[u8]) -> bool {
    gap.len() <= LINE_WINDOW && has_no_words(gap)
}

/// Whether the only letters are those of escapes such as `\n`.
fn has_no_words(text: &[u8]) -> bool {
    let mut pairs = b" ".iter().chain(text).zip(text);
    pairs.all(|(before, byte)| !byte.is_ascii_alphabetic() || *before == b'\\')
}
