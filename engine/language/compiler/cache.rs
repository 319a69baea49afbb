//! Caches parsed files and checked expressions, within one compilation or across several.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use crate::language::expr::Memo;
use crate::language::syntax::{self, Diagnostics, Node, Source};
use crate::util::mutex::MutexExt;

type Parsed = Result<Arc<[Node]>, Diagnostics>;

#[derive(Default)]
pub struct Cache {
    parsed: Mutex<HashMap<Arc<Source>, Arc<OnceLock<Parsed>>>>,
    pub(super) expressions: Memo,
}

impl Cache {
    /// Each text is parsed once, however many files import it and however many threads ask.
    pub fn parse(&self, source: &Arc<Source>) -> Parsed {
        let slot = self.parsed.lock_unpoisoned().entry(source.clone()).or_default().clone();
        slot.get_or_init(|| syntax::parse(source).map(Arc::from)).clone()
    }

    /// Whether `source` has been parsed, and has no `workflow`.
    pub fn is_known_library(&self, source: &Arc<Source>) -> bool {
        let parsed = self.parsed.lock_unpoisoned();
        let nodes = parsed.get(source).and_then(|slot| slot.get()?.as_ref().ok());
        nodes.is_some_and(|nodes| nodes.iter().all(|node| node.name.text != "workflow"))
    }

    pub fn forget_files(&self) {
        self.parsed.lock_unpoisoned().clear();
    }
}
