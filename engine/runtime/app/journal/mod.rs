//! The executor's journal, kept in the store.

mod changes;
mod question;
mod reading;
mod values;

use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::Value as Json;

use self::changes::Changes;
pub use self::question::LastQuestion;
pub use self::reading::read;
use self::values::Codec;
use super::tracer::Tracer;
use crate::external::forge::Forges;
use crate::external::store::{RunHandle, StoreError};
use crate::language::compiler::Program;
use crate::runtime::exec::{Entry, Failure, FailureKind, Journal, Key, Question};
use crate::util::mutex::MutexExt;
use crate::util::step_path::StepPath;

pub struct StoredJournal {
    run: Arc<RunHandle>,
    codec: Mutex<Codec>,
    tracer: Arc<Tracer>,
}

/// The stored form of an entry. `Codec` writes its value.
type Saved = Entry<Json>;

impl StoredJournal {
    pub fn new(run: Arc<RunHandle>, program: Arc<Program>, forges: Forges, tracer: Arc<Tracer>) -> Self {
        let codec = Codec { program, secrets: forges.secrets.clone(), changes: Changes::new(run.clone(), forges) };
        Self { run, codec: Mutex::new(codec), tracer }
    }
}

/// Whether the `confirm` with this key got an answer other than no. `None` if it has not been answered.
pub fn was_agreed(run: &RunHandle, step: &StepPath, hash: &str) -> Result<Option<bool>, StoreError> {
    Ok(match run.entry(step.as_str(), hash)? {
        Some(Saved::Done(answer)) => Some(is_yes(&answer.value)),
        _ => None,
    })
}

/// Like `was_agreed` for a stored entry, except that any entry but a no counts as agreement.
pub fn is_agreement(entry: &Json) -> bool {
    !matches!(Saved::deserialize(entry), Ok(Saved::Done(answer)) if !is_yes(&answer.value))
}

fn is_yes(answer: &Json) -> bool {
    !(answer.is_null() || *answer == false || *answer == Json::Array(Vec::new()))
}

impl Journal for StoredJournal {
    fn recall(&self, key: &Key) -> Result<Option<Entry>, Failure> {
        let saved: Option<Saved> = self.run.entry(key.step.as_str(), &key.inputs)?;
        saved.map(|saved| saved.try_map(|value| self.codec.lock_unpoisoned().decode(&value))).transpose()
    }

    fn record(&self, key: &Key, entry: Entry) -> Result<(), Failure> {
        let mut codec = self.codec.lock_unpoisoned();
        let mut saved = entry.try_map(|value| codec.encode(&value))?;
        match &mut saved {
            Saved::Begun => {}
            Saved::Done(outcome) => outcome.gaps.iter_mut().for_each(|gap| *gap = gap.redacted(&codec.secrets)),
            Saved::Failed(Failure { message, hint, .. }) => {
                hint.iter_mut().chain([message]).for_each(|text| *text = codec.secrets.redact(text).into_owned());
            }
        }
        codec.changes.unsaved.extend(self.tracer.due());
        self.run.record(key.step.as_str(), &key.inputs, &saved, &codec.changes.unsaved)?;
        codec.changes.unsaved.clear();
        if matches!(saved, Saved::Begun) {
            // The effect happens next, so its `Begun` entry must be committed first.
            self.run.store.database.commit()?;
        }
        Ok(())
    }

    fn record_question(&self, question: &Question) -> Result<(), Failure> {
        let shown = LastQuestion::of(question, &self.codec.lock_unpoisoned().secrets);
        Ok(self.run.set_note(&shown)?)
    }

    fn as_recalled(&self, text: &str) -> String {
        self.codec.lock_unpoisoned().secrets.redact(text).into_owned()
    }
}

/// A store error is a `Limit`, which `on-fail` cannot catch: a run that cannot be recorded must not have effects.
impl From<StoreError> for Failure {
    fn from(StoreError { message, hint, .. }: StoreError) -> Self {
        Self { kind: FailureKind::Limit, message, hint }
    }
}

/// Gives a replay or a forecast what the run has recorded, and stores nothing.
pub struct ReadOnly {
    pub journal: Arc<dyn Journal>,
    /// With this set, a key that is not found falls back on the latest entry of its step. A step whose inputs held a
    /// secret has another key in a replay, where the secret is hidden.
    pub fallback: Option<Arc<RunHandle>>,
}

impl Journal for ReadOnly {
    fn recall(&self, key: &Key) -> Result<Option<Entry>, Failure> {
        if let Some(entry) = self.journal.recall(key)? {
            return Ok(Some(entry));
        }
        let Some(run) = &self.fallback else { return Ok(None) };
        let Some(inputs) = run.last_inputs(key.step.as_str())? else { return Ok(None) };
        self.journal.recall(&Key { step: key.step.clone(), inputs })
    }

    fn record(&self, _: &Key, _: Entry) -> Result<(), Failure> {
        Ok(())
    }

    fn as_recalled(&self, text: &str) -> String {
        self.journal.as_recalled(text)
    }
}
