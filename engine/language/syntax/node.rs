//! A KDL document, with a span on everything.

use std::ops::Range;
use std::sync::Arc;

use kdl::{KdlDocument, KdlEntry, KdlIdentifier, KdlNode, KdlValue};
use miette::SourceSpan;

use super::{Source, Span};

#[derive(Clone, Debug)]
pub struct Node {
    pub name: Name,
    pub arguments: Vec<Entry>,
    pub properties: Vec<(Name, Entry)>,
    pub children: Vec<Node>,
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// An argument, or the value of a property.
#[derive(Clone, Debug)]
pub struct Entry {
    pub value: KdlValue,
    pub span: Span,
}

impl Node {
    pub(super) fn all_in(document: &KdlDocument, source: &Arc<Source>) -> Vec<Self> {
        document.nodes().iter().map(|node| Self::new(node, source)).collect()
    }

    fn new(node: &KdlNode, source: &Arc<Source>) -> Self {
        let name = |name: &KdlIdentifier| Name { text: name.value().into(), span: source.span(range(name.span())) };
        let mut arguments = Vec::new();
        let mut properties = Vec::new();
        for entry in node.entries() {
            match entry.name() {
                Some(key) => properties.push((name(key), Entry::new(entry, source))),
                None => arguments.push(Entry::new(entry, source)),
            }
        }
        let children = node.children().map(|children| Self::all_in(children, source)).unwrap_or_default();
        Self { name: name(node.name()), arguments, properties, children }
    }
}

impl Name {
    /// Whether it is the key that `$a.b` stands for. An editor offers values there, and no keys.
    pub fn is_implied(&self) -> bool {
        self.span.source.text[..self.span.range.start].ends_with(['$', '.'])
    }
}

fn range(span: SourceSpan) -> Range<usize> {
    span.offset()..span.offset() + span.len()
}

impl Entry {
    fn new(entry: &KdlEntry, source: &Arc<Source>) -> Self {
        let whole = range(entry.span());
        let value_length = entry.format().map_or(whole.len(), |format| format.value_repr.len());
        Self { value: entry.value().clone(), span: source.span(whole.end.saturating_sub(value_length)..whole.end) }
    }

    /// Where these bytes of a string's value stand in the file, past its quotes, escapes and indentation.
    pub fn locate(&self, inner: Range<usize>) -> Span {
        let Some(value) = self.value.as_string() else { return self.span.clone() };
        let written = self.span.text();
        let has_escapes = written.starts_with('"');
        let mut rest = written.trim_start_matches('#');
        rest = rest.strip_prefix("\"\"\"\n").or(rest.strip_prefix('"')).unwrap_or(rest);
        let mut found: Option<Range<usize>> = None;
        for (offset, character) in value.char_indices().take_while(|(offset, _)| *offset < inner.end) {
            let (from, after) = find_written(rest, character, has_escapes);
            rest = after;
            if offset >= inner.start {
                let start = found.map_or(self.span.range.end - from.len(), |found| found.start);
                found = Some(start..self.span.range.end - after.len());
            }
        }
        found.map_or_else(|| self.span.clone(), |found| self.span.source.span(found))
    }
}

/// The text from the next spelling of `character` on, and the text after it.
fn find_written(mut text: &str, character: char, has_escapes: bool) -> (&str, &str) {
    loop {
        let mut characters = text.chars();
        match characters.next() {
            Some('\\') if has_escapes => match characters.next() {
                Some(next) if next.is_whitespace() => text = characters.as_str().trim_start(),
                Some('u') => return (text, text.split_once('}').map_or("", |(_, after)| after)),
                _ => return (text, characters.as_str()),
            },
            Some(next) if next != character => text = characters.as_str(),
            _ => return (text, characters.as_str()),
        }
    }
}
