//! What people bring along from KDL 1 and from YAML, with a fix where it can mean one thing only.

use super::{Screen, Token};
use crate::language::syntax::{Diagnostic, Fault, Fix};

impl Screen<'_> {
    pub(super) fn bare_keyword(&mut self, start: usize, is_value: bool) {
        let span = self.source.span(start..self.at);
        let word = span.text();
        let hint = format!("write `#{}`", span.text());
        // KDL 1 had no `inf` or `nan`, so those may have been meant as text.
        let is_certain = is_value && matches!(word, "true" | "false" | "null");
        self.habit(start, Fault::Kdl1, &format!("`{word}` is KDL 1 syntax"), &hint).fix =
            is_certain.then(|| Fix::replacing(span.clone(), format!("#{word}"), &hint));
    }

    pub(super) fn old_raw_string(&mut self, start: usize) {
        let source = self.source;
        let hint = "write a raw string as #\"…\"#";
        let rest = &source.text[self.at..self.line_end()];
        let hashes = &rest[..rest.len() - rest.trim_start_matches('#').len()];
        let inside = rest[hashes.len()..].strip_prefix('"').and_then(|rest| rest.split_once(&format!("\"{hashes}")));
        let inside = inside.map(|(inside, _)| inside).filter(|inside| !inside.starts_with('"'));
        let end = inside.map(|inside| self.at + inside.len() + 2 * (hashes.len() + 1));
        self.habit(start, Fault::Kdl1, "`r\"…\"` is KDL 1 syntax", hint).fix = inside.zip(end).map(|(inside, end)| {
            let hashes = if hashes.is_empty() { "#" } else { hashes };
            Fix::replacing(source.span(start..end), format!("{hashes}\"{inside}\"{hashes}"), hint)
        });
        self.at = end.unwrap_or(self.at);
    }

    /// `# text`. After a value it may be a stray sign, and then `//` would hide what follows.
    pub(super) fn hash_comment(&mut self, start: usize, starts_node: bool) {
        let fix = starts_node.then(|| Fix::replacing(self.source.span(start..self.at), "//", "write `//`"));
        let hint = "a comment starts with `//`; the keywords are #true, #false and #null";
        self.habit(start, Fault::Yaml, "unexpected `#`", hint).fix = fix;
        (self.at, self.previous) = (self.line_end(), Token::Value);
    }

    pub(super) fn yaml(&mut self, start: usize) {
        let message = "this looks like YAML";
        let hint = "a node is written `name argument key=value { children }`";
        self.habit(start, Fault::Yaml, message, hint);
        self.refuse_line(start, message, hint);
    }

    fn habit(&mut self, start: usize, kind: Fault, message: &str, hint: &str) -> &mut Diagnostic {
        let diagnostic = self.diagnostics.error(&self.source.span(start..self.at), message).of_kind(kind);
        diagnostic.hint(hint);
        diagnostic
    }
}
