//! Decodes the bytes of files and file names to text, and tells text from binary content.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

/// How many bytes decide whether a file is binary, as in git.
const SNIFFED_BYTES: usize = 8000;

/// UTF-8, or UTF-16 with a byte order mark. The mark is dropped, and invalid bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// A file's text, or `None` if it is binary.
pub fn decode_unless_binary(bytes: &[u8]) -> Option<Cow<'_, str>> {
    (!is_binary(bytes)).then(|| decode(bytes))
}

/// Only the content decides, so that no git attribute can hide source from a review. Compilers and shells skip a NUL in
/// a comment, so a few NULs among lines of text do not make a file binary.
pub fn is_binary(bytes: &[u8]) -> bool {
    let text = decode(bytes.get(..SNIFFED_BYTES).unwrap_or(bytes));
    let is_odd = |c: char| c.is_control() && !matches!(c, '\0' | '\t' | '\n' | '\r' | '\x0c' | '\x1b');
    match text.matches('\0').count() {
        0 => false,
        nuls if nuls > 1 + text.len() / 100 => true,
        _ => text.lines().nth(1).is_none() || text.starts_with('\0') || text.contains(is_odd),
    }
}

pub fn is_utf16(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8)
}

/// Splits a file into its byte order mark, which may be empty, and the rest.
pub fn split_bom(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_at(Encoding::for_bom(bytes).map_or(0, |(_, length)| length))
}

/// A file's name as text. A byte that is not UTF-8 is spelt `\xe9`, so that two files never get the same name.
pub fn path(bytes: &[u8]) -> String {
    let mut name = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        name.push_str(chunk.valid());
        name.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    name
}
