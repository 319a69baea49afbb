//! Exports and imports the rows of a run, to move it between stores.

use std::collections::BTreeMap;

use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Result, RunHandle, StoreError};
use crate::util::step_path::StepPath;

#[derive(Clone, Serialize, Deserialize)]
pub struct JournalRow {
    pub step: StepPath,
    pub inputs: String,
    pub entry: Json,
}

impl RunHandle {
    /// The run's journal, in the order in which it was written.
    pub fn journal_rows(&self) -> Result<Vec<JournalRow>> {
        let sql = "SELECT step, inputs, json FROM journal WHERE run = ? ORDER BY rowid";
        let rows: Vec<(String, String, String)> =
            self.store.read(|db| db.prepare(sql)?.query_map([self.number], |row| row.try_into())?.collect())?;
        let parsed = |(step, inputs, json): (String, _, String)| {
            let entry = serde_json::from_str(&json).map_err(StoreError::damaged)?;
            Ok(JournalRow { step: step.as_str().into(), inputs, entry })
        };
        rows.into_iter().map(parsed).collect()
    }

    pub fn blobs(&self) -> Result<BTreeMap<String, Vec<u8>>> {
        let sql = "SELECT id, bytes FROM blobs JOIN blob_uses ON blob = id WHERE run = ?";
        let plain = |row: &Row| {
            let id: String = row.get(0)?;
            Ok((id.strip_prefix(&private_blob_id(&self.info.run, "")).map_or(id.clone(), String::from), row.get(1)?))
        };
        self.store.read(|db| db.prepare(sql)?.query_map([self.number], plain)?.collect())
    }

    /// If two rows have the same key, the first is kept.
    pub fn import_rows(&self, journal: &[JournalRow], blobs: &BTreeMap<String, Vec<u8>>) -> Result<()> {
        self.store.write(|db| {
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
}

/// An imported blob may not match its id, so it gets an id that no other run looks up.
pub(super) fn private_blob_id(run: &str, id: &str) -> String {
    format!("{run}/{id}")
}
