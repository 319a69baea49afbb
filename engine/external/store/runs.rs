//! [`Store`]: what concerns all runs, such as searching their reports and pruning them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::Result;
use super::database::Database;
use super::lock::Lock;
use crate::util::step_path::StepPath;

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

    pub(super) fn named(name: &str) -> Self {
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
