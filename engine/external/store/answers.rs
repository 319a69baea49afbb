//! Stores the models' answers. Each answer belongs to a run, which may share it with later runs.

use rusqlite::{OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::batch::Subject;
use super::runs::{json, parsed};
use super::{Result, RunHandle};

impl RunHandle {
    /// This run's answer in one turn of a step. Here and below, `request` is a hash of the turn's request.
    pub fn own_answer<A: DeserializeOwned>(&self, step: &str, request: &str) -> Result<Option<A>> {
        self.look_up("SELECT json FROM answers WHERE run = ? AND step = ? AND request = ?", step, request)
    }

    /// The latest answer that another run got from this model for the same request.
    pub fn shared_answer<A: DeserializeOwned>(&self, request: &str, model: &str) -> Result<Option<A>> {
        let sql = "SELECT json FROM answers WHERE request = ? AND model = ? AND is_shared AND run != ?
                   ORDER BY rowid DESC";
        let key = params![request, model, self.number];
        parsed(self.store.read(|db| db.prepare_cached(sql)?.query_row(key, |row| row.get(0)).optional())?)
    }

    /// Saves an answer. Other runs do not see the answer until it is shared.
    pub fn keep_answer(&self, step: &str, request: &str, model: &str, answer: &impl Serialize) -> Result<()> {
        let answer = json(answer)?;
        let run = self.number;
        let key = [step, request, model].map(String::from);
        let sql = match self.known_keys.add(step, request) {
            true => "INSERT INTO answers VALUES (?, ?, ?, ?, FALSE, ?)",
            false => "REPLACE INTO answers VALUES (?, ?, ?, ?, FALSE, ?)",
        };
        self.store.write_batched(Subject::Step(step), move |db| {
            let [step, request, model] = &key;
            db.prepare_cached(sql)?.execute(params![run, step, request, model, answer]).map(drop)
        })
    }

    pub fn share_answers(&self, step: &str, requests: &[String]) -> Result<()> {
        self.for_each("UPDATE answers SET is_shared = TRUE WHERE run = ? AND step = ? AND request = ?", step, requests)
    }

    pub fn forget_answers(&self, step: &str, requests: &[String]) -> Result<()> {
        self.for_each("DELETE FROM answers WHERE run = ? AND step = ? AND request = ?", step, requests)
    }

    fn for_each(&self, sql: &'static str, step: &str, requests: &[String]) -> Result<()> {
        let run = self.number;
        let owned = step.to_owned();
        let requests = requests.to_vec();
        self.store.write_batched(Subject::Step(step), move |db| {
            let mut statement = db.prepare_cached(sql)?;
            requests.iter().try_for_each(|request| statement.execute(params![run, owned, request]).map(drop))
        })
    }
}
