//! `moot test`: runs workflows on fixtures, with scripts in place of models, servers and the user.

mod actions;
mod agents;
mod check;
mod coverage;
mod data;
mod expect;
mod expression;
mod fixture;
#[cfg(test)]
mod fuzz;
mod gaps;
mod judge;
mod outline;
mod pattern;
mod record;
mod script;
mod setup;
mod stage;
mod suite;
mod trial;

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

pub use coverage::Coverage;
pub use record::Recording;
pub use suite::{SUFFIX, Test, load};
pub use trial::{Launch, Launcher, Tried};

/// Runs the tests side by side. `report` gets what came of each in their order, as soon as that allows.
pub fn run(tests: &[Test], launcher: Launcher, mut report: impl FnMut(&Test, Tried)) {
    let (next, (sender, finished)) = (&AtomicUsize::new(0), mpsc::channel());
    let work = move || {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let tried = indexes.map_while(|index| Some((index, trial::run(tests.get(index)?, launcher))));
        tried.for_each(|tried| _ = sender.send(tried));
    };
    // A test spends much of its time waiting for git.
    let workers = thread::available_parallelism().map_or(1, usize::from) * 2;
    thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().stack_size(trial::STACK).spawn_scoped(scope, work.clone()).ok();
        if (0..workers.min(tests.len())).filter_map(spawn).count() == 0 {
            work();
        }
        drop(work);
        let mut early = HashMap::new();
        let mut due = 0;
        for (index, tried) in finished {
            early.insert(index, tried);
            while let Some(tried) = early.remove(&due) {
                report(&tests[due], tried);
                due += 1;
            }
        }
    });
}
