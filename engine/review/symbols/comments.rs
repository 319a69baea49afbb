//! Blanks out the comments and strings of source code.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::util::pattern::{self, Pattern};

const LONG_STRING: &str = r#"(?s:""".*?"""|'''.*?''')"#;
const DOUBLE: &str = r#""(?:\\.|[^"\\\n])*""#;
const SINGLE: &str = r"'(?:\\.|[^'\\\n])*'";
/// In Rust a lone `'` starts a lifetime.
const CHARACTER: &str = r"'(?:\\.[^'\n]*|[^'\\\n])'";
const BACKTICKS: &str = r"`[^`]*`";
const HASH: &str = r"(?m:(?:^|[\t ;)])#.*)";
const SLASHES: &str = r"//.*|(?s:/\*.*?\*/|<!--.*?-->)";
const DASHES: &str = r"(?s:--\[\[.*?\]\]|/\*.*?\*/|\{-.*?-\})|--.*";

fn syntax(comments: &[&str], strings: &[&str]) -> Regex {
    pattern::compile(&format!("(?<string>{LONG_STRING}|{})|{}", strings.join("|"), comments.join("|")))
}

fn syntax_of(language: &str) -> &'static Regex {
    static HASHED: LazyLock<Regex> = LazyLock::new(|| syntax(&[HASH], &[DOUBLE, SINGLE]));
    static DASHED: LazyLock<Regex> = LazyLock::new(|| syntax(&[DASHES], &[DOUBLE, SINGLE]));
    static RUST: LazyLock<Regex> = LazyLock::new(|| syntax(&[SLASHES], &[DOUBLE, CHARACTER]));
    static MIXED: LazyLock<Regex> = LazyLock::new(|| syntax(&[SLASHES, HASH], &[DOUBLE, SINGLE]));
    static SLASHED: LazyLock<Regex> = LazyLock::new(|| syntax(&[SLASHES], &[DOUBLE, SINGLE, BACKTICKS]));
    match language {
        "cmake" | "dockerfile" | "elixir" | "graphql" | "julia" | "make" | "nix" | "perl" | "powershell" | "python"
        | "r" | "ruby" | "shell" => &HASHED,
        "haskell" | "lua" | "sql" => &DASHED,
        "rust" => &RUST,
        "php" | "terraform" => &MIXED,
        _ => &SLASHED,
    }
}

/// Replaces comments and the prose in strings with spaces, so that every line and offset stays in place.
pub fn only_code(text: &str, language: &str) -> String {
    let blank = |found: &Captures| match found.name("string") {
        Some(string) if is_path(string.as_str()) => string.as_str().to_owned(),
        Some(string) => only_interpolations(string.as_str(), &text[..string.start()]),
        None => spaces(&found[0]),
    };
    syntax_of(language).replace_all(text, blank).into_owned()
}

/// Whether the string is a path, as in an import or the target of a mock.
fn is_path(string: &str) -> bool {
    string.contains(['/', '.']) && !string.contains(char::is_whitespace) && !string.contains("://")
}

fn only_interpolations(string: &str, before: &str) -> String {
    static MARKED: Pattern = Pattern::new(r"[$#]\{[^{}\n]*\}|[$\\]\([^\n]*\)");
    static BARE: Pattern = Pattern::new(r"\{[^{}\n]*\}");
    let pattern = if before.ends_with(['f', 'F', '$']) { &BARE } else { &MARKED };
    let mut kept = spaces(string);
    pattern.find_iter(string).for_each(|code| kept.replace_range(code.range(), code.as_str()));
    kept
}

fn spaces(text: &str) -> String {
    text.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect()
}
