//! The stored data of a run that the page shows in addition to the report.

use std::collections::{BTreeMap, HashSet};

use indexmap::IndexMap;
use serde_json::{Value as Json, json};

use super::outline::Outline;
use crate::review::{ChangeInfo, ChangedFile, text};
use crate::runtime::exec::{Entry, Outcome};
use crate::runtime::report::Report;
use crate::runtime::report::trace::Trace;
use crate::util::step_path::StepPath;

/// How many bytes of an action's result are shown. A result may be a whole file, which the evidence shows again.
const MAX_RESULT_BYTES: usize = 16 << 10;

#[derive(Default)]
pub struct Record {
    pub started: Option<String>,
    pub journal: Journaled,
    pub trace: Trace,
    /// The text of each message of the trace, by id.
    pub texts: BTreeMap<String, String>,
    /// `None` if the workflow no longer compiles.
    pub outline: Option<Outline>,
    /// Why some of the other fields could not be read from the store.
    pub unreadable: Option<String>,
}

#[derive(Default)]
pub struct Journaled {
    pub steps: IndexMap<StepPath, Entry<Json>>,
    /// The description of the first change that was loaded.
    pub about: Option<ChangeInfo>,
    /// The files of all loaded changes. A path appears once for each diff that it had.
    pub files: Vec<ChangedFile>,
}

impl Record {
    /// The path of each step that did something. A path may appear more than once.
    pub fn steps(&self) -> impl Iterator<Item = &StepPath> {
        self.journal.steps.keys().chain(self.trace.attempts.iter().map(|attempt| &attempt.step))
    }

    pub(super) fn kind(&self, step: &StepPath) -> Option<&str> {
        Some(self.outline.as_ref()?.get(&step.without_indexes())?.kind)
    }

    pub(super) fn endings(&self) -> Json {
        let endings = self.journal.steps.iter().map(|(step, entry)| match entry {
            Entry::Begun => json!({ "step": step }),
            Entry::Failed(failure) => json!({ "step": step, "error": failure.message }),
            Entry::Done(Outcome { value, .. }) => {
                let whole = value.as_str().map_or_else(|| format!("{value:#}"), String::from);
                let max_bytes = if self.kind(step) == Some("action") { MAX_RESULT_BYTES } else { usize::MAX };
                let is_json = !value.is_string();
                json!({ "step": step, "value": text::clip(&whole, max_bytes), "is_json": is_json, "is_cut": whole.len() > max_bytes })
            }
        });
        endings.collect()
    }

    /// Sentences that tell the reader which data is missing from the store.
    pub(super) fn missing(&self, report: &Report) -> Vec<String> {
        if let Some(why) = &self.unreadable {
            return vec![format!("The diff, the votes and the steps may be missing: {why}.")];
        }
        let traced: HashSet<&StepPath> = self.trace.attempts.iter().map(|attempt| &attempt.step).collect();
        let is_leaf = |step: &&StepPath| matches!(self.kind(step), Some("agent" | "voter" | "action"));
        let untraced = self.journal.steps.keys().filter(is_leaf).filter(|step| !traced.contains(step)).count();
        let discarded: usize = self.trace.attempts.iter().map(|attempt| attempt.discarded.len()).sum();

        let mut missing = Vec::new();
        if untraced > 0 {
            missing.push(format!(
                "Times, prompts and costs were not kept for {untraced} of the steps: an earlier version of moot ran \
                 them, or the run was killed. Their answers are here, but a vote may not show on its finding."
            ));
        }
        if let Some(count @ 1..) = report.ungrounded.checked_sub(discarded) {
            missing
                .push(format!("Of the findings that were dropped as ungrounded, {count} were counted but not kept."));
        }
        if self.outline.is_none() {
            missing.push(
                "The workflow or its settings cannot be loaded, so the timeline lacks what waits for what.".into(),
            );
        }
        missing
    }
}
