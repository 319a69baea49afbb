//! Spares a new run from asking the database for rows that it cannot have.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::Mutex;

use crate::util::locked::Locked;

/// Hashes of the keys of all that a run has in its journal and answers. By default they are not known.
#[derive(Default)]
pub(super) struct KnownKeys {
    hashes: Mutex<Option<HashSet<u64>>>,
    hasher: RandomState,
}

impl KnownKeys {
    pub fn empty() -> Self {
        Self { hashes: Mutex::new(Some(HashSet::new())), ..Self::default() }
    }

    /// Whether the row is certain to be new. `INSERT` then does, where `REPLACE` would first copy each page it changes.
    pub fn add(&self, step: &str, hash: &str) -> bool {
        self.hashes.locked().as_mut().is_some_and(|hashes| hashes.insert(self.hasher.hash_one((step, hash))))
    }

    pub fn may_have(&self, step: &str, hash: &str) -> bool {
        self.hashes.locked().as_ref().is_none_or(|hashes| hashes.contains(&self.hasher.hash_one((step, hash))))
    }
}
