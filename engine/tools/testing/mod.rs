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

pub use coverage::{Decision, branches};
pub use record::TestFile;
pub use runner::{Launch, Launcher, TestResult};
pub use suite::{SUFFIX, Test, load};

use crate::util::parallel;

/// Runs the tests in parallel. `report` gets each result in the order of the tests, as early as possible.
pub fn run(tests: &[Test], launcher: Launcher, report: impl FnMut(&Test, TestResult)) {
    // A test spends much of its time waiting for git.
    parallel::for_each(tests, parallel::cores() * 2, |test| runner::run(test, launcher), report);
}
