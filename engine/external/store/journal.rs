//! Stores the journal entries of a run, and the blobs that the entries refer to.

use std::sync::Arc;

use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::batch::Subject;
use super::runs::{json, parsed};
use super::transfer::private_blob_id;
use super::{Result, RunHandle, Store, StoreError};
use crate::util::step_path::StepPath;

/// Blobs with their ids. Each blob is stored once, however many runs use it.
pub type Blobs = Vec<(String, Arc<[u8]>)>;

impl RunHandle {
    pub fn entry<E: DeserializeOwned>(&self, step: &str, inputs: &str) -> Result<Option<E>> {
        self.look_up("SELECT json FROM journal WHERE run = ? AND step = ? AND inputs = ?", step, inputs)
    }

    /// Reads the one record that `sql` selects by this run, a step and a hash.
    pub(super) fn look_up<T: DeserializeOwned>(&self, sql: &str, step: &str, hash: &str) -> Result<Option<T>> {
        if !self.known_keys.may_have(step, hash) {
            return Ok(None);
        }
        let key = params![self.number, step, hash];
        parsed(self.store.read_step(step, |db| db.prepare_cached(sql)?.query_row(key, |row| row.get(0)).optional())?)
    }

    /// The hash of the inputs of the step's latest entry.
    pub fn last_inputs(&self, step: &str) -> Result<Option<String>> {
        let sql = "SELECT inputs FROM journal WHERE run = ? AND step = ? ORDER BY rowid DESC";
        let key = params![self.number, step];
        self.store.read_step(step, |db| db.prepare_cached(sql)?.query_row(key, |row| row.get(0)).optional())
    }

    /// Saves an entry with its blobs. Inside `Store::batching`, the commit comes later.
    pub fn record(&self, step: &str, inputs: &str, entry: &impl Serialize, blobs: &Blobs) -> Result<()> {
        let run = self.number;
        let entry = json(entry)?;
        let key = [step, inputs].map(String::from);
        let blobs = blobs.clone();
        let sql = match self.known_keys.add(step, inputs) {
            true => "INSERT INTO journal VALUES (?, ?, ?, ?)",
            false => "REPLACE INTO journal VALUES (?, ?, ?, ?)",
        };
        self.store.write_batched(Subject::Step(step), move |db| {
            let [step, inputs] = &key;
            put_blobs(db, run, &blobs)?;
            db.prepare_cached(sql)?.execute(params![run, step, inputs, entry]).map(drop)
        })
    }

    pub fn keep_blobs(&self, blobs: &Blobs) -> Result<()> {
        self.store.write(|db| put_blobs(db, self.number, blobs))
    }
}

impl Store {
    /// Each entry of a run with its step, in the order in which they were written.
    pub fn entries<E: DeserializeOwned>(&self, run: &str) -> Result<Vec<(StepPath, E)>> {
        let sql = "SELECT step, json FROM journal JOIN runs ON run = number WHERE id = ? ORDER BY journal.rowid";
        let rows: Vec<(String, String)> =
            self.read(|db| db.prepare(sql)?.query_map([run], |row| row.try_into())?.collect())?;
        rows.into_iter()
            .map(|(step, json)| Ok((step.as_str().into(), serde_json::from_str(&json).map_err(StoreError::damaged)?)))
            .collect()
    }

    /// The blobs of a run whose ids begin with `start`.
    pub fn blobs_with_prefix(&self, run: &str, start: &str) -> Result<Vec<Vec<u8>>> {
        let sql = "SELECT bytes FROM runs JOIN blob_uses ON run = number JOIN blobs ON blobs.id = blob
                   WHERE runs.id = ? AND (instr(blob, ?) = 1 OR instr(blob, ?) = 1) ORDER BY blob";
        let key = [run, start, &private_blob_id(run, start)];
        self.read(|db| db.prepare(sql)?.query_map(key, |row| row.get(0))?.collect())
    }

    pub fn blob(&self, run: &str, id: &str) -> Result<Vec<u8>> {
        let sql = "SELECT bytes FROM blobs WHERE id IN (?, ?) ORDER BY length(id) DESC";
        let ids = [id, &private_blob_id(run, id)];
        let bytes = self.read(|db| db.prepare_cached(sql)?.query_row(ids, |row| row.get(0)).optional())?;
        bytes.ok_or_else(|| StoreError::damaged(format!("the blob {id} is missing")))
    }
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
