//! Reads that a forge failed to answer, and that a run went on without.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::ForgeError;
use crate::review::{Gap, GapKind};
use crate::util::locked::Locked;

/// Files are fetched wherever they are first wanted, also in a filter or a search that has no way to fail. What went
/// wrong there waits here, to become a gap.
#[derive(Default)]
pub struct Lapses(Mutex<State>);

#[derive(Default)]
struct State {
    /// By what was asked for.
    all: BTreeMap<String, String>,
    waiting: Vec<String>,
}

impl Lapses {
    /// A settled answer, such as that the token may not list files, is how this forge is, and no lapse.
    pub(super) fn note(&self, what: &str, error: &ForgeError) {
        let mut state = self.0.locked();
        if error.is_outage() && !state.all.contains_key(what) {
            let lapse = format!("cannot read {what}: {error}");
            state.all.insert(what.into(), lapse.clone());
            state.waiting.push(lapse);
        }
    }

    /// The gaps that a run still owes at its end: no step ended after the lapse, or the one that did was cancelled.
    pub fn unreported(&self, reported: &[Gap]) -> Vec<Gap> {
        let state = self.0.locked();
        let missing = state.all.values().filter(|lapse| !reported.iter().any(|gap| gap.message.contains(*lapse)));
        missing
            .map(|lapse| Gap { step: "forge".into(), kind: GapKind::Unread, message: lapse.clone(), hint: None })
            .collect()
    }

    /// Those for which `is_taken` holds. Each is given once.
    pub fn take(&self, is_taken: impl Fn(&str) -> bool) -> Vec<String> {
        self.0.locked().waiting.extract_if(.., |it| is_taken(it)).collect()
    }
}
