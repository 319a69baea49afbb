//! Caches the searches of the `code.*` actions for the length of a run.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

use super::enclosing::SplitFiles;
use crate::review::Change;
use crate::review::symbols::Usage;
use crate::util::mutex::MutexExt;

/// Shared by all parts of a change.
#[derive(Default)]
pub struct Searches {
    /// Keyed by the change's id. Each takes one pass over the tree.
    usages: Mutex<HashMap<String, Arc<OnceCell<Usage>>>>,
    pub split_files: Arc<SplitFiles>,
}

impl Searches {
    pub fn of(&self, change: &Change) -> Arc<OnceCell<Usage>> {
        self.usages.lock_unpoisoned().entry(change.id.clone()).or_default().clone()
    }
}
