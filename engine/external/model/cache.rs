//! The cache of model answers, and the record of what a run has spent. Both are kept in the store.
//!
//! Store errors are mostly ignored here: the journal's next write reports them, and a lost reply is requested again.

use std::sync::{Arc, Mutex};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Bill, Reply};
use crate::external::store::{Note, RunHandle, StoreError};
use crate::review::Secrets;
use crate::util::mutex::MutexExt;

/// A run's stored replies and spending. A `key` is the hash of a request. `Cache::default()` stores nothing, for tests
/// and plans.
#[derive(Default)]
pub struct Cache {
    run: Option<Arc<RunHandle>>,
    secrets: Arc<Secrets>,
    reads_other_runs: bool,
    trial: Option<u32>,
    spent: Mutex<Spent>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredReply {
    pub reply: Reply,
    /// The warnings about the model, which must appear in any report that uses the reply.
    pub warnings: Vec<String>,
    #[serde(default)]
    pub bill: Option<Bill>,
}

#[derive(Clone, Copy)]
pub enum Meter {
    Calls,
    Dollars,
    Tokens,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Spent {
    calls: f64,
    dollars: f64,
    #[serde(default)]
    tokens: f64,
}

impl Note for Spent {
    const NAME: &str = "spent";
}

impl Spent {
    fn of(&mut self, meter: Meter) -> &mut f64 {
        match meter {
            Meter::Calls => &mut self.calls,
            Meter::Dollars => &mut self.dollars,
            Meter::Tokens => &mut self.tokens,
        }
    }
}

impl Cache {
    pub fn new(
        run: Arc<RunHandle>,
        secrets: Arc<Secrets>,
        no_cache: bool,
        trial: Option<u32>,
    ) -> Result<Self, StoreError> {
        // In CI the store is most often new, and then every lookup would miss.
        let reads_other_runs = !no_cache && !run.is_alone()?;
        let spent = Mutex::new(run.note()?.unwrap_or_default());
        Ok(Self { run: Some(run), secrets, reads_other_runs, trial, spent })
    }

    /// The name that a model's answers are cached under. Each repeat of an evaluation has a separate cache.
    fn model_key(&self, model: &str) -> String {
        self.trial.map_or_else(|| model.into(), |trial| format!("{model} #{trial}"))
    }

    /// The reply that this run got, from any model, before it was interrupted.
    pub(super) fn own(&self, step: &str, key: &str) -> Option<StoredReply> {
        self.run.as_ref()?.own_answer(step, key).ok()?
    }

    /// What another run got from `model`: a reply, or all turns of a task that the host did.
    pub fn shared<A: DeserializeOwned>(&self, key: &str, model: &str) -> Result<Option<A>, StoreError> {
        let run = self.run.as_ref().filter(|_| self.reads_other_runs);
        run.map_or(Ok(None), |run| run.shared_answer(key, &self.model_key(model)))
    }

    /// Stores a reply, which only this run can read until it is shared. A reply that holds a secret is not stored,
    /// since a redacted copy would not be the same reply.
    pub(super) fn keep(&self, step: &str, key: &str, model: &str, answer: &StoredReply) {
        let mut texts = answer.reply.tool_calls.iter().map(|call| &call.arguments).chain([&answer.reply.text]);
        if texts.all(|text| self.secrets.redact(text) == **text) {
            let _ = self.write(|run| run.keep_answer(step, key, &self.model_key(model), answer));
        }
    }

    /// Makes these replies of a step available to other runs.
    pub fn share(&self, step: &str, keys: &[String]) {
        let _ = self.write(|run| run.share_answers(step, keys));
    }

    /// Stores all turns of a task that the host did, and makes them available to other runs.
    pub fn share_task(&self, step: &str, key: &str, model: &str, turns: &impl Serialize) -> Result<(), StoreError> {
        self.write(|run| run.keep_answer(step, key, &self.model_key(model), turns))?;
        self.write(|run| run.share_answers(step, &[key.into()]))
    }

    /// Deletes these replies of a step, so that a resumed run requests them again.
    pub fn forget(&self, step: &str, keys: &[String]) {
        let _ = self.write(|run| run.forget_answers(step, keys));
    }

    /// What the run has spent. Calls in progress count with their maximum.
    pub(super) fn spent(&self, meter: Meter) -> f64 {
        *self.spent.lock_unpoisoned().of(meter)
    }

    pub(super) fn set_spent(&self, meter: Meter, amount: f64) {
        let mut spent = self.spent.lock_unpoisoned();
        if std::mem::replace(spent.of(meter), amount) != amount {
            let _ = self.write(|run| run.update_note(*spent));
        }
    }

    /// Waits until all earlier writes would survive a kill.
    pub(super) async fn flushed(&self) {
        if let Some(run) = &self.run {
            run.store.database.settled().await;
        }
    }

    fn write(&self, write: impl FnOnce(&RunHandle) -> Result<(), StoreError>) -> Result<(), StoreError> {
        self.run.as_deref().map_or(Ok(()), write)
    }
}
