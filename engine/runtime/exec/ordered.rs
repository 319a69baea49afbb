//! Runs numbered tasks concurrently, with the same visible result as running them in order.
//!
//! Output is forwarded in task order. When a task exits early, later tasks are cancelled. Earlier tasks go on, since
//! one of them may still exit first. A block's steps, a loop's items and an item's voters all run this way.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use futures_util::future::{AbortHandle, Abortable, BoxFuture};
use futures_util::stream::{FuturesUnordered, StreamExt};

use super::output::OutputBuffer;
use super::{EarlyExit, Failure, FailureKind, Location, Result};
use crate::language::expr::{Value, value};
use crate::util::limits::ITEMS;

type Running<'a, T> = Abortable<BoxFuture<'a, (usize, Result<T>)>>;

pub struct Ordered<'a, T> {
    outer: Arc<OutputBuffer>,
    running: FuturesUnordered<Running<'a, T>>,
    /// The tasks from `head` on that have started.
    tasks: BTreeMap<usize, Task>,
    /// The first task that has not succeeded.
    head: usize,
    exit: Option<(usize, EarlyExit)>,
    /// The first task that was deferred.
    deferred: Option<usize>,
    catches_failures: bool,
}

/// An early exit, with the index of the task that it came from.
pub struct ExitAt(pub usize, pub EarlyExit);

impl From<ExitAt> for EarlyExit {
    fn from(ExitAt(_, exit): ExitAt) -> Self {
        exit
    }
}

struct Task {
    output: Arc<OutputBuffer>,
    abort: AbortHandle,
    has_succeeded: bool,
}

impl<'a, T: 'a> Ordered<'a, T> {
    pub fn new(location: &Location) -> Self {
        Self {
            outer: location.output.clone(),
            running: FuturesUnordered::new(),
            tasks: BTreeMap::new(),
            head: 0,
            exit: None,
            deferred: None,
            catches_failures: location.catches_failures,
        }
    }

    /// Starts a task, unless an earlier task has exited. The task gets `location` with an output buffer of its own.
    pub fn start<F>(&mut self, index: usize, location: Location, task: impl FnOnce(Location) -> F)
    where
        F: Future<Output = Result<T>> + Send + 'a,
    {
        if self.is_cancelled(index) {
            return;
        }
        let output = OutputBuffer::buffered(&self.outer);
        let (abort, registration) = AbortHandle::new_pair();
        if index == self.head {
            output.open();
        }
        let task = task(Location { output: output.clone(), ..location });
        self.running.push(Abortable::new(Box::pin(async move { (index, task.await) }), registration));
        self.tasks.insert(index, Task { output, abort, has_succeeded: false });
    }

    /// The next task to succeed, or `None` when none is running.
    pub async fn next(&mut self) -> Option<(usize, T)> {
        loop {
            match self.running.next().await? {
                Ok((index, _)) if self.is_cancelled(index) => {}
                Ok((index, Ok(value))) => {
                    self.succeed(index);
                    return Some((index, value));
                }
                Ok((index, Err(EarlyExit::Deferred))) => self.deferred = self.deferred.into_iter().chain([index]).min(),
                Ok((index, Err(exit))) => {
                    self.tasks.split_off(&(index + 1)).values().for_each(|task| task.abort.abort());
                    self.exit = Some((index, exit));
                }
                Err(_aborted) => {}
            }
        }
    }

    /// Fails with the early exit of the first task that had one.
    pub fn finish(self) -> Result<(), ExitAt> {
        // A failure must not be caught while an earlier, deferred task may still print, or fail first.
        let is_premature = |(index, exit): &(usize, EarlyExit)| {
            self.catches_failures
                && exit.catchable().is_some()
                && self.deferred.is_some_and(|deferred| deferred < *index)
        };
        let exit = self.exit.filter(|exit| !is_premature(exit));
        exit.or(self.deferred.map(|_| (self.head, EarlyExit::Deferred)))
            .map_or(Ok(()), |(index, exit)| Err(ExitAt(index, exit)))
    }

    fn is_cancelled(&self, index: usize) -> bool {
        self.exit.as_ref().is_some_and(|(exited, _)| index > *exited)
    }

    fn succeed(&mut self, index: usize) {
        self.tasks.entry(index).and_modify(|task| task.has_succeeded = true);
        while let Some(task) = self.tasks.get(&self.head) {
            task.output.open();
            if !task.has_succeeded {
                break;
            }
            self.tasks.remove(&self.head);
            self.head += 1;
        }
    }
}

/// Runs `task` for each input, with at most `window` running at once. Returns the results in order.
pub async fn map<'a, I, T: 'a, F>(
    outer: &Location,
    inputs: impl IntoIterator<Item = (Location, I)>,
    window: usize,
    task: impl Fn(Location, I) -> F,
) -> Result<Vec<T>>
where
    F: Future<Output = Result<T>> + Send + 'a,
{
    let mut ordered = Ordered::new(outer);
    let mut results = BTreeMap::new();
    let mut inputs = inputs.into_iter().enumerate().peekable();
    loop {
        while ordered.running.len() < window
            && ordered.exit.is_none()
            && let Some((index, (location, input))) = inputs.next()
        {
            ordered.start(index, location, |location| task(location, input));
        }
        match ordered.next().await {
            Some((index, result)) => _ = results.insert(index, result),
            // Every task in the window was deferred, which must not hold up the remaining inputs.
            None if ordered.exit.is_none() && inputs.peek().is_some() => {}
            None => break,
        }
    }
    ordered.finish()?;
    Ok(results.into_values().collect())
}

/// Pairs each item of a loop with its location.
/// `noun` is what labels call an item. Only a lane or a persona is named, since other items may be untrusted text.
pub fn turns(location: &Location, noun: &str, items: Vec<Value>) -> Result<impl Iterator<Item = (Location, Value)>> {
    if items.len() > ITEMS.count() {
        let message = format!("{} items are more than the limit of {ITEMS} for one step", items.len());
        let hint = format!("filter the list, divide it among steps, or {}", ITEMS.raise());
        return Err(location.failed(Failure::new(FailureKind::Limit, message).hint(hint)));
    }
    let count = items.len();
    let mut seen: HashMap<String, usize> = HashMap::new();
    Ok(items.into_iter().enumerate().map(move |(index, item)| {
        let duplicates = seen.entry(value::digest(&item)).and_modify(|count| *count += 1).or_default();
        let name = value::as_member(&item).map(|member| member.name.clone());
        let label = name.or_else(|| (count > 1).then(|| format!("{noun} {} of {count}", index + 1)));
        (location.turn(index, *duplicates).labelled(label), item)
    }))
}
