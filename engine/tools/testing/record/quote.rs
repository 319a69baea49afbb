//! Quotes any text as a readable KDL string that parses back to the same text.

use crate::review::text::is_active;

const INDENT: &str = "        ";

pub fn quoted(text: &str) -> String {
    // A multi-line string cannot hold control characters, and loses the spaces of an otherwise empty line.
    let is_blank = |line: &str| !line.is_empty() && line.trim().is_empty();
    let is_long = text.contains('\n') && !text.trim().is_empty() && !text.split('\n').any(is_blank);
    if !is_long || text.contains(|character| needs_escape(character) && !"\n\t".contains(character)) {
        return escaped(text);
    }
    let after_quotes = text.split('"').skip(1).map(|rest| rest.len() - rest.trim_start_matches('#').len());
    let hashes = "#".repeat(after_quotes.max().unwrap_or(0) + 1);
    let lines = text.split('\n').map(|line| if line.is_empty() { "\n".into() } else { format!("{INDENT}{line}\n") });
    format!("{hashes}\"\"\"\n{}{INDENT}\"\"\"{hashes}", lines.collect::<String>())
}

fn needs_escape(character: char) -> bool {
    character.is_control()
        || is_active(character)
        || (character.is_whitespace() && character != ' ')
        || matches!(character, '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

fn escaped(text: &str) -> String {
    let characters = text.chars().map(|character| match character {
        '"' | '\\' | '\n' | '\r' | '\t' => character.escape_default().to_string(),
        _ if needs_escape(character) => character.escape_unicode().to_string(),
        _ => character.into(),
    });
    format!("\"{}\"", characters.collect::<String>())
}
