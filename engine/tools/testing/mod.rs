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
mod known_steps;
mod observation;
mod pattern;
mod player;
mod record;
mod runner;
mod script;
mod setup;
mod suite;
mod verify;

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

pub use coverage::{Decision, branches};
pub use record::TestFile;
pub use runner::{Launch, Launcher, TestResult};
pub use suite::{SUFFIX, Test, load};

use crate::runtime::app::runtime::STACK;

/// Runs the tests in parallel. `report` gets each result in the order of the tests, as early as possible.
pub fn run(tests: &[Test], launcher: Launcher, mut report: impl FnMut(&Test, TestResult)) {
    let next = &AtomicUsize::new(0);
    let (sender, finished) = mpsc::channel();
    let work = move || {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let result = indexes.map_while(|index| Some((index, runner::run(tests.get(index)?, launcher))));
        result.for_each(|result| _ = sender.send(result));
    };
    // A test spends much of its time waiting for git.
    let workers = thread::available_parallelism().map_or(1, usize::from) * 2;
    thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work.clone()).ok();
        if (0..workers.min(tests.len())).filter_map(spawn).count() == 0 {
            work();
        }
        drop(work);
        let mut early = HashMap::new();
        let mut due = 0;
        for (index, result) in finished {
            early.insert(index, result);
            while let Some(result) = early.remove(&due) {
                report(&tests[due], result);
                due += 1;
            }
        }
    });
}
