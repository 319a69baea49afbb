//! From the bytes of files and file names to text, the same way everywhere.

use std::borrow::Cow;
use std::fmt::Write;

/// As far as git looks for a NUL.
const SNIFFED: usize = 8000;

/// A file's text, or `None` if it is binary. Content decides, so that no attribute can hide source from a review.
pub fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let text = decode_any(bytes.get(..SNIFFED).unwrap_or(bytes));
    (!text.contains('\0') || has_only_stray_nuls(&text))
        .then(|| if bytes.len() <= SNIFFED { text } else { decode_any(bytes) })
}

/// Compilers and shells pass over a NUL in a comment, so a few of them among lines of text do not make a file binary.
fn has_only_stray_nuls(text: &str) -> bool {
    let is_odd = |c: char| c.is_control() && !matches!(c, '\0' | '\t' | '\n' | '\r' | '\x0c' | '\x1b');
    let are_few = text.matches('\0').count() <= 1 + text.len() / 100;
    are_few && text.lines().nth(1).is_some() && !text.starts_with('\0') && !text.contains(is_odd)
}

/// UTF-8, or UTF-16 with a byte order mark, which is left out. Stray bytes read as Latin-1, so that they stay distinct.
pub fn decode_any(bytes: &[u8]) -> Cow<'_, str> {
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes).into(),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes).into(),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => utf8(rest, |text, byte| text.push(byte.into())),
    }
}

/// A file's name. A byte that is not UTF-8 is spelt `\xe9`.
pub fn path(bytes: &[u8]) -> String {
    let escape = |text: &mut String, byte| {
        let _ = write!(text, "\\x{byte:02x}");
    };
    utf8(bytes, escape).into_owned()
}

/// With one space in place of each run of whitespace, and none at its ends.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The start of `text`, with `…` where it has more than `most` bytes. It never ends within a secret.
pub fn clip(text: &str, most: usize) -> Cow<'_, str> {
    if text.len() <= most {
        text.into()
    } else {
        format!("{}…", &text[..super::Secrets::cut_before(text, most)]).into()
    }
}

fn utf8(bytes: &[u8], stray: impl Fn(&mut String, u8)) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        chunk.invalid().iter().for_each(|&byte| stray(&mut text, byte));
    }
    text.into()
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let units = bytes.as_chunks().0.iter().copied().map(unit);
    char::decode_utf16(units).map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

/// Whether it changes how the text around it is shown: a control character, or a bidirectional override.
pub fn is_active(character: char) -> bool {
    character.is_control() && !matches!(character, '\n' | '\t')
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
