//! Stores the list of runs, and the notes of each run.

use std::path::Path;

use rusqlite::Error::ToSqlConversionFailure;
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::batch::Subject;
use super::known_keys::KnownKeys;
use super::lock::Lock;
use super::{Result, Store, StoreError};

const COLUMNS: &str = "id, state, workflow, dir, started";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Running,
    /// Stopped by Ctrl-C, or killed.
    Interrupted,
    Suspended,
    Failed,
    Done,
    Partial,
    Stopped,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Interrupted => "interrupted",
            Self::Suspended => "suspended",
            Self::Failed => "failed",
            Self::Done => "done",
            Self::Partial => "partial",
            Self::Stopped => "stopped",
        }
    }

    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Partial | Self::Stopped)
    }

    fn named(name: &str) -> Self {
        let known = [Self::Running, Self::Suspended, Self::Failed, Self::Done, Self::Partial, Self::Stopped];
        known.into_iter().find(|state| state.name() == name).unwrap_or(Self::Interrupted)
    }
}

/// A row of the list of runs.
#[derive(Clone, Debug, Serialize)]
pub struct RunInfo {
    pub run: String,
    pub status: State,
    pub workflow: String,
    pub dir: String,
    pub started: String,
}

impl RunInfo {
    pub fn starting_now(workflow: &str, dir: &Path) -> Self {
        let started = jiff::Timestamp::now();
        Self {
            run: format!("{}-{:06x}", started.strftime("%Y%m%d-%H%M%S"), fastrand::u32(..1 << 24)),
            status: State::Running,
            workflow: workflow.into(),
            dir: dir.to_string_lossy().into_owned(),
            started: format!("{started:.0}"),
        }
    }
}

/// A named JSON record. A run has at most one note of each name.
pub trait Note: Serialize + DeserializeOwned {
    const NAME: &str;
}

/// An open run. While the handle holds the lock, only this process may write to the run.
pub struct RunHandle {
    pub store: Store,
    /// The run's row at the time that the handle was opened.
    pub info: RunInfo,
    pub(super) number: i64,
    /// `None` if the run was opened only for reading.
    lock: Option<Lock>,
    pub(super) known_keys: KnownKeys,
}

impl Store {
    pub fn create<N: Note>(&self, info: RunInfo, first: &N) -> Result<RunHandle> {
        let lock = self.lock(&info.run)?;
        let first = json(first)?;
        let RunInfo { run, status, workflow, dir, started } = &info;
        let number = self.write(|db| {
            let sql = format!("INSERT INTO runs ({COLUMNS}, used) VALUES (?, ?, ?, ?, ?, ?)");
            db.execute(&sql, params![run, status.name(), workflow, dir, started, now()])?;
            let number = db.last_insert_rowid();
            put_note(db, number, N::NAME, &first).map(|()| number)
        })?;
        Ok(RunHandle { store: self.clone(), info, number, lock: Some(lock), known_keys: KnownKeys::empty() })
    }

    pub fn lock_run(&self, run: &str) -> Result<RunHandle> {
        let lock = Some(self.lock(run)?);
        Ok(RunHandle { lock, ..self.read_run(run)? })
    }

    /// Opens a run without its lock, only for reading. Another process may hold the run.
    pub fn read_run(&self, run: &str) -> Result<RunHandle> {
        let sql = format!("SELECT {COLUMNS}, number FROM runs WHERE id = ?");
        let found = self.read(|db| db.query_row(&sql, [run], |row| Ok((run_info(row)?, row.get(5)?))).optional())?;
        let (info, number) = found.ok_or_else(|| unknown(run))?;
        Ok(RunHandle { store: self.clone(), info, number, lock: None, known_keys: KnownKeys::default() })
    }

    /// Lists all runs, newest first.
    pub fn runs(&self) -> Result<Vec<RunInfo>> {
        let sql = format!("SELECT {COLUMNS} FROM runs ORDER BY number DESC");
        let mut runs: Vec<RunInfo> = self.read(|db| db.prepare(&sql)?.query_map([], run_info)?.collect())?;
        for info in runs.iter_mut().filter(|info| info.status == State::Running) {
            if !Lock::is_taken(&self.home, &info.run) {
                // The run may have finished normally since it was listed.
                let sql = "SELECT state FROM runs WHERE id = ? AND state != 'running'";
                let state: Option<String> =
                    self.read(|db| db.query_row(sql, [&info.run], |row| row.get(0)).optional())?;
                info.status = state.map_or(State::Interrupted, |state| State::named(&state));
            }
        }
        Ok(runs)
    }

    /// Finds the run that `word` names: `last`, an id, or a prefix of exactly one id.
    pub fn find(&self, word: &str) -> Result<RunInfo> {
        let is_meant = |info: &RunInfo| word == "last" || (!word.is_empty() && info.run.starts_with(word));
        let mut meant = self.runs()?.into_iter().filter(is_meant);
        match (meant.next(), meant.next().filter(|_| word != "last")) {
            (Some(one), None) => Ok(one),
            (Some(one), Some(other)) => Err(StoreError::new(
                format!("`{word}` could be {} or {}", one.run, other.run),
                "give more of the id; `moot runs` lists them".to_owned(),
            )),
            (None, _) => Err(unknown(word)),
        }
    }

    pub fn note<N: Note>(&self, run: &str) -> Result<Option<N>> {
        let sql = "SELECT json FROM notes JOIN runs ON run = number WHERE id = ? AND name = ?";
        parsed(self.read(|db| db.query_row(sql, [run, N::NAME], |row| row.get(0)).optional())?)
    }

    /// Like `note`, for a note without which the run is damaged.
    pub fn required_note<N: Note>(&self, run: &str) -> Result<N> {
        self.note(run)?.ok_or_else(|| StoreError::damaged(format!("it has no {}", N::NAME)))
    }

    /// The finding with this id, from the newest report that has one.
    pub fn reported_finding(&self, id: &str) -> Result<Option<serde_json::Value>> {
        let sql = "SELECT finding.value FROM notes, json_each(notes.json, '$.findings') AS finding \
            WHERE name = 'report' AND instr(notes.json, ?1) \
            AND CASE finding.type WHEN 'object' THEN finding.value ->> 'id' = ?1 END ORDER BY run DESC LIMIT 1";
        parsed(self.read(|db| db.query_row(sql, [id], |row| row.get(0)).optional())?)
    }

    /// The ids of reported findings that start with `prefix`.
    pub fn reported_ids(&self, prefix: &str) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT finding.value ->> 'id' FROM notes, json_each(notes.json, '$.findings') AS finding \
            WHERE name = 'report' AND instr(notes.json, ?1) \
            AND CASE finding.type WHEN 'object' THEN instr(finding.value ->> 'id', ?1) = 1 END";
        self.read(|db| db.prepare(sql)?.query_map([prefix], |row| row.get(0))?.collect())
    }

    fn lock(&self, run: &str) -> Result<Lock> {
        let hint = "wait for that one to end, or end it".to_owned();
        Lock::take(&self.home, run)?
            .ok_or_else(|| StoreError::new(format!("run {run} is running in another process"), hint))
    }
}

impl RunHandle {
    pub fn note<N: Note>(&self) -> Result<Option<N>> {
        self.store.note(&self.info.run)
    }

    /// Whether the store has no other run.
    pub fn is_alone(&self) -> Result<bool> {
        let sql = "SELECT NOT EXISTS (SELECT 1 FROM runs WHERE number != ?)";
        self.store.read(|db| db.query_row(sql, [self.number], |row| row.get(0)))
    }

    pub fn set_note<N: Note>(&self, note: &N) -> Result<()> {
        let note = json(note)?;
        self.store.write(|db| put_note(db, self.number, N::NAME, &note))
    }

    /// Like `set_note`, for a note that changes often. Inside `Store::batching`, the commit comes later.
    pub fn update_note<N: Note + Send + 'static>(&self, note: N) -> Result<()> {
        let run = self.number;
        self.store.write_batched(Subject::Note(run, N::NAME), move |db| {
            let json = json(&note).map_err(|error| ToSqlConversionFailure(error.message.into()))?;
            put_note(db, run, N::NAME, &json)
        })
    }

    /// Changes the run's state and one of its notes in a single transaction.
    pub fn set_state<N: Note>(&self, state: State, note: &N) -> Result<()> {
        let note = json(note)?;
        self.store.write(|db| {
            db.execute(
                "UPDATE runs SET state = ?, used = ? WHERE number = ?",
                params![state.name(), now(), self.number],
            )?;
            put_note(db, self.number, N::NAME, &note)
        })?;
        if let Some(lock) = self.lock.as_ref().filter(|_| state.is_finished()) {
            lock.remove_file();
        }
        Ok(())
    }
}

fn put_note(db: &Connection, run: i64, name: &str, json: &str) -> rusqlite::Result<()> {
    let sql = "INSERT INTO notes VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET json = excluded.json";
    db.prepare_cached(sql)?.execute(params![run, name, json]).map(drop)
}

fn run_info(row: &Row) -> rusqlite::Result<RunInfo> {
    let status = State::named(row.get_ref(1)?.as_str()?);
    Ok(RunInfo { run: row.get(0)?, status, workflow: row.get(2)?, dir: row.get(3)?, started: row.get(4)? })
}

fn unknown(word: &str) -> StoreError {
    StoreError::new(format!("there is no run `{word}`"), "`moot runs` lists those in this MOOT_HOME".to_owned())
}

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

pub(super) fn json(record: &impl Serialize) -> Result<String> {
    serde_json::to_string(record).map_err(|error| StoreError::new(format!("cannot save the run: {error}"), None))
}

pub(super) fn parsed<T: DeserializeOwned>(json: Option<String>) -> Result<Option<T>> {
    json.map(|json| serde_json::from_str(&json).map_err(StoreError::damaged)).transpose()
}
