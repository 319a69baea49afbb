//! Caches parsed files and checked expressions, within one compilation or across several.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use super::Files;
use crate::language::expr::Memo;
use crate::language::syntax::{Diagnostics, Node, Source, SourceError};
use crate::util::mutex::MutexExt;

type Parsed = Result<Arc<[Node]>, Diagnostics>;

/// Wraps other files so that each text is parsed once, however many files import it and however many threads ask.
pub struct CachedFiles<'f, F: ?Sized> {
    files: &'f F,
    parsed: Mutex<HashMap<Arc<Source>, Arc<OnceLock<Parsed>>>>,
    memo: Memo,
}

impl<'f, F: ?Sized> CachedFiles<'f, F> {
    pub fn new(files: &'f F) -> Self {
        Self { files, parsed: Mutex::default(), memo: Memo::default() }
    }

    /// Whether `source` has been parsed, and has no `workflow`.
    pub fn is_known_library(&self, source: &Arc<Source>) -> bool {
        let parsed = self.parsed.lock_unpoisoned();
        let nodes = parsed.get(source).and_then(|slot| slot.get()?.as_ref().ok());
        nodes.is_some_and(|nodes| nodes.iter().all(|node| node.name.text != "workflow"))
    }

    pub fn forget(&self) {
        self.parsed.lock_unpoisoned().clear();
    }
}

impl<F: Files + ?Sized> Files for CachedFiles<'_, F> {
    fn read(&self, name: &str) -> Result<Arc<Source>, SourceError> {
        self.files.read(name)
    }

    fn siblings(&self, name: &str) -> Vec<String> {
        self.files.siblings(name)
    }

    fn memo(&self) -> Option<&Memo> {
        self.files.memo().or(Some(&self.memo))
    }

    fn has_only_used_files(&self) -> bool {
        self.files.has_only_used_files()
    }

    fn parse(&self, source: &Arc<Source>) -> Parsed {
        let slot = self.parsed.lock_unpoisoned().entry(source.clone()).or_default().clone();
        slot.get_or_init(|| self.files.parse(source)).clone()
    }
}
