//! An editor's cursor, which collects the words that the compiler would accept at its position.

use std::sync::{Arc, Mutex};

use indexmap::IndexMap;

use super::Span;
use crate::util::mutex::MutexExt;

#[derive(Debug)]
pub struct Cursor {
    file: Arc<str>,
    offset: usize,
    /// Keyed by name. Each has the offset at which the text that it would replace starts.
    offers: Mutex<IndexMap<String, (usize, Offer)>>,
}

/// A word that would be accepted at the cursor. Completion, hover and go-to-definition are all made from offers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Offer {
    pub name: String,
    /// A value's type, or a function's signature.
    pub detail: Option<String>,
    /// A description in Markdown.
    pub about: Option<String>,
    pub declared: Option<Span>,
}

impl Offer {
    pub fn word(name: impl AsRef<str>) -> Self {
        Self { name: name.as_ref().into(), ..Self::default() }
    }
}

impl Cursor {
    pub fn new(file: &str, offset: usize) -> Arc<Self> {
        Arc::new(Self { file: file.into(), offset, offers: Mutex::default() })
    }

    /// Records `offers` if the cursor is in `span`. An offer with details replaces an earlier one of its name.
    pub fn offer<I: IntoIterator<Item = Offer>>(&self, span: &Span, offers: impl FnOnce() -> I) {
        if !(span.range.start..=span.range.end).contains(&self.offset) || span.source.name != self.file {
            return;
        }
        for offer in offers() {
            let mut all = self.offers.lock_unpoisoned();
            if !all.contains_key(&offer.name) || offer != Offer::word(&offer.name) {
                all.insert(offer.name.clone(), (span.range.start, offer));
            }
        }
    }

    pub fn take_offers(&self) -> Vec<(usize, Offer)> {
        std::mem::take(&mut *self.offers.lock_unpoisoned()).into_values().collect()
    }
}
