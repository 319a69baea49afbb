//! An editor's cursor. A compiler that is given one says what could stand there, so no editor keeps lists of its own.

use std::sync::{Arc, Mutex, MutexGuard};

use indexmap::IndexMap;

use super::Span;
use crate::util::locked::Locked;

#[derive(Debug)]
pub struct Cursor {
    file: Arc<str>,
    offset: usize,
    /// By name, each with the start of what it would replace.
    offers: Mutex<IndexMap<String, (usize, Offer)>>,
}

/// A word that could stand at the cursor.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Offer {
    pub name: String,
    /// Its type, or how it is called.
    pub detail: Option<String>,
    /// In Markdown.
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

    pub fn is_in(&self, span: &Span) -> bool {
        (span.range.start..=span.range.end).contains(&self.offset) && span.source.name == self.file
    }

    /// What is offered again replaces the earlier offer, unless it is a bare word.
    pub fn offer<I: IntoIterator<Item = Offer>>(&self, span: &Span, offers: impl FnOnce() -> I) {
        for offer in self.is_in(span).then(offers).into_iter().flatten() {
            let mut all = self.locked();
            if !all.contains_key(&offer.name) || offer != Offer::word(&offer.name) {
                all.insert(offer.name.clone(), (span.range.start, offer));
            }
        }
    }

    pub fn take_offers(&self) -> Vec<(usize, Offer)> {
        std::mem::take(&mut *self.locked()).into_values().collect()
    }

    fn locked(&self) -> MutexGuard<'_, IndexMap<String, (usize, Offer)>> {
        self.offers.locked()
    }
}
