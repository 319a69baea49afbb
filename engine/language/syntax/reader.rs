//! Reads the arguments, properties and children of a node. An error is recorded, and reading continues.

use kdl::KdlValue;

use super::{DiagnosticKind, Diagnostics, Entry, Name, Node, Offer};

/// When a reader is dropped, it reports every part of the node that was not read, and suggests the keys that were.
pub struct Reader<'n, 'd> {
    pub node: &'n Node,
    pub diagnostics: &'d mut Diagnostics,
    arguments_taken: usize,
    known_properties: Vec<&'static str>,
    takes_any_property: bool,
    takes_children: bool,
}

impl<'n, 'd> Reader<'n, 'd> {
    pub fn new(node: &'n Node, diagnostics: &'d mut Diagnostics) -> Self {
        let mut seen = std::collections::HashSet::new();
        for (key, _) in node.properties.iter().filter(|(key, _)| !seen.insert(&key.text)) {
            diagnostics.error(&key.span, format!("`{}=` is given twice", key.text)).hint("remove one of them");
        }
        Self {
            node,
            diagnostics,
            arguments_taken: 0,
            known_properties: Vec::new(),
            takes_any_property: false,
            takes_children: false,
        }
    }

    pub fn optional_argument(&mut self) -> Option<&'n Entry> {
        let entry = self.node.arguments.get(self.arguments_taken)?;
        self.arguments_taken += 1;
        Some(entry)
    }

    /// The next argument. If it is missing, the error describes it as `what`, such as "a name".
    pub fn argument(&mut self, what: &str) -> Option<&'n Entry> {
        let entry = self.optional_argument();
        if entry.is_none() {
            let Name { text, span } = &self.node.name;
            self.diagnostics.error(span, format!("`{text}` needs {what}")).hint(format!("write {what} after `{text}`"));
        }
        entry
    }

    pub fn remaining_arguments(&mut self) -> &'n [Entry] {
        let taken = std::mem::replace(&mut self.arguments_taken, self.node.arguments.len());
        &self.node.arguments[taken..]
    }

    /// The next argument, which must be text.
    pub fn name(&mut self, what: &str) -> Option<Name> {
        self.argument(what).and_then(|entry| self.text_of(entry))
    }

    pub fn property(&mut self, key: &'static str) -> Option<&'n Entry> {
        self.known_properties.push(key);
        for (name, _) in self.node.properties.iter().filter(|(name, _)| !name.is_implied()) {
            self.diagnostics.offer(&name.span, || [Offer::word(key)]);
        }
        self.node.properties.iter().find(|(name, _)| name.text == key).map(|(_, entry)| entry)
    }

    /// A required property. `example` is the value that the hint shows.
    pub fn required(&mut self, key: &'static str, example: &str) -> Option<&'n Entry> {
        let entry = self.property(key);
        if entry.is_none() {
            let Name { text, span } = &self.node.name;
            self.diagnostics.error(span, format!("`{text}` needs `{key}=`")).hint(format!("add `{key}={example}`"));
        }
        entry
    }

    pub fn text(&mut self, key: &'static str) -> Option<Name> {
        self.property(key).and_then(|entry| self.text_of(entry))
    }

    pub fn boolean(&mut self, key: &'static str) -> Option<bool> {
        let entry = self.property(key)?;
        self.diagnostics.offer(&entry.span, || ["#true", "#false"].map(Offer::word));
        self.expect(entry, "`#true` or `#false`", KdlValue::as_bool)
    }

    /// A property that is a non-negative integer.
    pub fn count(&mut self, key: &'static str) -> Option<usize> {
        self.property(key).and_then(|entry| self.count_of(entry))
    }

    /// A property that is one of the words in `choices`.
    pub fn choice<T: Copy>(&mut self, key: &'static str, choices: &[(&str, T)]) -> Option<T> {
        let word = self.text(key)?;
        let chosen = choices.iter().find(|(name, _)| *name == word.text);
        if chosen.is_none() {
            self.diagnostics
                .error(&word.span, format!("`{key}=` cannot be `{}`", word.text))
                .suggest(&word.text, choices.iter().map(|(name, _)| name));
        }
        chosen.map(|(_, value)| *value)
    }

    /// The properties that have not been read by their key.
    pub fn remaining_properties(&mut self) -> Vec<&'n (Name, Entry)> {
        self.takes_any_property = true;
        self.node.properties.iter().filter(|(key, _)| !self.known_properties.contains(&key.text.as_str())).collect()
    }

    pub fn children(&mut self) -> &'n [Node] {
        self.takes_children = true;
        &self.node.children
    }

    /// The children that have one of the `known` names. Every other child is reported.
    pub fn children_among(&mut self, known: &[&str]) -> Vec<&'n Node> {
        let (wanted, others): (Vec<&Node>, Vec<&Node>) =
            self.children().iter().partition(|child| known.contains(&child.name.text.as_str()));
        others.into_iter().for_each(|child| self.unknown_child(child, known));
        wanted
    }

    /// A reader of `child` that reports to the same diagnostics.
    pub fn enter<'c>(&mut self, child: &'c Node) -> Reader<'c, '_> {
        Reader::new(child, self.diagnostics)
    }

    /// Reports a child that does not belong in this node.
    pub fn unknown_child(&mut self, child: &Node, known: &[&str]) {
        let message = format!("`{}` does not belong in `{}`", child.name.text, self.node.name.text);
        self.diagnostics.error(&child.name.span, message).suggest(&child.name.text, known);
    }

    pub fn text_of(&mut self, entry: &Entry) -> Option<Name> {
        let text = self.expect(entry, "text", |value| value.as_string().map(String::from))?;
        Some(Name { text, span: entry.span.clone() })
    }

    pub fn count_of(&mut self, entry: &Entry) -> Option<usize> {
        self.expect(entry, "a whole number from 0", |value| value.as_integer()?.try_into().ok())
    }

    /// Converts the entry with `read`. If that returns `None`, reports that `what` was expected.
    pub fn expect<T>(&mut self, entry: &Entry, what: &str, read: impl FnOnce(&KdlValue) -> Option<T>) -> Option<T> {
        let value = read(&entry.value);
        if value.is_none() {
            let hint =
                if entry.value.is_string() { "numbers and keywords take no quotes" } else { "text goes in quotes" };
            self.diagnostics.error(&entry.span, format!("expected {what}, found `{}`", entry.span.text())).hint(hint);
        }
        value
    }
}

impl Drop for Reader<'_, '_> {
    fn drop(&mut self) {
        let node = &self.node.name.text;
        if let Some(extra) = self.node.arguments.get(self.arguments_taken) {
            let diagnostic = self.diagnostics.error(&extra.span, format!("`{node}` takes no more arguments"));
            match self.node.arguments.iter().find_map(|argument| argument.span.text().strip_suffix(':')) {
                Some(key) => {
                    diagnostic.of_kind(DiagnosticKind::Yaml).hint(format!("`{key}:` is YAML; write `{key}=VALUE`"))
                }
                None => diagnostic
                    .hint("text with spaces goes in quotes, and two nodes on one line need a `;` between them"),
            }
        }
        if !self.takes_any_property {
            for (key, _) in self.remaining_properties() {
                let diagnostic = self.diagnostics.error(&key.span, format!("`{node}` has no property `{}`", key.text));
                diagnostic.suggest_or(&key.text, &self.known_properties, "remove it");
            }
        }
        if let Some(child) = self.node.children.first().filter(|_| !self.takes_children) {
            self.diagnostics
                .error(&child.name.span, format!("`{node}` takes no block"))
                .hint("move this out of the braces");
        }
    }
}
