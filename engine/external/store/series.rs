//! Append-only lists of notes. Any process may add the next note, without locking the run.

use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::runs::json;
use super::{Result, Store, StoreError};

impl Store {
    pub fn series<T: DeserializeOwned>(&self, run: &str, name: &str) -> Result<Vec<T>> {
        // `0` is the character after `/`.
        let sql = "SELECT json FROM notes JOIN runs ON run = number
                   WHERE id = ?1 AND name > ?2 || '/' AND name < ?2 || '0' ORDER BY name";
        let rows: Vec<String> =
            self.read(|db| db.prepare_cached(sql)?.query_map([run, name], |row| row.get(0))?.collect())?;
        rows.iter().map(|json| serde_json::from_str(json).map_err(StoreError::damaged)).collect()
    }

    /// Returns false if another process has already added a note at this index.
    pub fn extend_series(&self, run: &str, name: &str, index: usize, record: &impl Serialize) -> Result<bool> {
        let sql = "INSERT OR IGNORE INTO notes SELECT number, ?, ? FROM runs WHERE id = ?";
        let row = params![format!("{name}/{index:08}"), json(record)?, run];
        Ok(self.write(|db| db.execute(sql, row))? > 0)
    }
}
