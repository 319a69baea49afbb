//! Small operations on text that is shown to people and models.

use std::borrow::Cow;

use super::Secrets;

/// Trims the text, and replaces each run of whitespace with one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Cuts `text` to at most `max` bytes and adds `…`, if it is longer. The cut is never inside a secret.
pub fn clip(text: &str, max: usize) -> Cow<'_, str> {
    if text.len() <= max { text.into() } else { format!("{}…", &text[..Secrets::cut_before(text, max)]).into() }
}

/// A count with its noun, as in `1 file` and `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Whether the character changes how the text around it is shown: a control character, or a bidirectional override.
pub fn is_active(character: char) -> bool {
    character.is_control() && !matches!(character, '\n' | '\t')
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
