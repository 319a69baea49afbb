//! Records the reads that a forge failed to serve while the run carried on, so that they can be reported as gaps.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::ForgeError;
use crate::review::{Gap, GapKind};
use crate::util::mutex::MutexExt;

/// Files are fetched on first use, sometimes inside a filter or a search that cannot return an error. Such failures are
/// kept here until a step reports them as gaps.
#[derive(Default)]
pub struct FailedReads(Mutex<State>);

#[derive(Default)]
struct State {
    /// Every failure's message, keyed by what was requested.
    all: BTreeMap<String, String>,
    /// The messages that no step has taken yet.
    waiting: Vec<String>,
}

impl FailedReads {
    /// Records an outage. A definite answer, such as that the token may not list files, is not a failed read.
    pub(super) fn record(&self, what: &str, error: &ForgeError) {
        let mut state = self.0.lock_unpoisoned();
        if error.is_outage() && !state.all.contains_key(what) {
            let message = format!("cannot read {what}: {error}");
            state.all.insert(what.into(), message.clone());
            state.waiting.push(message);
        }
    }

    /// The gaps left at the end of a run, because no step finished after the failure or that step was cancelled.
    pub fn unreported(&self, reported: &[Gap]) -> Vec<Gap> {
        let state = self.0.lock_unpoisoned();
        let missing = state.all.values().filter(|message| !reported.iter().any(|gap| gap.message.contains(*message)));
        missing
            .map(|message| Gap {
                step: "forge".into(),
                label: None,
                kind: GapKind::Unread,
                message: message.clone(),
                hint: None,
            })
            .collect()
    }

    /// Removes and returns the waiting messages that `is_taken` accepts.
    pub fn take(&self, is_taken: impl Fn(&str) -> bool) -> Vec<String> {
        self.0.lock_unpoisoned().waiting.extract_if(.., |it| is_taken(it)).collect()
    }
}
