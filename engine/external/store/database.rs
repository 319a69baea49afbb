//! Reads and writes the database. Writes share commits, because a commit costs many times as much as a row.
//!
//! Writes are queued until the run next waits for anything, or a few milliseconds longer in a busy run. Commits keep
//! the order of the writes, so a kill leaves the state that it would have left a moment earlier.

use std::collections::{HashMap, HashSet};
use std::future::poll_fn;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Mutex;
use std::time::Duration;

use rusqlite::types::FromSql;
use rusqlite::{Connection, OptionalExtension, Params, Row, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use super::{Result, StoreError, file};
use crate::util::mutex::MutexExt;

/// The average time between the commits of a busy run.
const SPACING: Duration = Duration::from_millis(8);
/// How far a run may get ahead of that pace, so that a run with few writes never waits.
const BURST: Duration = SPACING.saturating_mul(16);

/// What a write changes.
pub(super) enum Subject<'a> {
    Step(&'a str),
    /// A note of a run. Only its last version needs to be written.
    Note(i64, &'static str),
}

type Write = Box<dyn Fn(&Connection) -> rusqlite::Result<()> + Send>;

pub struct Database {
    path: PathBuf,
    connection: Mutex<Connection>,
    queue: Mutex<Queue>,
    commit_attempted: Notify,
}

#[derive(Default)]
struct Queue {
    writes: Vec<Write>,
    /// The steps that the queued writes are about.
    steps: HashSet<String>,
    /// The index in `writes` of each note.
    notes: HashMap<(i64, &'static str), usize>,
    /// Whether `batching` is polling the run, and so is sure to commit afterwards.
    is_open: bool,
    /// The last commit failed. The writes stay queued, and the next write retries at once and returns the error.
    has_failed: bool,
}

impl Database {
    pub(super) fn open(home: &Path) -> Result<Self> {
        let connection = Mutex::new(file::open(home)?);
        Ok(Self { path: home.join(file::FILE), connection, queue: Mutex::default(), commit_attempted: Notify::new() })
    }

    pub(super) fn read<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&mut self.connection.lock_unpoisoned()).map_err(|error| StoreError::sqlite(&self.path, &error))
    }

    pub(super) fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        convert: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.read(|db| db.prepare_cached(sql)?.query_map(params, convert)?.collect())
    }

    /// The first column of the first row, if there is a row.
    pub(super) fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        self.read(|db| db.prepare_cached(sql)?.query_row(params, |row| row.get(0)).optional())
    }

    /// Like `value`, for a column that holds JSON.
    pub(super) fn record<T: DeserializeOwned>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        self.value::<String>(sql, params)?.as_deref().map(from_json).transpose()
    }

    /// Runs the queued writes and then `work`, in one transaction.
    pub(super) fn write<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.read(|connection| {
            #[cfg(debug_assertions)]
            exit_at_requested_write();
            let mut queue = self.queue.lock_unpoisoned();
            let outcome = transact(connection, &queue.writes, work);
            queue.has_failed = outcome.is_err();
            if outcome.is_ok() {
                queue.writes.clear();
                queue.steps.clear();
                queue.notes.clear();
            }
            self.commit_attempted.notify_waiters();
            outcome
        })
    }

    /// Inside `batching`, queues the write for the next commit. Otherwise commits it at once.
    pub(super) fn write_batched(
        &self,
        subject: Subject,
        write: impl Fn(&Connection) -> rusqlite::Result<()> + Send + 'static,
    ) -> Result<()> {
        self.queue.lock_unpoisoned().add(subject, Box::new(write));
        self.commit_if(|queue| !queue.is_open || queue.has_failed)
    }

    /// Commits the queued writes.
    pub fn commit(&self) -> Result<()> {
        self.commit_if(|_| true)
    }

    /// Commits the queued writes if any is about this step, so that a query finds it.
    pub(super) fn commit_step(&self, step: &str) -> Result<()> {
        self.commit_if(|queue| queue.steps.contains(step))
    }

    fn commit_if(&self, is_due: impl FnOnce(&Queue) -> bool) -> Result<()> {
        if self.has_writes_and(is_due) { self.write(|_| Ok(())) } else { Ok(()) }
    }

    /// Runs `work`, and commits its writes whenever it waits. While `is_busy` holds, commits are spaced out instead.
    pub async fn batching<T>(&self, work: impl Future<Output = T>, is_busy: impl Fn() -> bool) -> T {
        let mut work = pin!(work);
        let mut paced = Instant::now();
        let mut turn = pin!(sleep_until(paced));
        poll_fn(|context| {
            self.queue.lock_unpoisoned().is_open = true;
            let polled = work.as_mut().poll(context);
            self.queue.lock_unpoisoned().is_open = false;
            if self.has_writes_and(|queue| !queue.has_failed) {
                let now = Instant::now();
                let is_paced = polled.is_pending() && is_busy();
                if !is_paced || paced <= now + BURST || turn.as_mut().poll(context).is_ready() {
                    // If a commit fails, the next write reports it.
                    let _ = self.commit();
                    if is_paced {
                        paced = paced.max(now) + SPACING;
                        turn.as_mut().reset(paced.checked_sub(BURST).unwrap_or(now));
                    }
                }
            }
            polled
        })
        .await
    }

    /// Waits until all earlier writes are committed, or have failed.
    pub async fn settled(&self) {
        let commit_attempted = self.commit_attempted.notified();
        if self.has_writes_and(|queue| !queue.has_failed) {
            commit_attempted.await;
        }
    }

    /// Whether there are queued writes, and the queue meets the condition.
    fn has_writes_and(&self, holds: impl FnOnce(&Queue) -> bool) -> bool {
        let queue = self.queue.lock_unpoisoned();
        !queue.writes.is_empty() && holds(&queue)
    }
}

impl Queue {
    fn add(&mut self, subject: Subject, write: Write) {
        let end = self.writes.len();
        let place = match subject {
            Subject::Note(run, name) => *self.notes.entry((run, name)).or_insert(end),
            Subject::Step(step) => {
                self.steps.insert(step.into());
                end
            }
        };
        match self.writes.get_mut(place) {
            Some(earlier) => *earlier = write,
            None => self.writes.push(write),
        }
    }
}

fn transact<T>(
    connection: &mut Connection,
    queued: &[Write],
    work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
) -> rusqlite::Result<T> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let cache_before = file::cache_kib(&transaction);
    queued.iter().try_for_each(|write| write(&transaction))?;
    let outcome = work(&transaction)?;
    if file::cache_kib(&transaction) != cache_before {
        file::size_cache(&transaction)?;
    }
    transaction.commit().map(|()| outcome)
}

pub(super) fn to_json(record: &impl Serialize) -> Result<String> {
    serde_json::to_string(record).map_err(|error| StoreError::failed(format!("cannot save the run: {error}")))
}

pub(super) fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(StoreError::damaged)
}

/// Lets a test end a debug build just before its Nth write, as a kill would: nothing is dropped or closed.
#[cfg(debug_assertions)]
fn exit_at_requested_write() {
    use std::sync::atomic::{AtomicUsize, Ordering};
    static WRITES: AtomicUsize = AtomicUsize::new(1);
    if std::env::var("MOOT_DIE_AT_WRITE") == Ok(WRITES.fetch_add(1, Ordering::Relaxed).to_string()) {
        std::process::exit(137);
    }
}
