//! Writes that share a commit, which costs many times what a row does.
//!
//! They wait in memory until the run next waits for anything, or in a busy run a few milliseconds longer. Commits keep
//! the order of the writes, so a kill leaves what it would have left a moment earlier.

use std::collections::{HashMap, HashSet};
use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use rusqlite::Connection;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until};

use super::{Result, Store};
use crate::util::locked::Locked;

/// The time between commits, on average, that a busy run keeps to.
const SPACING: Duration = Duration::from_millis(8);
/// How far a run may get ahead of that pace, so that a quiet one never waits.
const BURST: Duration = SPACING.saturating_mul(16);

/// What a write changes.
pub(super) enum Subject<'a> {
    Step(&'a str),
    /// A run's note, of which only the last version need be written.
    Note(i64, &'static str),
}

type Write = Box<dyn Fn(&Connection) -> rusqlite::Result<()> + Send>;

#[derive(Default)]
pub(super) struct Batch {
    waiting: Mutex<Waiting>,
    tried: Notify,
}

#[derive(Default)]
struct Waiting {
    writes: Vec<Write>,
    /// Those that the writes are about.
    steps: HashSet<String>,
    /// Where in `writes` each note is.
    notes: HashMap<(i64, &'static str), usize>,
    /// Whether a commit is sure to follow.
    is_open: bool,
    /// The writes are then still here, and the next write tries again at once, so that its caller hears of it.
    has_failed: bool,
}

impl Batch {
    fn waiting(&self) -> MutexGuard<'_, Waiting> {
        self.waiting.locked()
    }

    /// `transaction` is to commit the writes that it is given.
    pub fn commit<T>(&self, transaction: impl FnOnce(&[Write]) -> rusqlite::Result<T>) -> rusqlite::Result<T> {
        let mut waiting = self.waiting();
        let outcome = transaction(&waiting.writes);
        waiting.has_failed = outcome.is_err();
        if outcome.is_ok() {
            waiting.writes.clear();
            waiting.steps.clear();
            waiting.notes.clear();
        }
        self.tried.notify_waiters();
        outcome
    }
}

impl Waiting {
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

impl Store {
    /// Runs `work`, and commits when it waits. Only while it `is_busy` can a later commit take in more.
    pub async fn batching<T>(&self, work: impl Future<Output = T>, is_busy: impl Fn() -> bool) -> T {
        let mut work = pin!(work);
        let mut paced = Instant::now();
        let mut turn = pin!(sleep_until(paced));
        poll_fn(|context| {
            self.batch.waiting().is_open = true;
            let polled = work.as_mut().poll(context);
            self.batch.waiting().is_open = false;
            if self.is_batch(|waiting| !waiting.has_failed) {
                let now = Instant::now();
                let is_paced = polled.is_pending() && is_busy();
                if !is_paced || paced <= now + BURST || turn.as_mut().poll(context).is_ready() {
                    // The next write reports a failure.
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

    /// Commits the writes that wait.
    pub fn commit(&self) -> Result<()> {
        self.commit_if(|_| true)
    }

    /// Ends once all earlier writes are committed, or have failed.
    pub async fn settled(&self) {
        let tried = self.batch.tried.notified();
        if self.is_batch(|waiting| !waiting.has_failed) {
            tried.await;
        }
    }

    /// Within `batching` this joins the next commit. Elsewhere it is `write`.
    pub(super) fn write_soon(
        &self,
        subject: Subject,
        write: impl Fn(&Connection) -> rusqlite::Result<()> + Send + 'static,
    ) -> Result<()> {
        self.batch.waiting().add(subject, Box::new(write));
        self.commit_if(|waiting| !waiting.is_open || waiting.has_failed)
    }

    /// A `read` that sees all that was written about this step.
    pub(super) fn read_step<T>(
        &self,
        step: &str,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        self.commit_if(|waiting| waiting.steps.contains(step))?;
        self.read(work)
    }

    fn commit_if(&self, is_due: impl FnOnce(&Waiting) -> bool) -> Result<()> {
        if self.is_batch(is_due) { self.write(|_| Ok(())) } else { Ok(()) }
    }

    /// Whether there are writes that wait, and this holds of them.
    fn is_batch(&self, holds: impl FnOnce(&Waiting) -> bool) -> bool {
        let waiting = self.batch.waiting();
        !waiting.writes.is_empty() && holds(&waiting)
    }
}
