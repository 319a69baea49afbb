//! Numbered tasks that run side by side, and look as if they had run in turn.
//!
//! Output is passed on in their order. When one halts, those after it are cancelled, and those before it go on, since
//! one of them may yet halt first. A block's steps, a loop's items and an item's voters all run this way.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use futures_util::future::{AbortHandle, Abortable, BoxFuture};
use futures_util::stream::{FuturesUnordered, StreamExt};

use super::site::{Outlet, Site};
use super::{Failure, FailureKind, Halt, Run};
use crate::language::expr::{Value, value};
use crate::util::limits::ITEMS;

/// Items in flight for each job: enough that a slow stage does not starve the one after it.
const ITEMS_PER_JOB: usize = 8;
/// With many jobs, this many beyond them keep every job busy, and more would only hold memory.
const MOST_WAITING_ITEMS: usize = 64;

type Running<'a, T> = Abortable<BoxFuture<'a, (usize, Result<T, Halt>)>>;

pub struct Ordered<'a, T> {
    outer: Arc<Outlet>,
    running: FuturesUnordered<Running<'a, T>>,
    /// The tasks from `head` on that have started.
    tasks: BTreeMap<usize, Task>,
    /// The first task that has not succeeded.
    head: usize,
    halt: Option<(usize, Halt)>,
    /// The first task that was deferred.
    deferred: Option<usize>,
    is_guarded: bool,
}

struct Task {
    outlet: Arc<Outlet>,
    abort: AbortHandle,
    has_succeeded: bool,
}

impl<'a, T: 'a> Ordered<'a, T> {
    pub fn new(site: &Site) -> Self {
        Self {
            outer: site.outlet.clone(),
            running: FuturesUnordered::new(),
            tasks: BTreeMap::new(),
            head: 0,
            halt: None,
            deferred: None,
            is_guarded: site.is_guarded,
        }
    }

    /// Starts the task unless one before it has halted. It gets `site` with an outlet of its own.
    pub fn start<F>(&mut self, index: usize, site: Site, task: impl FnOnce(Site) -> F)
    where
        F: Future<Output = Result<T, Halt>> + Send + 'a,
    {
        if self.is_cancelled(index) {
            return;
        }
        let (outlet, (abort, registration)) = (Outlet::held_inside(&self.outer), AbortHandle::new_pair());
        if index == self.head {
            outlet.open();
        }
        let task = task(Site { outlet: outlet.clone(), ..site });
        self.running.push(Abortable::new(Box::pin(async move { (index, task.await) }), registration));
        self.tasks.insert(index, Task { outlet, abort, has_succeeded: false });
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
                Ok((index, Err(Halt::Deferred))) => self.deferred = self.deferred.into_iter().chain([index]).min(),
                Ok((index, Err(halt))) => {
                    self.tasks.split_off(&(index + 1)).values().for_each(|task| task.abort.abort());
                    self.halt = Some((index, halt));
                }
                Err(_aborted) => {}
            }
        }
    }

    /// The earliest halt, and its task.
    pub fn finish(self) -> Result<(), (usize, Halt)> {
        // The run must not go on from a failure while a task before it may yet print, or fail first.
        let is_premature = |(index, halt): &(usize, Halt)| {
            self.is_guarded && halt.catchable().is_some() && self.deferred.is_some_and(|deferred| deferred < *index)
        };
        let halt = self.halt.filter(|halt| !is_premature(halt));
        halt.or(self.deferred.map(|_| (self.head, Halt::Deferred))).map_or(Ok(()), Err)
    }

    fn is_cancelled(&self, index: usize) -> bool {
        self.halt.as_ref().is_some_and(|(halted, _)| index > *halted)
    }

    fn succeed(&mut self, index: usize) {
        self.tasks.entry(index).and_modify(|task| task.has_succeeded = true);
        while let Some(task) = self.tasks.get(&self.head) {
            task.outlet.open();
            if !task.has_succeeded {
                break;
            }
            self.tasks.remove(&self.head);
            self.head += 1;
        }
    }
}

/// The results of `task` for every site, in order, with at most `window` in flight.
pub async fn map<'a, I, T: 'a, F>(
    outer: &Site,
    inputs: impl IntoIterator<Item = (Site, I)>,
    window: usize,
    task: impl Fn(Site, I) -> F,
) -> Result<Vec<T>, Halt>
where
    F: Future<Output = Result<T, Halt>> + Send + 'a,
{
    let mut ordered = Ordered::new(outer);
    let mut results = BTreeMap::new();
    let mut inputs = inputs.into_iter().enumerate().peekable();
    loop {
        while ordered.running.len() < window
            && ordered.halt.is_none()
            && let Some((index, (site, input))) = inputs.next()
        {
            ordered.start(index, site, |site| task(site, input));
        }
        match ordered.next().await {
            Some((index, result)) => _ = results.insert(index, result),
            // All in the window were deferred, which holds up none of the rest.
            None if ordered.halt.is_none() && inputs.peek().is_some() => {}
            None => break,
        }
    }
    ordered.finish().map_err(|(_, halt)| halt)?;
    Ok(results.into_values().collect())
}

impl Run<'_> {
    pub(super) fn window(&self) -> usize {
        let jobs = self.start.jobs;
        jobs.saturating_mul(ITEMS_PER_JOB).min(jobs.saturating_add(MOST_WAITING_ITEMS))
    }
}

/// Each item with its site.
pub fn turns(site: &Site, items: Vec<Value>) -> Result<impl Iterator<Item = (Site, Value)>, Halt> {
    if items.len() > ITEMS.count() {
        let message = format!("{} items are more than the limit of {ITEMS} for one step", items.len());
        let hint = format!("filter the list, divide it among steps, or {}", ITEMS.raise());
        return Err(site.failed(Failure::new(FailureKind::Limit, message).hint(hint)));
    }
    let mut seen: HashMap<String, usize> = HashMap::new();
    Ok(items.into_iter().enumerate().map(move |(index, item)| {
        let equals = seen.entry(value::digest(&item)).and_modify(|count| *count += 1).or_default();
        (site.turn(index, *equals), item)
    }))
}
