//! Creates, identifies and checks the database file.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{io, thread};

use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use super::{Result, StoreError, lock};
use crate::util::platform;

pub const FILE: &str = "store.db";
const APPLICATION_ID: i64 = u32::from_be_bytes(*b"moot") as i64;
const FORMAT: i64 = 1;
/// How long another process may keep the database locked.
const BUSY_TIMEOUT: Duration = Duration::from_secs(60);

/// Opens the file, creating it if needed. A file from another program or a newer moot is left untouched.
pub fn open(home: &Path) -> Result<Connection> {
    let path = home.join(FILE);
    platform::create_private_folder(home).map_err(|error| StoreError::io(home, &error))?;
    match platform::private_file().create_new(true).open(&path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(StoreError::io(&path, &error)),
        _ => {}
    }
    let failed = |error| StoreError::sqlite(&path, &error);
    let mut connection = Connection::open(&path).map_err(failed)?;
    connection.busy_timeout(BUSY_TIMEOUT).map_err(failed)?;
    match retry_while_busy(|| identify_or_create(&mut connection)).map_err(failed)? {
        (APPLICATION_ID, FORMAT) => {}
        (_, format) if format > FORMAT => return Err(StoreError::newer(&path, format, FORMAT)),
        _ => return Err(StoreError::foreign(&path)),
    }
    // With these settings a commit reaches the operating system, so it survives a kill, and waits for no disk.
    let settings = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;";
    retry_while_busy(|| connection.execute_batch(settings)).map_err(failed)?;
    retry_while_busy(|| size_cache(&connection)).map_err(failed)?;
    Ok(connection)
}

/// Checks that a run could use the store. This reads the whole store, and creates none if there is none.
pub fn check(home: &Path) -> Result<()> {
    let path = home.join(FILE);
    for folder in [home.into(), lock::folder(home)] {
        let nearest = folder.ancestors().find(|above| above.exists()).unwrap_or(Path::new("."));
        tempfile::tempfile_in(nearest).map_err(|error| StoreError::io(&folder, &error))?;
    }
    if !path.exists() {
        return Ok(());
    }
    // SQLite would open a read-only file anyway, and leave files beside it that stay read-only.
    platform::private_file().open(&path).map_err(|error| StoreError::io(&path, &error))?;
    let connection = open(home)?;
    let verdict: String = connection
        .execute_batch(&format!("BEGIN IMMEDIATE; PRAGMA user_version = {FORMAT}; ROLLBACK"))
        .and_then(|()| connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0)))
        .map_err(|error| StoreError::sqlite(&path, &error))?;
    if verdict == "ok" { Ok(()) } else { Err(StoreError::corrupt(&path, &verdict)) }
}

/// Writes to an index of hashes are scattered, so a run that writes many rows needs a larger page cache.
pub fn cache_kib(connection: &Connection) -> u64 {
    match connection.total_changes() {
        ..16_000 => 512,
        16_000..64_000 => 6 * 1024,
        _ => 24 * 1024,
    }
}

pub fn size_cache(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch(&format!("PRAGMA cache_size = -{}", cache_kib(connection)))
}

/// Returns the file's application id and format. An empty file is first set up as a store.
fn identify_or_create(connection: &mut Connection) -> rusqlite::Result<(i64, i64)> {
    if let Some(identity) = identify(connection)? {
        return Ok(identity);
    }
    // An empty file needs no syncing. A file's diff takes about 3 KiB, which would leave much of a smaller page empty.
    connection.execute_batch("PRAGMA synchronous = OFF; PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have created the schema in the meantime.
    if let Some(identity) = identify(&transaction)? {
        return Ok(identity);
    }
    transaction.execute_batch(include_str!("schema.sql"))?;
    transaction.execute_batch(&format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT};"))?;
    transaction.commit().map(|()| (APPLICATION_ID, FORMAT))
}

/// The application id and the format, or `None` for an empty file.
fn identify(connection: &Connection) -> rusqlite::Result<Option<(i64, i64)>> {
    let sql = "SELECT * FROM pragma_application_id, pragma_user_version, (SELECT count(*) FROM sqlite_schema)";
    let found: (i64, i64, i64) = connection.query_row(sql, [], |row| row.try_into())?;
    Ok((found != (0, 0, 0)).then_some((found.0, found.1)))
}

/// When two processes set up the same file, SQLite refuses one of them at once, ignoring its busy timeout.
fn retry_while_busy<T>(mut work: impl FnMut() -> rusqlite::Result<T>) -> rusqlite::Result<T> {
    let started = Instant::now();
    loop {
        match work() {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && started.elapsed() < BUSY_TIMEOUT =>
            {
                thread::sleep(Duration::from_millis(fastrand::u64(1..20)));
            }
            outcome => return outcome,
        }
    }
}
