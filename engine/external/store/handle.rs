//! [`RunHandle`]: reads and writes the notes, the journal, the blobs and the models' answers of one run.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rusqlite::Error::ToSqlConversionFailure;
use rusqlite::{Connection, Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::database::{Subject, from_json, to_json};
use super::known_keys::KnownKeys;
use super::lock::Lock;
use super::runs::{JournalRow, Note, RunInfo, State, Store};
use super::{Result, StoreError};

const COLUMNS: &str = "id, state, workflow, dir, started";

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
    /// Adds a run that starts now, together with its first note.
    pub fn create<N: Note>(store: &Store, workflow: &str, dir: &Path, first: &N) -> Result<Self> {
        let started = jiff::Timestamp::now();
        let info = RunInfo {
            run: format!("{}-{:06x}", started.strftime("%Y%m%d-%H%M%S"), fastrand::u32(..1 << 24)),
            status: State::Running,
            workflow: workflow.into(),
            dir: dir.to_string_lossy().into_owned(),
            started: format!("{started:.0}"),
        };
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

    /// All runs, newest first. They are not locked, so other processes may hold them.
    pub fn all(store: &Store) -> Result<Vec<Self>> {
        let read = |row: &Row| {
            let status = State::named(row.get_ref(1)?.as_str()?);
            let info =
                RunInfo { run: row.get(0)?, status, workflow: row.get(2)?, dir: row.get(3)?, started: row.get(4)? };
            Ok(Self { store: store.clone(), info, number: row.get(5)?, lock: None, known_keys: KnownKeys::default() })
        };
        let sql = format!("SELECT {COLUMNS}, number FROM runs ORDER BY number DESC");
        let mut runs = store.database.rows(&sql, [], read)?;
        for run in &mut runs {
            if run.info.status == State::Running && !Lock::is_taken(&store.home, &run.info.run) {
                // The run may have finished normally since it was listed.
                run.info.status = run.state()?.filter(|state| *state != State::Running).unwrap_or(State::Interrupted);
            }
        }
        Ok(runs)
    }

    /// Finds the run that `word` names: `last`, an id, or a prefix of exactly one id.
    pub fn find(store: &Store, word: &str) -> Result<Self> {
        let is_meant = |run: &Self| word == "last" || (!word.is_empty() && run.info.run.starts_with(word));
        let mut meant = Self::all(store)?.into_iter().filter(is_meant);
        let one = meant.next().ok_or_else(|| unknown(word))?;
        let Some(other) = meant.next().filter(|_| word != "last") else { return Ok(one) };
        let message = format!("`{word}` could be {} or {}", one.info.run, other.info.run);
        Err(StoreError::failed(message).hint("give more of the id; `moot runs` lists them"))
    }

    /// Takes the lock, and reads the state again, which another process may have changed until then.
    pub fn lock(mut self) -> Result<Self> {
        self.lock = Some(take_lock(&self.store, &self.info.run)?);
        self.info.status = self.state()?.ok_or_else(|| unknown(&self.info.run))?;
        Ok(self)
    }

    /// The stored state, or `None` if the run has been pruned.
    fn state(&self) -> Result<Option<State>> {
        let name: Option<String> =
            self.store.database.value("SELECT state FROM runs WHERE id = ?", [&self.info.run])?;
        Ok(name.as_deref().map(State::named))
    }

    pub fn note<N: Note>(&self) -> Result<Option<N>> {
        let sql = "SELECT json FROM notes JOIN runs ON run = number WHERE id = ? AND name = ?";
        self.store.database.record(sql, [self.info.run.as_str(), N::NAME])
    }

    /// Like `note`, for a note without which the run is damaged.
    pub fn required_note<N: Note>(&self) -> Result<N> {
        self.note()?.ok_or_else(|| StoreError::damaged(format!("it has no {}", N::NAME)))
    }

    /// An append-only list of notes. Any process may add the next one, without locking the run.
    pub fn series<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<T>> {
        // `0` is the character after `/`.
        let sql = "SELECT json FROM notes JOIN runs ON run = number
                   WHERE id = ?1 AND name > ?2 || '/' AND name < ?2 || '0' ORDER BY name";
        let rows: Vec<String> = self.store.database.rows(sql, [self.info.run.as_str(), name], |row| row.get(0))?;
        rows.iter().map(|json| from_json(json)).collect()
    }

    /// Returns false if another process has already added a note at this index.
    pub fn extend_series(&self, name: &str, index: usize, record: &impl Serialize) -> Result<bool> {
        let sql = "INSERT OR IGNORE INTO notes SELECT number, ?, ? FROM runs WHERE id = ?";
        let row = params![format!("{name}/{index:08}"), to_json(record)?, self.info.run];
        Ok(self.store.database.write(|db| db.execute(sql, row))? > 0)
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

    /// The journal, in the order in which it was written.
    pub fn journal<E: DeserializeOwned>(&self) -> Result<Vec<JournalRow<E>>> {
        let sql =
            "SELECT step, inputs, json FROM journal JOIN runs ON run = number WHERE id = ? ORDER BY journal.rowid";
        let rows: Vec<(String, String, String)> =
            self.store.database.rows(sql, [&self.info.run], |row| row.try_into())?;
        rows.into_iter()
            .map(|(step, inputs, json)| Ok(JournalRow { step: step.as_str().into(), inputs, entry: from_json(&json)? }))
            .collect()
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

    pub fn blob(&self, id: &str) -> Result<Vec<u8>> {
        let sql = "SELECT bytes FROM blobs WHERE id IN (?, ?) ORDER BY length(id) DESC";
        let bytes = self.store.database.value(sql, [id, &self.private_blob_id(id)])?;
        bytes.ok_or_else(|| StoreError::damaged(format!("the blob {id} is missing")))
    }

    /// The blobs whose ids begin with `start`.
    pub fn blobs_with_prefix(&self, start: &str) -> Result<Vec<Vec<u8>>> {
        let sql = "SELECT bytes FROM runs JOIN blob_uses ON run = number JOIN blobs ON blobs.id = blob
                   WHERE runs.id = ? AND (instr(blob, ?) = 1 OR instr(blob, ?) = 1) ORDER BY blob";
        self.store.database.rows(sql, params![self.info.run, start, self.private_blob_id(start)], |row| row.get(0))
    }

    /// An imported blob may not match its id, so it gets an id that no other run looks up.
    fn private_blob_id(&self, id: &str) -> String {
        format!("{}/{id}", self.info.run)
    }

    pub fn blobs(&self) -> Result<BTreeMap<String, Vec<u8>>> {
        let sql = "SELECT id, bytes FROM blobs JOIN blob_uses ON blob = id WHERE run = ?";
        let plain = |row: &Row| {
            let id: String = row.get(0)?;
            Ok((id.strip_prefix(&self.private_blob_id("")).map_or(id.clone(), String::from), row.get(1)?))
        };
        Ok(self.store.database.rows(sql, [self.number], plain)?.into_iter().collect())
    }

    /// If two rows have the same key, the first is kept.
    pub fn import_rows(&self, journal: &[JournalRow], blobs: Blobs) -> Result<()> {
        let blobs = blobs.into_iter().map(|(id, bytes)| (self.private_blob_id(&id), bytes)).collect();
        self.store.database.write(|db| {
            for JournalRow { step, inputs, entry } in journal {
                self.known_keys.add(step.as_str(), inputs);
                let row = params![self.number, step.as_str(), inputs, entry.to_string()];
                db.prepare_cached("INSERT OR IGNORE INTO journal VALUES (?, ?, ?, ?)")?.execute(row)?;
            }
            put_blobs(db, self.number, &blobs)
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

fn unknown(word: &str) -> StoreError {
    StoreError::failed(format!("there is no run `{word}`")).hint("`moot runs` lists those in this MOOT_HOME")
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
