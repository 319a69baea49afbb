//! Reads the kinds of value that several settings share.

use url::Url;

use crate::language::syntax::{Entry, Name, Reader};

/// Parses a URL whose scheme is `http` or `https`.
pub fn http_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// Reads a whole number from 1 to `u32::MAX`.
pub(super) fn positive<T: TryFrom<i128>>(reader: &mut Reader, entry: &Entry) -> Option<T> {
    let number = reader.expect(entry, "a whole number", |value| value.as_integer())?;
    let number = (1..=i128::from(u32::MAX)).contains(&number).then(|| number.try_into().ok()).flatten();
    if number.is_none() {
        let message = format!("`{}` is out of range", entry.span.text());
        reader.diagnostics.error(&entry.span, message).hint(format!("write a number from 1 to {}", u32::MAX));
    }
    number
}

/// Looks `word` up among `choices`. `what` says what they are, for the error.
pub(super) fn one_of<T: Copy>(reader: &mut Reader, word: &Name, what: &str, choices: &[(&str, T)]) -> Option<T> {
    let chosen = choices.iter().find(|(name, _)| *name == word.text);
    if chosen.is_none() {
        let message = format!("there is no {what} `{}`", word.text);
        reader.diagnostics.error(&word.span, message).suggest(&word.text, choices.iter().map(|(name, _)| name));
    }
    chosen.map(|(_, value)| *value)
}

/// Reads a property that names an environment variable. `secret` says what the variable holds, for the hint.
pub(super) fn variable(reader: &mut Reader, key: &'static str, secret: &str) -> Option<Name> {
    let name = reader.text(key)?;
    if name.text.is_empty() || !name.text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        let hint = format!("name the variable that holds the {secret}");
        reader.diagnostics.error(&name.span, "this is not the name of a variable").hint(hint);
    }
    Some(name)
}
