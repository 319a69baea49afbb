//! [`RunHandle`]: writes the notes, the journal, the blobs and the models' answers of one run.

use std::collections::BTreeMap;
use std::sync::Arc;

use rusqlite::Error::ToSqlConversionFailure;
use rusqlite::{Connection, Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::database::{Subject, to_json};
use super::known_keys::KnownKeys;
use super::lock::Lock;
use super::runs::{COLUMNS, JournalRow, Note, RunInfo, State, Store, private_blob_id, run_info, unknown};
use super::{Result, StoreError};

/// Blobs with their ids. Each blob is stored once, however many runs use it.
pub type Blobs = Vec<(String, Arc<[u8]>)>;

/// An open run. While the handle holds the lock, only this process may write to the run.
pub struct RunHandle {
    pub store: Store,
    /// The run's row at the time that the handle was opened.
    pub info: RunInfo,
    number: i64,
    /// `None` if the run was opened only for reading.
    lock: Option<Lock>,
    known_keys: KnownKeys,
}

impl RunHandle {
    pub fn create<N: Note>(store: &Store, info: RunInfo, first: &N) -> Result<Self> {
        let lock = take_lock(store, &info.run)?;
        let first = to_json(first)?;
        let RunInfo { run, status, workflow, dir, started } = &info;
        let number = store.database.write(|db| {
            let sql = format!("INSERT INTO runs ({COLUMNS}, used) VALUES (?, ?, ?, ?, ?, ?)");
            db.execute(&sql, params![run, status.name(), workflow, dir, started, now()])?;
            let number = db.last_insert_rowid();
            put_note(db, number, N::NAME, &first).map(|()| number)
        })?;
        Ok(Self { store: store.clone(), info, number, lock: Some(lock), known_keys: KnownKeys::empty() })
    }

    pub fn lock(store: &Store, run: &str) -> Result<Self> {
        let lock = Some(take_lock(store, run)?);
        Ok(Self { lock, ..Self::read_only(store, run)? })
    }

    /// Opens a run without its lock. Another process may hold the run.
    pub fn read_only(store: &Store, run: &str) -> Result<Self> {
        let sql = format!("SELECT {COLUMNS}, number FROM runs WHERE id = ?");
        let mut found = store.database.rows(&sql, [run], |row| Ok((run_info(row)?, row.get(5)?)))?;
        let (info, number) = found.pop().ok_or_else(|| unknown(run))?;
        Ok(Self { store: store.clone(), info, number, lock: None, known_keys: KnownKeys::default() })
    }

    pub fn note<N: Note>(&self) -> Result<Option<N>> {
        self.store.note(&self.info.run)
    }

    /// Whether the store has no other run.
    pub fn is_alone(&self) -> Result<bool> {
        let sql = "SELECT NOT EXISTS (SELECT 1 FROM runs WHERE number != ?)";
        self.store.database.read(|db| db.query_row(sql, [self.number], |row| row.get(0)))
    }

    pub fn set_note<N: Note>(&self, note: &N) -> Result<()> {
        let note = to_json(note)?;
        self.store.database.write(|db| put_note(db, self.number, N::NAME, &note))
    }

    /// Like `set_note`, for a note that changes often. Inside `Database::batching`, the commit comes later.
    pub fn update_note<N: Note + Send + 'static>(&self, note: N) -> Result<()> {
        let run = self.number;
        self.store.database.write_batched(Subject::Note(run, N::NAME), move |db| {
            let json = to_json(&note).map_err(|error| ToSqlConversionFailure(error.message.into()))?;
            put_note(db, run, N::NAME, &json)
        })
    }

    /// Changes the run's state and one of its notes in a single transaction.
    pub fn set_state<N: Note>(&self, state: State, note: &N) -> Result<()> {
        let note = to_json(note)?;
        self.store.database.write(|db| {
            let sql = "UPDATE runs SET state = ?, used = ? WHERE number = ?";
            db.execute(sql, params![state.name(), now(), self.number])?;
            put_note(db, self.number, N::NAME, &note)
        })?;
        if let Some(lock) = self.lock.as_ref().filter(|_| state.is_finished()) {
            lock.remove_file();
        }
        Ok(())
    }

    pub fn entry<E: DeserializeOwned>(&self, step: &str, inputs: &str) -> Result<Option<E>> {
        self.look_up("SELECT json FROM journal WHERE run = ? AND step = ? AND inputs = ?", step, inputs)
    }

    /// Reads the one record that `sql` selects by this run, a step and a hash.
    fn look_up<T: DeserializeOwned>(&self, sql: &str, step: &str, hash: &str) -> Result<Option<T>> {
        if !self.known_keys.may_have(step, hash) {
            return Ok(None);
        }
        self.store.database.commit_step(step)?;
        self.store.database.record(sql, params![self.number, step, hash])
    }

    /// The hash of the inputs of the step's latest entry.
    pub fn last_inputs(&self, step: &str) -> Result<Option<String>> {
        let sql = "SELECT inputs FROM journal WHERE run = ? AND step = ? ORDER BY rowid DESC";
        self.store.database.commit_step(step)?;
        self.store.database.value(sql, params![self.number, step])
    }

    /// Saves an entry with its blobs. Inside `Database::batching`, the commit comes later.
    pub fn record(&self, step: &str, inputs: &str, entry: &impl Serialize, blobs: &Blobs) -> Result<()> {
        let run = self.number;
        let entry = to_json(entry)?;
        let key = [step, inputs].map(String::from);
        let blobs = blobs.clone();
        let sql = match self.known_keys.add(step, inputs) {
            true => "INSERT INTO journal VALUES (?, ?, ?, ?)",
            false => "REPLACE INTO journal VALUES (?, ?, ?, ?)",
        };
        self.store.database.write_batched(Subject::Step(step), move |db| {
            let [step, inputs] = &key;
            put_blobs(db, run, &blobs)?;
            db.prepare_cached(sql)?.execute(params![run, step, inputs, entry]).map(drop)
        })
    }

    pub fn keep_blobs(&self, blobs: &Blobs) -> Result<()> {
        self.store.database.write(|db| put_blobs(db, self.number, blobs))
    }

    pub fn blobs(&self) -> Result<BTreeMap<String, Vec<u8>>> {
        let sql = "SELECT id, bytes FROM blobs JOIN blob_uses ON blob = id WHERE run = ?";
        let plain = |row: &Row| {
            let id: String = row.get(0)?;
            Ok((id.strip_prefix(&private_blob_id(&self.info.run, "")).map_or(id.clone(), String::from), row.get(1)?))
        };
        Ok(self.store.database.rows(sql, [self.number], plain)?.into_iter().collect())
    }

    /// If two rows have the same key, the first is kept.
    pub fn import_rows(&self, journal: &[JournalRow], blobs: &BTreeMap<String, Vec<u8>>) -> Result<()> {
        self.store.database.write(|db| {
            for JournalRow { step, inputs, entry } in journal {
                self.known_keys.add(step.as_str(), inputs);
                let row = params![self.number, step.as_str(), inputs, entry.to_string()];
                db.prepare_cached("INSERT OR IGNORE INTO journal VALUES (?, ?, ?, ?)")?.execute(row)?;
            }
            for (id, bytes) in blobs {
                let id = private_blob_id(&self.info.run, id);
                db.prepare_cached("INSERT INTO blobs VALUES (?, ?)")?.execute(params![id, bytes])?;
                db.prepare_cached("INSERT INTO blob_uses VALUES (?, ?)")?.execute(params![self.number, id])?;
            }
            Ok(())
        })
    }

    /// This run's answer in one turn of a step. Here and below, `request` is a hash of the turn's request.
    pub fn own_answer<A: DeserializeOwned>(&self, step: &str, request: &str) -> Result<Option<A>> {
        self.look_up("SELECT json FROM answers WHERE run = ? AND step = ? AND request = ?", step, request)
    }

    /// The latest answer that another run got from this model for the same request.
    pub fn shared_answer<A: DeserializeOwned>(&self, request: &str, model: &str) -> Result<Option<A>> {
        let sql = "SELECT json FROM answers WHERE request = ? AND model = ? AND is_shared AND run != ?
                   ORDER BY rowid DESC";
        self.store.database.record(sql, params![request, model, self.number])
    }

    /// Saves an answer. Other runs do not see the answer until it is shared.
    pub fn keep_answer(&self, step: &str, request: &str, model: &str, answer: &impl Serialize) -> Result<()> {
        let answer = to_json(answer)?;
        let run = self.number;
        let key = [step, request, model].map(String::from);
        let sql = match self.known_keys.add(step, request) {
            true => "INSERT INTO answers VALUES (?, ?, ?, ?, FALSE, ?)",
            false => "REPLACE INTO answers VALUES (?, ?, ?, ?, FALSE, ?)",
        };
        self.store.database.write_batched(Subject::Step(step), move |db| {
            let [step, request, model] = &key;
            db.prepare_cached(sql)?.execute(params![run, step, request, model, answer]).map(drop)
        })
    }

    pub fn share_answers(&self, step: &str, requests: &[String]) -> Result<()> {
        let sql = "UPDATE answers SET is_shared = TRUE WHERE run = ? AND step = ? AND request = ?";
        self.update_answers(sql, step, requests)
    }

    pub fn forget_answers(&self, step: &str, requests: &[String]) -> Result<()> {
        self.update_answers("DELETE FROM answers WHERE run = ? AND step = ? AND request = ?", step, requests)
    }

    fn update_answers(&self, sql: &'static str, step: &str, requests: &[String]) -> Result<()> {
        let run = self.number;
        let owned = step.to_owned();
        let requests = requests.to_vec();
        self.store.database.write_batched(Subject::Step(step), move |db| {
            let mut statement = db.prepare_cached(sql)?;
            requests.iter().try_for_each(|request| statement.execute(params![run, owned, request]).map(drop))
        })
    }
}

fn take_lock(store: &Store, run: &str) -> Result<Lock> {
    let message = format!("run {run} is running in another process");
    Lock::take(&store.home, run)?.ok_or_else(|| StoreError::failed(message).hint("wait for that one to end, or end it"))
}

fn put_note(db: &Connection, run: i64, name: &str, json: &str) -> rusqlite::Result<()> {
    let sql = "INSERT INTO notes VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET json = excluded.json";
    db.prepare_cached(sql)?.execute(params![run, name, json]).map(drop)
}

fn put_blobs(db: &Connection, run: i64, blobs: &Blobs) -> rusqlite::Result<()> {
    // Inserting in the order of the index touches each of its pages only once.
    let mut blobs = Vec::from_iter(blobs);
    blobs.sort_by_key(|(id, _)| id);
    for (id, bytes) in blobs {
        db.prepare_cached("INSERT OR IGNORE INTO blobs VALUES (?, ?)")?.execute(params![id, &**bytes])?;
        db.prepare_cached("INSERT OR IGNORE INTO blob_uses VALUES (?, ?)")?.execute(params![run, id])?;
    }
    Ok(())
}

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
