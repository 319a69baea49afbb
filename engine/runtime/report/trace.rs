//! The trace of a run, which resuming does not need: when each step worked, its messages, and each vote.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::Usage;
use crate::external::model::{Bill, Notice};
use crate::runtime::exec::{Discard, Speaker};
use crate::util::step_path::StepPath;

/// One chunk of a run's trace, or several chunks joined.
#[derive(Default, Serialize, Deserialize)]
pub struct Trace {
    pub attempts: Vec<Attempt>,
    pub votes: Vec<Vote>,
}

/// One attempt at an agent or an action. A resumed run may have several for a step.
#[derive(Default, Serialize, Deserialize)]
pub struct Attempt {
    pub step: StepPath,
    /// When this process began work on the run, in milliseconds since 1970. `start` and `end` count from then.
    #[serde(rename = "sitting")]
    pub process_started: i64,
    pub start: u64,
    pub end: u64,
    pub succeeded: bool,
    /// An attempt that did not succeed and has no error was cancelled.
    pub error: Option<String>,
    pub usage: Usage,
    /// The original cost of each answer that came from the cache.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cached_bills: Vec<Bill>,
    /// Each message, as the id of its text. An accepted answer is left out, since the journal has it.
    #[serde(rename = "said")]
    pub messages: Vec<(Speaker, String)>,
    /// Notes on retries and fallbacks.
    pub notes: Vec<String>,
    pub discarded: Vec<Discard>,
}

#[derive(Serialize, Deserialize)]
pub struct Vote {
    pub step: StepPath,
    /// The item, with its `votes` and `marks`.
    pub item: Json,
    pub is_dropped: bool,
    /// The step of each of the item's `votes`. Old traces lack these, and use the voter's name below `step`.
    #[serde(default)]
    pub voters: Vec<StepPath>,
}

impl Vote {
    pub fn voter_step(&self, index: usize) -> Option<StepPath> {
        let named = || Some(self.step.child(self.item["votes"][index]["voter"].as_str()?));
        self.voters.get(index).cloned().or_else(named)
    }
}

impl Attempt {
    pub fn count(&mut self, notice: &Notice) {
        self.usage.count(notice);
        if let Notice::Cached { bill, .. } = notice {
            self.cached_bills.extend(bill.clone());
        }
    }
}

impl Trace {
    /// Joins chunks. A replay repeats its votes, so only the last vote of each step is kept.
    pub fn join(chunks: impl IntoIterator<Item = Self>) -> Self {
        let mut attempts = Vec::new();
        let mut votes = IndexMap::new();
        for chunk in chunks {
            attempts.extend(chunk.attempts);
            votes.extend(chunk.votes.into_iter().map(|vote| (vote.step.clone(), vote)));
        }
        Self { attempts, votes: votes.into_values().collect() }
    }
}
