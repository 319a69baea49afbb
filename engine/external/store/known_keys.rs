//! Tracks which keys a new run has written, so that it never queries for rows that cannot exist.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::Mutex;

use crate::util::mutex::MutexExt;

/// Hashes of every key in a run's journal and answers. The default knows nothing, so any key may exist.
#[derive(Default)]
pub(super) struct KnownKeys {
    hashes: Mutex<Option<HashSet<u64>>>,
    hasher: RandomState,
}

impl KnownKeys {
    pub fn empty() -> Self {
        Self { hashes: Mutex::new(Some(HashSet::new())), ..Self::default() }
    }

    /// Returns true if the row is certainly new, so `INSERT` can be used. `REPLACE` first copies each page it changes.
    pub fn add(&self, step: &str, hash: &str) -> bool {
        self.hashes.lock_unpoisoned().as_mut().is_some_and(|hashes| hashes.insert(self.hasher.hash_one((step, hash))))
    }

    pub fn may_have(&self, step: &str, hash: &str) -> bool {
        self.hashes.lock_unpoisoned().as_ref().is_none_or(|hashes| hashes.contains(&self.hasher.hash_one((step, hash))))
    }
}
