//! Completion, hover and go-to-definition, all made from what the compiler offers at the cursor.

use std::ops::Range;
use std::sync::Arc;

use lsp_types::{CompletionItem, CompletionItemKind, Documentation, Hover, HoverContents, MarkupContent, MarkupKind};

use super::documents::{Documents, is_kdl};
use super::position::{self, NodePosition, Slot};
use super::{manual, repair};
use crate::language::compiler::{self, Catalog, Files};
use crate::language::expr::code_block;
use crate::language::expr::value::identifier;
use crate::language::syntax::{Cursor, Offer, Source, SourceError, Span};

/// Inserted at the cursor, so that the compiler finds an unknown name there even if nothing has been typed yet.
const PLACEHOLDER: &str = "__cursor";
/// The punctuation that can be part of a declared name.
const NAME_SIGNS: &str = ".-";

pub struct Assistant<'a> {
    pub documents: &'a Documents,
    pub catalog: &'a Catalog,
    pub source: Arc<Source>,
    pub offset: usize,
    /// The workflow through which the file is compiled.
    pub root: Option<String>,
}

impl Assistant<'_> {
    pub fn completions(&self) -> Vec<CompletionItem> {
        let text = &self.source.text;
        let before = &self.source.text[..self.offset];
        if !is_kdl(&self.source.name) {
            let tag = position::quoted(text, self.offset).map_or("", |path| before[..path.start - 1].trim_end());
            if tag.contains("{%") && ["include", "import", "from"].iter().any(|keyword| tag.ends_with(keyword)) {
                return self.paths();
            }
            return self.values(&format!("{before}{PLACEHOLDER}{}", repair::template_end(before)));
        }
        let Some(place) = NodePosition::at(text, self.offset) else { return Vec::new() };
        let after = &text[place.token.map_or(self.offset, |token| token.end())..];
        let with = |ending: &str| format!("{before}{PLACEHOLDER}{ending} {after}");
        match (place.slot, place.string()) {
            (_, Some(_)) if place.is_path() => self.paths(),
            (_, Some(string)) => {
                self.values(&with(&(repair::template_end(&before[string.start..]) + &repair::string_end(&string))))
            }
            (Slot::NodeName, _) => {
                let offers = self.offers(&with("")).into_iter();
                let offers = offers.map(|(from, it)| (from, Offer { about: manual::node(&it.name), ..it }));
                offers.map(|(from, offer)| self.item(from, offer, CompletionItemKind::KEYWORD, "")).collect()
            }
            (Slot::Key, _) => self.properties(&with(""), &place, ""),
            (Slot::Entry, _) => [self.values(&with("")), self.properties(&with("=#null"), &place, "=")].concat(),
            (Slot::ValueOf(_), _) => self.values(&with("")),
        }
    }

    fn values(&self, text: &str) -> Vec<CompletionItem> {
        let item = |(from, offer): (usize, Offer)| {
            let kind = match &offer.detail {
                None => CompletionItemKind::VALUE,
                Some(detail) if detail.starts_with(&format!("{}(", offer.name)) => CompletionItemKind::FUNCTION,
                Some(_) if self.source.text[..from].trim_end().ends_with('|') => CompletionItemKind::FUNCTION,
                Some(_) if self.source.text[..from].ends_with('.') => CompletionItemKind::FIELD,
                Some(_) => CompletionItemKind::VARIABLE,
            };
            self.item(from, offer, kind, "")
        };
        self.offers(text).into_iter().map(item).collect()
    }

    fn properties(&self, text: &str, place: &NodePosition, equals: &str) -> Vec<CompletionItem> {
        let offers = self.offers(text).into_iter().filter(|(_, offer)| !place.keys.contains(&offer.name.as_str()));
        let item = |(from, offer)| self.item(from, with_manual(offer, place), CompletionItemKind::PROPERTY, equals);
        offers.map(item).collect()
    }

    fn paths(&self) -> Vec<CompletionItem> {
        let Some(path) = position::quoted(&self.source.text, self.offset) else { return Vec::new() };
        let typed = &self.source.text[path.start..self.offset];
        let folder = &typed[..typed.rfind(['/', ':']).map_or(0, |last| last + 1)];
        let mut names =
            self.documents.siblings(&compiler::resolve(&self.source.name, &format!("{folder}{PLACEHOLDER}")));
        names.sort();
        let span = self.source.span(path.start + folder.len()..self.offset);
        let item = |name: String| CompletionItem {
            text_edit: Some(self.documents.edit(&span, &name).into()),
            kind: Some(CompletionItemKind::FILE),
            label: name,
            ..CompletionItem::default()
        };
        names.into_iter().map(item).collect()
    }

    fn item(&self, from: usize, offer: Offer, kind: CompletionItemKind, suffix: &str) -> CompletionItem {
        let start = position::word(&self.source.text, self.offset, ".-$#").start.max(from);
        let label = format!("{}{suffix}", offer.name);
        let span = self.source.span(start..self.offset);
        CompletionItem {
            text_edit: Some(self.documents.edit(&span, &label).into()),
            kind: Some(kind),
            detail: offer.detail,
            documentation: offer.about.map(markdown).map(Documentation::MarkupContent),
            label,
            ..CompletionItem::default()
        }
    }

    pub fn hover(&self) -> Option<Hover> {
        let place = NodePosition::at(&self.source.text, self.offset).filter(|_| is_kdl(&self.source.name));
        let (range, text) = match &place {
            Some(place @ NodePosition { slot: Slot::NodeName, token, .. }) => {
                // In a `shape` and in `facts`, node names are chosen by the author and are not keywords.
                let is_keyword = !matches!(place.parent, "shape" | "facts") && self.root.is_some();
                (token.as_ref()?.range(), manual::node(place.node).filter(|_| is_keyword)?)
            }
            _ => {
                let (range, offer) = self.named()?;
                match &place {
                    Some(place) if place.slot == Slot::Key => (range, describe(with_manual(offer, place))?),
                    _ => (range, describe(offer)?),
                }
            }
        };
        let range = Some(self.documents.range(&self.source.span(range)));
        Some(Hover { contents: HoverContents::Markup(markdown(text)), range })
    }

    pub fn definition(&self) -> Option<Span> {
        self.named().and_then(|(_, offer)| offer.declared).or_else(|| {
            let text = &self.source.text;
            let paths =
                position::quoted(text, self.offset).into_iter().chain([position::word(text, self.offset, ".-:")]);
            let mut files = paths.map(|path| self.documents.read(&compiler::resolve(&self.source.name, &text[path])));
            Some(files.find_map(Result::ok)?.span(0..0))
        })
    }

    /// The name under the cursor, and the offer that describes it.
    fn named(&self) -> Option<(Range<usize>, Offer)> {
        let text = &self.source.text;
        let offers = self.offers(&self.source.text);
        [NAME_SIGNS, ""].into_iter().find_map(|signs| {
            let word = position::word(text, self.offset, signs);
            let is_it = |(from, it): &&(usize, Offer)| {
                *from <= word.start && identifier(&it.name) == identifier(&text[word.clone()])
            };
            Some((word.clone(), offers.iter().find(is_it)?.1.clone()))
        })
    }

    /// The compiler's offers at the cursor, if the file's content were `text`.
    fn offers(&self, text: &str) -> Vec<(usize, Offer)> {
        let files = RepairedFiles { documents: self.documents, edited: Source::new(&self.source.name, text) };
        let Some(Ok(root)) = self.root.as_ref().map(|root| files.read(root)) else { return Vec::new() };
        let cursor = Cursor::new(&self.source.name, self.offset);
        compiler::explore(root, &files, self.catalog, cursor.clone());
        cursor.take_offers().into_iter().filter(|(_, offer)| !offer.name.contains(PLACEHOLDER)).collect()
    }
}

/// Adds the manual's text to the offer of a property. An input of an action or a formation has its own description.
fn with_manual(offer: Offer, place: &NodePosition) -> Offer {
    let node = if place.parent == "shape" { place.parent } else { place.node };
    if offer.detail.is_some() { offer } else { Offer { about: manual::property(node, &offer.name), ..offer } }
}

fn describe(Offer { name, detail, about, declared }: Offer) -> Option<String> {
    let detail =
        detail.map(|it| if it == name || it.starts_with(&format!("{name}(")) { it } else { format!("{name}: {it}") });
    let declaration = declared.map(|span| {
        code_block(span.source.text[span.line()].trim(), if is_kdl(&span.source.name) { "kdl" } else { "jinja" })
    });
    let parts: Vec<String> = [detail.map(|it| code_block(&it, "")), about, declaration].into_iter().flatten().collect();
    (!parts.is_empty()).then(|| parts.join("\n\n"))
}

fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

/// Lets the compiler get past broken files: open KDL buffers are repaired, and a missing file is empty.
struct RepairedFiles<'a> {
    documents: &'a Documents,
    edited: Arc<Source>,
}

impl Files for RepairedFiles<'_> {
    fn read(&self, name: &str) -> Result<Arc<Source>, SourceError> {
        let source = if *self.edited.name == *name { Ok(self.edited.clone()) } else { self.documents.read(name) };
        let source = source.unwrap_or_else(|_| Source::new(name, ""));
        Ok(if is_kdl(name) && self.documents.version(name).is_some() { repair::kdl(source) } else { source })
    }
}
