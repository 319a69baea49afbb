//! The cache of model answers, kept in the store. Store errors are ignored here: the journal's next write reports them.

use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};

use crate::external::model::{Meter, Reply, StoredReply, TurnKey, TurnStore};
use crate::external::store::{Note, RunHandle, StoreError};
use crate::review::Secrets;
use crate::runtime::agent::Exchange;
use crate::util::mutex::MutexExt;

pub struct Cache {
    run: Arc<RunHandle>,
    secrets: Arc<Secrets>,
    reads_other_runs: bool,
    trial: Option<u32>,
    spent: Mutex<Spent>,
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
        Ok(Self { spent: Mutex::new(run.note()?.unwrap_or_default()), run, secrets, reads_other_runs, trial })
    }

    /// The name that a model's answers are cached under. Each repeat of an evaluation has a separate cache.
    fn model_key(&self, model: &str) -> String {
        self.trial.map_or_else(|| model.into(), |trial| format!("{model} #{trial}"))
    }

    /// All turns of a task that the host did for another run.
    pub fn shared_task(&self, key: &str, model: &str) -> Result<Option<Vec<Exchange>>, StoreError> {
        match self.reads_other_runs {
            true => self.run.shared_answer(key, &self.model_key(model)),
            false => Ok(None),
        }
    }

    pub fn share_task(&self, step: &str, key: &str, model: &str, exchanges: &[Exchange]) -> Result<(), StoreError> {
        self.run.keep_answer(step, key, &self.model_key(model), &exchanges)?;
        self.run.share_answers(step, &[key.into()])
    }

    fn holds_secret(&self, reply: &Reply) -> bool {
        let mut texts = reply.tool_calls.iter().map(|call| &call.arguments).chain([&reply.text]);
        texts.any(|text| self.secrets.redact(text) != **text)
    }
}

impl TurnStore for Cache {
    fn own(&self, key: &TurnKey) -> Option<StoredReply> {
        self.run.own_answer(&key.step, &key.request).ok()?
    }

    fn shared(&self, key: &TurnKey, model: &str) -> Option<StoredReply> {
        self.reads_other_runs.then(|| self.run.shared_answer(&key.request, &self.model_key(model)).ok()?)?
    }

    /// An answer that holds a secret is not cached, since a redacted copy would not be the same answer.
    fn keep(&self, key: &TurnKey, model: &str, answer: &StoredReply) {
        if !self.holds_secret(&answer.reply) {
            let _ = self.run.keep_answer(&key.step, &key.request, &self.model_key(model), answer);
        }
    }

    fn share(&self, step: &str, requests: &[String]) {
        let _ = self.run.share_answers(step, requests);
    }

    fn forget(&self, step: &str, requests: &[String]) {
        let _ = self.run.forget_answers(step, requests);
    }

    fn spent(&self, meter: Meter) -> f64 {
        *self.spent.lock_unpoisoned().of(meter)
    }

    fn set_spent(&self, meter: Meter, amount: f64) {
        let mut spent = self.spent.lock_unpoisoned();
        if std::mem::replace(spent.of(meter), amount) != amount {
            let _ = self.run.update_note(*spent);
        }
    }

    fn flushed(&self) -> BoxFuture<'_, ()> {
        Box::pin(self.run.store.database.settled())
    }
}
