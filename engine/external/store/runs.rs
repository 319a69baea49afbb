//! [`Store`]: lists and prunes the runs, and reads the records of any of them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::{Row, params};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::database::{Database, from_json, to_json};
use super::lock::Lock;
use super::{Result, StoreError};
use crate::util::step_path::StepPath;

pub(super) const COLUMNS: &str = "id, state, workflow, dir, started";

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

#[derive(Clone, Serialize, Deserialize)]
pub struct JournalRow<Entry = Json> {
    pub step: StepPath,
    pub inputs: String,
    pub entry: Entry,
}

/// Clones share one connection.
#[derive(Clone)]
pub struct Store {
    pub home: PathBuf,
    pub database: Arc<Database>,
}

impl Store {
    /// Opens the store, creating it if needed.
    pub fn open(home: &Path) -> Result<Self> {
        Ok(Self { home: home.into(), database: Arc::new(Database::open(home)?) })
    }

    /// Lists all runs, newest first.
    pub fn runs(&self) -> Result<Vec<RunInfo>> {
        let sql = format!("SELECT {COLUMNS} FROM runs ORDER BY number DESC");
        let mut runs: Vec<RunInfo> = self.database.rows(&sql, [], run_info)?;
        for info in runs.iter_mut().filter(|info| info.status == State::Running) {
            if !Lock::is_taken(&self.home, &info.run) {
                // The run may have finished normally since it was listed.
                let sql = "SELECT state FROM runs WHERE id = ? AND state != 'running'";
                let state: Option<String> = self.database.value(sql, [&info.run])?;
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
            (Some(one), Some(other)) => {
                Err(StoreError::failed(format!("`{word}` could be {} or {}", one.run, other.run))
                    .hint("give more of the id; `moot runs` lists them"))
            }
            (None, _) => Err(unknown(word)),
        }
    }

    pub fn note<N: Note>(&self, run: &str) -> Result<Option<N>> {
        let sql = "SELECT json FROM notes JOIN runs ON run = number WHERE id = ? AND name = ?";
        self.database.record(sql, [run, N::NAME])
    }

    /// Like `note`, for a note without which the run is damaged.
    pub fn required_note<N: Note>(&self, run: &str) -> Result<N> {
        self.note(run)?.ok_or_else(|| StoreError::damaged(format!("it has no {}", N::NAME)))
    }

    /// The finding with this id, from the newest report that has one.
    pub fn reported_finding(&self, id: &str) -> Result<Option<Json>> {
        let sql = "SELECT finding.value FROM notes, json_each(notes.json, '$.findings') AS finding \
            WHERE name = 'report' AND instr(notes.json, ?1) \
            AND CASE finding.type WHEN 'object' THEN finding.value ->> 'id' = ?1 END ORDER BY run DESC LIMIT 1";
        self.database.record(sql, [id])
    }

    /// The ids of reported findings that start with `prefix`.
    pub fn reported_ids(&self, prefix: &str) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT finding.value ->> 'id' FROM notes, json_each(notes.json, '$.findings') AS finding \
            WHERE name = 'report' AND instr(notes.json, ?1) \
            AND CASE finding.type WHEN 'object' THEN instr(finding.value ->> 'id', ?1) = 1 END";
        self.database.rows(sql, [prefix], |row| row.get(0))
    }

    /// An append-only list of notes. Any process may add the next one, without locking the run.
    pub fn series<T: DeserializeOwned>(&self, run: &str, name: &str) -> Result<Vec<T>> {
        // `0` is the character after `/`.
        let sql = "SELECT json FROM notes JOIN runs ON run = number
                   WHERE id = ?1 AND name > ?2 || '/' AND name < ?2 || '0' ORDER BY name";
        let rows: Vec<String> = self.database.rows(sql, [run, name], |row| row.get(0))?;
        rows.iter().map(|json| from_json(json)).collect()
    }

    /// Returns false if another process has already added a note at this index.
    pub fn extend_series(&self, run: &str, name: &str, index: usize, record: &impl Serialize) -> Result<bool> {
        let sql = "INSERT OR IGNORE INTO notes SELECT number, ?, ? FROM runs WHERE id = ?";
        let row = params![format!("{name}/{index:08}"), to_json(record)?, run];
        Ok(self.database.write(|db| db.execute(sql, row))? > 0)
    }

    /// A run's journal, in the order in which it was written.
    pub fn journal<E: DeserializeOwned>(&self, run: &str) -> Result<Vec<JournalRow<E>>> {
        let sql =
            "SELECT step, inputs, json FROM journal JOIN runs ON run = number WHERE id = ? ORDER BY journal.rowid";
        let rows: Vec<(String, String, String)> = self.database.rows(sql, [run], |row| row.try_into())?;
        rows.into_iter()
            .map(|(step, inputs, json)| Ok(JournalRow { step: step.as_str().into(), inputs, entry: from_json(&json)? }))
            .collect()
    }

    /// The blobs of a run whose ids begin with `start`.
    pub fn blobs_with_prefix(&self, run: &str, start: &str) -> Result<Vec<Vec<u8>>> {
        let sql = "SELECT bytes FROM runs JOIN blob_uses ON run = number JOIN blobs ON blobs.id = blob
                   WHERE runs.id = ? AND (instr(blob, ?) = 1 OR instr(blob, ?) = 1) ORDER BY blob";
        let key = [run, start, &private_blob_id(run, start)];
        self.database.rows(sql, key, |row| row.get(0))
    }

    pub fn blob(&self, run: &str, id: &str) -> Result<Vec<u8>> {
        let sql = "SELECT bytes FROM blobs WHERE id IN (?, ?) ORDER BY length(id) DESC";
        let ids = [id, &private_blob_id(run, id)];
        self.database.value(sql, ids)?.ok_or_else(|| StoreError::damaged(format!("the blob {id} is missing")))
    }

    /// Removes the least recently used runs, except those that are suspended or locked. Each run has its own copy of
    /// each answer and its own reference to each blob, so answers and blobs are evicted in the same order.
    pub fn prune(&self, max_bytes: u64) -> Result<()> {
        if self.bytes()? <= max_bytes {
            return Ok(());
        }
        let sql = "SELECT id FROM runs WHERE state != 'suspended' ORDER BY used, number";
        let runs: Vec<String> = self.database.rows(sql, [], |row| row.get(0))?;
        for run in runs.iter().filter(|run| !Lock::is_taken(&self.home, run)) {
            let Some(lock) = Lock::take(&self.home, run)? else { continue };
            let sql = "DELETE FROM runs WHERE id = ? AND state != 'suspended'";
            if self.database.write(|db| db.execute(sql, [run]))? > 0 {
                lock.remove_file();
            }
            if self.bytes()? <= max_bytes {
                break;
            }
        }
        // The pragma frees one page for each row that is read from it.
        self.database.read(|db| db.pragma_query(None, "incremental_vacuum", |_| Ok(())))
    }

    fn bytes(&self) -> Result<u64> {
        let sql = "SELECT (page_count - freelist_count) * page_size
                   FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        self.database.read(|db| db.query_row(sql, [], |row| row.get(0))).map(i64::unsigned_abs)
    }
}

pub(super) fn run_info(row: &Row) -> rusqlite::Result<RunInfo> {
    let status = State::named(row.get_ref(1)?.as_str()?);
    Ok(RunInfo { run: row.get(0)?, status, workflow: row.get(2)?, dir: row.get(3)?, started: row.get(4)? })
}

pub(super) fn unknown(word: &str) -> StoreError {
    StoreError::failed(format!("there is no run `{word}`")).hint("`moot runs` lists those in this MOOT_HOME")
}

/// An imported blob may not match its id, so it gets an id that no other run looks up.
pub(super) fn private_blob_id(run: &str, id: &str) -> String {
    format!("{run}/{id}")
}
