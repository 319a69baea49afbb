//! Groups writes into shared commits, because a commit costs many times as much as a row.
//!
//! Writes are queued until the run next waits for anything, or a few milliseconds longer in a busy run. Commits keep
//! the order of the writes, so a kill leaves the state that it would have left a moment earlier.

use std::collections::{HashMap, HashSet};
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Mutex;
use std::time::Duration;

use rusqlite::Connection;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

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

#[derive(Default)]
pub(super) struct Batch {
    queue: Mutex<Queue>,
    commit_attempted: Notify,
}

#[derive(Default)]
pub(super) struct Queue {
    writes: Vec<Write>,
    /// The steps that the queued writes are about.
    pub steps: HashSet<String>,
    /// The index in `writes` of each note.
    notes: HashMap<(i64, &'static str), usize>,
    /// Whether `drive` is polling the run, and so is sure to commit afterwards.
    pub is_open: bool,
    /// The last commit failed. The writes stay queued, and the next write retries at once and returns the error.
    pub has_failed: bool,
}

impl Batch {
    /// Passes the queued writes to `transaction`, and clears the queue if that succeeds.
    pub fn commit<T>(&self, transaction: impl FnOnce(&[Write]) -> rusqlite::Result<T>) -> rusqlite::Result<T> {
        let mut queue = self.queue.lock_unpoisoned();
        let outcome = transaction(&queue.writes);
        queue.has_failed = outcome.is_err();
        if outcome.is_ok() {
            queue.writes.clear();
            queue.steps.clear();
            queue.notes.clear();
        }
        self.commit_attempted.notify_waiters();
        outcome
    }

    pub fn add(&self, subject: Subject, write: Write) {
        let mut queue = self.queue.lock_unpoisoned();
        let end = queue.writes.len();
        let place = match subject {
            Subject::Note(run, name) => *queue.notes.entry((run, name)).or_insert(end),
            Subject::Step(step) => {
                queue.steps.insert(step.into());
                end
            }
        };
        match queue.writes.get_mut(place) {
            Some(earlier) => *earlier = write,
            None => queue.writes.push(write),
        }
    }

    /// Runs `work`, and calls `commit` whenever it waits. While `is_busy` holds, commits are spaced out instead.
    pub async fn drive<T>(&self, work: impl Future<Output = T>, is_busy: impl Fn() -> bool, commit: impl Fn()) -> T {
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
                    commit();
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
    pub fn has_writes_and(&self, holds: impl FnOnce(&Queue) -> bool) -> bool {
        let queue = self.queue.lock_unpoisoned();
        !queue.writes.is_empty() && holds(&queue)
    }
}
