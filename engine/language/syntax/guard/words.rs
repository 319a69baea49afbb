//! Checks unquoted words. KDL 1 and YAML syntax gets a hint, and a fix where only one thing can be meant.

use crate::language::syntax::grammar::Literal;
use crate::language::syntax::token::{KEYWORDS, Token};
use crate::language::syntax::{DiagnosticKind, Diagnostics, Fix, Span};

/// A message and its hint.
pub const UNEXPECTED_HASH: (&str, &str) =
    ("unexpected `#`", "a comment starts with `//`; the keywords are #true, #false and #null");

/// Where a word stands in its node.
#[derive(Clone, Copy, PartialEq)]
pub enum Position {
    TopLevelName,
    NestedName,
    Entry,
}

/// Where the guard continues after a word.
pub enum Resume {
    At(usize),
    NextLine,
}

pub fn check(token: &Token, span: &Span, position: Position, diagnostics: &mut Diagnostics) -> Resume {
    let word = token.text;
    let after = &span.source.text[span.range.end..];
    let is_name = position != Position::Entry;
    if KEYWORDS.contains(&word) {
        let is_value = !is_name && !after.trim_start_matches(' ').starts_with('=');
        kdl_1_keyword(span, is_value, diagnostics);
    } else if word == "r" && after.starts_with(['#', '"']) {
        return kdl_1_raw_string(span, diagnostics);
    } else if word == "#" && after.starts_with([' ', '\t', '\n']) {
        return yaml_comment(span, is_name, diagnostics);
    } else if let Some((message, hint)) = wrong_start(word) {
        diagnostics.error(span, message).hint(hint);
        return Resume::NextLine;
    } else if is_name && word.ends_with(':') || position == Position::TopLevelName && word.bytes().all(|it| it == b'-')
    {
        let hint = "a node is written `name argument key=value { children }`";
        diagnostics.error(span, "this looks like YAML").of_kind(DiagnosticKind::Yaml).hint(hint);
        return Resume::NextLine;
    } else if after.starts_with("/*") || word.ends_with(':') && after.starts_with("//") {
        // KDL would read `tests/**/*.py` as `tests`, a comment and `*.py`.
        let hint = "put a glob or a URL in quotes, or a space before a comment";
        diagnostics.error(span, "a comment starts in the middle of this value").hint(hint);
        return Resume::NextLine;
    } else if starts_as_number(word) && Literal::read(*token).is_none() {
        diagnostics.error(span, format!("`{word}` is not a number")).hint(format!("put it in quotes: \"{word}\""));
    }
    Resume::At(span.range.end)
}

/// The message and hint for a word whose first character is wrong.
fn wrong_start(word: &str) -> Option<(&'static str, &'static str)> {
    match word.chars().next()? {
        '#' if !KEYWORDS.contains(&&word[1..]) => Some(UNEXPECTED_HASH),
        '\'' => Some(("KDL has no single-quoted strings", "use double quotes")),
        '“' | '„' | '‘' => Some(("these are typographic quotes", "use straight ones: \"…\"")),
        _ => None,
    }
}

fn starts_as_number(word: &str) -> bool {
    word.trim_start_matches(['+', '-', '.']).starts_with(|first: char| first.is_ascii_digit())
}

fn kdl_1_keyword(span: &Span, is_value: bool, diagnostics: &mut Diagnostics) {
    let word = span.text();
    let hint = format!("write `#{word}`");
    let diagnostic = diagnostics.error(span, format!("`{word}` is KDL 1 syntax")).of_kind(DiagnosticKind::Kdl1);
    // KDL 1 had no `inf` or `nan`, so those words may have been meant as text.
    if is_value && matches!(word, "true" | "false" | "null") {
        diagnostic.fix = Some(Fix::replacing(span.clone(), format!("#{word}"), &hint));
    }
    diagnostic.hint(hint);
}

/// `r"…"` or `r#"…"#`, whose `r` is at `span`.
fn kdl_1_raw_string(span: &Span, diagnostics: &mut Diagnostics) -> Resume {
    let hint = "write a raw string as #\"…\"#";
    let diagnostic = diagnostics.error(span, "`r\"…\"` is KDL 1 syntax").of_kind(DiagnosticKind::Kdl1);
    diagnostic.hint(hint);
    let line = &span.source.text[span.range.end..span.line().end];
    let (hashes, quoted) = line.split_at(line.len() - line.trim_start_matches('#').len());
    match quoted.strip_prefix('"').and_then(|rest| rest.split_once(&format!("\"{hashes}"))) {
        Some((inside, after)) if !inside.starts_with('"') => {
            let end = span.range.end + line.len() - after.len();
            let hashes = if hashes.is_empty() { "#" } else { hashes };
            let whole = span.source.span(span.range.start..end);
            diagnostic.fix = Some(Fix::replacing(whole, format!("{hashes}\"{inside}\"{hashes}"), hint));
            Resume::At(end)
        }
        _ => Resume::At(span.range.end),
    }
}

/// `# text`. After a value the `#` may be a typo, and `//` would hide the rest of the line, so that gets no fix.
fn yaml_comment(span: &Span, starts_node: bool, diagnostics: &mut Diagnostics) -> Resume {
    let (message, hint) = UNEXPECTED_HASH;
    let diagnostic = diagnostics.error(span, message).of_kind(DiagnosticKind::Yaml);
    diagnostic.hint(hint);
    diagnostic.fix = starts_node.then(|| Fix::replacing(span.clone(), "//", "write `//`"));
    Resume::At(span.line().end)
}
