//! Spreads work over threads, and keeps its order.

use std::collections::HashMap;
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::{panic, thread};

/// The stack size of a thread that may compile. The compiler recurses for each import and each block.
pub const COMPILER_STACK: usize = 64 << 20;

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

/// Runs `work` on each item. `take` gets the results in the order of the items, each as early as possible.
pub fn for_each<I: Sync, T: Send>(
    items: &[I],
    threads: usize,
    work: impl Fn(&I) -> T + Sync,
    mut take: impl FnMut(&I, T),
) {
    let next = &AtomicUsize::new(0);
    let work = &work;
    let (sender, finished) = mpsc::channel();
    let worker = move || {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let results = indexes.map_while(|index| Some((index, work(items.get(index)?))));
        results.for_each(|result| _ = sender.send(result));
    };
    thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().stack_size(COMPILER_STACK).spawn_scoped(scope, worker.clone()).ok();
        let workers: Vec<_> = (0..threads.min(items.len())).filter_map(spawn).collect();
        if workers.is_empty() {
            worker();
        }
        drop(worker);
        let mut early = HashMap::new();
        let mut due = 0;
        for (index, result) in finished {
            early.insert(index, result);
            while let Some(result) = early.remove(&due) {
                take(&items[due], result);
                due += 1;
            }
        }
        for worker in workers {
            worker.join().unwrap_or_else(|panic| panic::resume_unwind(panic));
        }
    });
}

/// Runs `work` on each item, on all cores.
pub fn map<I: Sync, T: Send>(items: &[I], work: impl Fn(&I) -> T + Sync) -> Vec<T> {
    let mut results = Vec::with_capacity(items.len());
    for_each(items, cores(), work, |_, result| results.push(result));
    results
}
