//! Reads that a forge failed to answer, and that a run went on without.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use super::ForgeError;

/// Files are fetched wherever they are first wanted, also in a filter or a search that has no way to fail. What went
/// wrong there waits here, to become a gap.
#[derive(Default)]
pub struct Lapses(Mutex<State>);

#[derive(Default)]
struct State {
    seen: HashSet<String>,
    waiting: Vec<String>,
}

impl Lapses {
    /// A settled answer, such as that the token may not list files, is how this forge is, and no lapse.
    pub(super) fn note(&self, what: &str, error: &ForgeError) {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if error.is_outage() && state.seen.insert(what.into()) {
            state.waiting.push(format!("cannot read {what}: {error}"));
        }
    }

    /// Those for which `is_taken` holds. Each is given once.
    pub fn take(&self, is_taken: impl Fn(&str) -> bool) -> Vec<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).waiting.extract_if(.., |it| is_taken(it)).collect()
    }
}
