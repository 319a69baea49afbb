//! `moot test`: runs workflows on fixtures, with scripts in place of models, servers and the user.

mod actions;
mod agents;
mod check;
mod coverage;
mod data;
mod expect;
mod expression;
mod fixture;
mod judge;
mod outline;
mod pattern;
mod script;
mod setup;
mod stage;
mod suite;
mod trial;
mod unrecorded;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

pub use coverage::Coverage;
pub use suite::{SUFFIX, Test, load};
pub use trial::{Launch, Launcher, Tried};

/// Runs the tests side by side, and gives what came of each, in their order.
pub fn run(tests: &[Test], launcher: Launcher) -> Vec<Tried> {
    let next = AtomicUsize::new(0);
    let work = || {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indexes.map_while(|index| Some((index, trial::run(tests.get(index)?, launcher)))).collect::<Vec<_>>()
    };
    // A test spends much of its time waiting for git.
    let workers = thread::available_parallelism().map_or(1, usize::from) * 2;
    let mut tried: Vec<_> = thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().stack_size(trial::STACK).spawn_scoped(scope, work).ok();
        let workers: Vec<_> = (1..workers.min(tests.len())).filter_map(spawn).collect();
        let own = work();
        let join =
            |worker: thread::ScopedJoinHandle<_>| worker.join().unwrap_or_else(|it| std::panic::resume_unwind(it));
        workers.into_iter().flat_map(join).chain(own).collect()
    });
    tried.sort_by_key(|(index, _)| *index);
    tried.into_iter().map(|(_, tried)| tried).collect()
}
