//! The result of parsing one text, and a cache so that each text is parsed once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use minijinja::Error;

use super::Syntax;
use super::lower::{self, Token};
use super::scan::{NO_BRACES_HINT, SyntaxError, scan};
use super::tree::{Span, Statement};
use crate::util::mutex::MutexExt;

pub struct Parsed {
    pub written: Arc<str>,
    /// `written`, with a space in place of the `?` of each `?.`, which MiniJinja does not know.
    pub text: Arc<str>,
    pub syntax: Syntax,
    /// The paths in `include`, `import` and `from` tags.
    pub paths: Vec<(String, Span)>,
    pub tree: Result<Vec<Statement>, SyntaxError>,
}

#[derive(Default)]
pub struct ParseCache(Mutex<HashMap<Key, Arc<Parsed>>>);

type Key = (Arc<str>, Syntax);

impl ParseCache {
    pub fn parse(&self, written: Arc<str>, syntax: Syntax) -> Arc<Parsed> {
        let key = (written.clone(), syntax);
        if let Some(parsed) = self.0.lock_unpoisoned().get(&key) {
            return parsed.clone();
        }
        let parsed = Arc::new(Parsed::new(written, syntax));
        self.0.lock_unpoisoned().insert(key, parsed.clone());
        parsed
    }
}

impl Parsed {
    fn new(written: Arc<str>, syntax: Syntax) -> Self {
        let text = without_question_marks(&written, syntax);
        let (paths, tree) = match scan(&text, syntax) {
            Ok(paths) => (paths, lower::parse(&text, &written, syntax).map_err(|error| explain(&error, &text, syntax))),
            Err(error) => (Vec::new(), Err(error)),
        };
        Self { written, text, syntax, paths, tree }
    }
}

/// Blanks the `?` of each `?.` in code. The tokens tell those apart from a `?.` in text or within quotes.
fn without_question_marks(written: &Arc<str>, syntax: Syntax) -> Arc<str> {
    if !written.contains("?.") {
        return written.clone();
    }
    let mut text = written.to_string();
    for (token, span) in lower::tokens(&written.replace("?.", " ."), syntax) {
        if token == Token::Dot && written[..span.start].ends_with('?') {
            text.replace_range(span.start - 1..span.start, " ");
        }
    }
    text.into()
}

fn explain(error: &Error, text: &str, syntax: Syntax) -> SyntaxError {
    let span = error.range().filter(|span| text.get(span.clone()).is_some()).unwrap_or(0..text.len());
    let message = error.detail().unwrap_or("syntax error");
    let unfinished =
        message.contains("end of input").then_some("finish it, and close every bracket, `{{` and `{%` block");
    let hint = if syntax == Syntax::Expression && text.trim_start().starts_with("{{") {
        Some(NO_BRACES_HINT)
    } else {
        foreign_operator_hint(text, &span).or(unfinished)
    };
    SyntaxError { span, message: message.into(), hint }
}

/// A hint for an operator of another language that stands at or next to `span`.
fn foreign_operator_hint(text: &str, span: &Span) -> Option<&'static str> {
    let near = &text[text.floor_char_boundary(span.start.saturating_sub(1))..text.ceil_char_boundary(span.end + 1)];
    let hints = [
        ("$", "`$name` must be the whole string; within an expression, write `name`"),
        ("&", "write `and`"),
        ("||", "write `or`"),
        ("!", "write `not`"),
        ("?", "write `a if condition else b`"),
        ("=", "compare with `==`"),
    ];
    hints.into_iter().find_map(|(sign, hint)| near.contains(sign).then_some(hint))
}
