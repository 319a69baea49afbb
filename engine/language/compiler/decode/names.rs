//! Reads and validates the names that nodes declare.

use std::collections::HashMap;

use crate::language::expr::value;
use crate::language::syntax::{Diagnostics, Name, Reader};

pub const NAME_RULE: &str = "a name starts with a letter, and goes on with ASCII letters, digits, `-` and `_`";
/// Keywords of the expression language.
const RESERVED: [&str; 13] =
    ["and", "or", "not", "if", "else", "in", "is", "none", "None", "true", "True", "false", "False"];

/// Reads the next argument as the name of a declaration.
pub fn declared_name(reader: &mut Reader) -> Option<Name> {
    reader.name("a name").map(|name| valid_name(name, reader.diagnostics))
}

/// Validates a name that expressions will use.
pub fn value_name(name: Name, diagnostics: &mut Diagnostics) -> Name {
    if RESERVED.contains(&name.text.as_str()) {
        diagnostics.error(&name.span, format!("`{}` is a word of expressions", name.text)).hint("choose another name");
    }
    valid_name(name, diagnostics)
}

pub fn valid_name(name: Name, diagnostics: &mut Diagnostics) -> Name {
    if !is_valid_name(&name.text) {
        diagnostics.error(&name.span, format!("`{}` is not a valid name", name.text)).hint(NAME_RULE);
    }
    name
}

pub fn is_valid_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text.chars().all(|next| next.is_ascii_alphanumeric() || next == '_' || next == '-')
}

/// Reports each duplicate among `names`. `what` says what they name, such as "field".
pub fn require_distinct<'a>(names: impl IntoIterator<Item = &'a Name>, what: &str, diagnostics: &mut Diagnostics) {
    let mut seen = HashMap::new();
    for name in names {
        if let Some(first) = seen.insert(value::identifier(&name.text), &name.span) {
            let message = format!("{what} `{}` is declared twice", name.text);
            diagnostics.error(&name.span, message).hint(format!("rename or remove one; the other is at {first}"));
        }
    }
}

/// The name of the current item: `as=`, or else `item`.
pub fn item_name(reader: &mut Reader) -> Name {
    match reader.text("as") {
        Some(name) => value_name(name, reader.diagnostics),
        None => Name { text: "item".into(), span: reader.node.name.span.clone() },
    }
}
