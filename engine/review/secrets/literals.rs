//! Finds the string literals in an expression, such as `[]byte("…")`, `Field(default="…")` or `["…", "…"]`.

use super::names::{has, words};

/// How many bytes of an expression are read. This keeps the work linear.
const MAX_BYTES: usize = 2048;
/// Words in the names of functions and types that only wrap or convert their argument.
const WRAPPERS: &str = "byte bytes bytearray string str cstring secret secure plain text buffer box some from new of to \
    std pydantic secrecy zeroizing";
const LISTS: &str = "vec list set tuple frozenset array";

/// Where a literal appears, ordered from least to most likely to be the secret itself.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// In any other call, or in an index. Such a literal is usually the name under which the value is looked up.
    Argument,
    Item,
    Wrapped,
}

/// The literals of the expression at the start of `text`, except for keys and those with a label such as `help=`.
pub fn find(text: &str) -> Vec<(&str, Place)> {
    let text = &text[..text.floor_char_boundary(MAX_BYTES)];
    let mut found = Vec::new();
    let mut open = Vec::<Place>::new();
    let mut at = 0;
    while let Some(next) = text[at..].chars().next() {
        let before = &text[..at];
        at += next.len_utf8();
        match next {
            '(' | '[' | '{' => open.push(place(before, next).min(open.last().copied().unwrap_or(Place::Wrapped))),
            ')' | ']' | '}' if open.pop().is_none() => break,
            '\n' | ',' | ';' | '"' | '\'' | '`' | '#' if open.is_empty() => break,
            ' ' if open.is_empty() && !["new", "await"].contains(&before) && !before.ends_with(']') => break,
            // The brackets hold statements, not a value.
            ';' => break,
            '"' | '\'' => {
                let Some(length) = text[at..].find([next, '\n']).filter(|end| text[at + end..].starts_with(next))
                else {
                    break;
                };
                let literal = &text[at..at + length];
                at += length + 1;
                let is_key = [":", "=>"].iter().any(|sign| text[at..].trim_start().starts_with(sign));
                let place = match (label(before), open.last_mut()) {
                    (Some(label), _) if has("default value", label) => Some(Place::Wrapped),
                    // A wrapper's later arguments are options, such as an encoding.
                    (None, Some(place @ Place::Wrapped)) => Some(std::mem::replace(place, Place::Argument)),
                    (None, Some(place)) => Some(*place),
                    _ => None,
                };
                found.extend(place.filter(|_| !is_key).map(|place| (literal, place)));
            }
            _ => {}
        }
    }
    found
}

fn place(before: &str, bracket: char) -> Place {
    let mut names = before.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"_!.:".contains(c));
    let path = names.next().unwrap_or_default();
    let callee = path.rsplit(['.', ':']).next().unwrap_or_default();
    // `flag.String("name")` and `get_secret("name")` look a value up.
    let is_wrapper = !callee.is_empty() && !path.starts_with('.') && words(path).all(|word| has(WRAPPERS, word));
    match bracket {
        '(' if is_wrapper || before.is_empty() => Place::Wrapped,
        '(' if callee == "listOf" || callee == "asList" || has(LISTS, callee) => Place::Item,
        '[' if callee.is_empty() && !before.ends_with([')', ']']) || callee == "vec!" => Place::Item,
        '{' if before.is_empty() || before.contains("[]") => Place::Item,
        _ => Place::Argument,
    }
}

/// The name in `name=` or `name: ` at the end of a text.
fn label(before: &str) -> Option<&str> {
    let before = before.trim_end_matches(['b', 'r', 'u']).trim_end();
    let name = before.strip_suffix("=>").or(before.strip_suffix(['=', ':']))?.trim_end_matches([' ', '"', '\'']);
    name.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()
}
