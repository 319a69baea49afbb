//! Removes old runs to keep the store within its size limit.

use super::lock::Lock;
use super::{Result, Store};

impl Store {
    /// Removes the least recently used runs, except those that are suspended or locked. Each run has its own copy of
    /// each answer and its own reference to each blob, so answers and blobs are evicted in the same order.
    pub fn prune(&self, max_bytes: u64) -> Result<()> {
        if self.bytes()? <= max_bytes {
            return Ok(());
        }
        let sql = "SELECT id FROM runs WHERE state != 'suspended' ORDER BY used, number";
        let runs: Vec<String> = self.read(|db| db.prepare(sql)?.query_map([], |row| row.get(0))?.collect())?;
        for run in runs.iter().filter(|run| !Lock::is_taken(&self.home, run)) {
            let Some(lock) = Lock::take(&self.home, run)? else { continue };
            if self.write(|db| db.execute("DELETE FROM runs WHERE id = ? AND state != 'suspended'", [run]))? > 0 {
                lock.remove_file();
            }
            if self.bytes()? <= max_bytes {
                break;
            }
        }
        // The pragma frees one page for each row that is read from it.
        self.read(|db| db.pragma_query(None, "incremental_vacuum", |_| Ok(())))
    }

    fn bytes(&self) -> Result<u64> {
        let sql = "SELECT (page_count - freelist_count) * page_size
                   FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        self.read(|db| db.query_row(sql, [], |row| row.get(0))).map(i64::unsigned_abs)
    }
}
