//! The checks that a test can make on a text, such as `has` and `matches`.

use regex::Regex;

use super::data::text_of;
use crate::language::syntax::{Entry, Node, Reader, Span};

pub const KINDS: [&str; 5] = ["has", "lacks", "in-order", "is", "matches"];

pub struct Check {
    pub span: Span,
    /// The input or setting whose text is checked, in place of the step's whole text.
    pub field: Option<String>,
    pub kind: Kind,
}

pub enum Kind {
    /// The parts must appear in this order.
    Has(Vec<String>),
    Lacks(String),
    Is(String),
    Matches(Regex),
}

impl Check {
    /// Reads checks from the node's remaining arguments, properties and children. Also returns the other children.
    pub fn read_among<'n>(reader: &mut Reader<'n, '_>) -> (Vec<Self>, Vec<&'n Node>) {
        let mut checks = Self::of("has", reader.remaining_arguments(), reader);
        for kind in KINDS {
            let entry = reader.property(kind).map(std::slice::from_ref).unwrap_or_default();
            checks.extend(Self::of(kind, entry, reader));
        }
        let (own, others): (Vec<_>, _) =
            reader.children().iter().partition(|child| KINDS.contains(&child.name.text.as_str()));
        for child in own {
            let reader = &mut reader.enter(child);
            reader.argument("a text");
            reader.remaining_arguments();
            checks.extend(Self::of(&child.name.text, &child.arguments, reader));
        }
        (checks, others)
    }

    pub fn read_all(reader: &mut Reader) -> Vec<Self> {
        let (checks, others) = Self::read_among(reader);
        others.into_iter().for_each(|child| reader.unknown_child(child, &KINDS));
        checks
    }

    /// The check for `FIELD=VALUE`. Unless `is_exact`, the field need only contain the value.
    pub fn of_field(field: String, entry: &Entry, is_exact: bool) -> Self {
        let kind = if is_exact { Kind::Is(text_of(entry)) } else { Kind::Has(vec![text_of(entry)]) };
        Self { span: entry.span.clone(), field: Some(field), kind }
    }

    fn of(kind: &str, entries: &[Entry], reader: &mut Reader) -> Vec<Self> {
        let check = |entry: &Entry| {
            let kind = match kind {
                "has" => Kind::Has(vec![text_of(entry)]),
                "lacks" => Kind::Lacks(text_of(entry)),
                "is" => Kind::Is(text_of(entry)),
                "in-order" => Kind::Has(entries.iter().map(text_of).collect()),
                _ => {
                    let invalid = |error: regex::Error| {
                        reader.diagnostics.error(&entry.span, "this is no regular expression").hint(error.to_string());
                    };
                    Kind::Matches(Regex::new(&text_of(entry)).map_err(invalid).ok()?)
                }
            };
            Some(Self { span: entry.span.clone(), field: None, kind })
        };
        entries.iter().take(if kind == "in-order" { 1 } else { usize::MAX }).filter_map(check).collect()
    }

    /// If the check fails, returns the words that complete "expected it to".
    pub fn unmet(&self, text: &str) -> Option<String> {
        match &self.kind {
            Kind::Lacks(part) => text.contains(part).then(|| format!("lack {part:?}")),
            Kind::Is(whole) => (text.trim() != whole.trim()).then(|| format!("be {whole:?}")),
            Kind::Matches(regex) => (!regex.is_match(text)).then(|| format!("match `{regex}`")),
            Kind::Has(parts) => {
                let mut rest = text;
                let mut after = String::new();
                for part in parts {
                    let Some((_, next)) = rest.split_once(part) else {
                        return Some(format!("contain {part:?}{after}"));
                    };
                    rest = next;
                    after = format!(" after {part:?}");
                }
                None
            }
        }
    }
}
