//! Runs a test that a model wrote, and decides whether its failure proves anything about a change.
//!
//! Any doubt counts against the test: a true claim that stays unproved costs little, and a false proof costs a lot.

mod equalize;
mod outcome;
mod paths;
mod placement;
mod project;
mod repair;
mod runner;
mod script;
mod test;

use std::time::{Duration, Instant};

use self::outcome::{Outcome, Run};
use self::project::{Project, Version};
pub use self::repair::Replacement;
use self::runner::TestCopy;
pub use self::runner::Trial;
pub use self::test::{Rejection, Test, TestFile};
use crate::external::sandbox::NotRun;
use crate::external::workspace::copy::{Edits, whole_checkout};
use crate::language::expr::choice;
use crate::review::Side;
use crate::util::blocking::blocking;

/// The size limit for a test. A proof is shown in comments, and stored in a history that has little room.
const MAX_BYTES: usize = 6_000;
/// A round runs the test in a new copy of each version. The first rounds always happen, with several runs per copy,
/// because only a copy's first run has to build.
const FIRST_ROUNDS: usize = 2;
const RUNS_PER_COPY: usize = 3;
/// A quick test gets more rounds, with one run each.
const MAX_ROUNDS: usize = 6;
const TIME_FOR_ROUNDS: Duration = Duration::from_secs(30);
const INCONSISTENT: &str = "it is flaky, or looks at the text of the files: its result changed when only comments did";

/// The version on which a failing test has passed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Control {
    Base,
    Repair,
}

choice!(Control { Base = "base", Repair = "repair" });

impl Trial {
    async fn project(&self) -> Result<Project, NotRun> {
        let change = self.change.clone();
        blocking(move || Project::of(&change).map_err(NotRun::from_error)).await
    }

    /// Runs the test once on the change, and returns the output if it passes.
    pub async fn pass(&self) -> Result<String, Rejection> {
        let project = self.project().await?;
        let run =
            TestCopy::new(self, &project, &Version { side: Side::New, edits: Edits::new() }, true).await?.run().await?;
        match run.outcome {
            Outcome::Passed => Ok(run.output),
            outcome => Err(run.rejected(format!("it {outcome}"))),
        }
    }

    /// Checks that the test fails on the change because of the code's behaviour, and passes on the base or with
    /// `repair`. Returns which of the two it passed on, and the failure's output.
    pub async fn compare(&self, repair: &[Replacement]) -> Result<(Control, String), Rejection> {
        if self.test.texts().map(str::len).sum::<usize>() > MAX_BYTES {
            return Err(format!("the test is longer than {MAX_BYTES} bytes").into());
        }
        let project = self.project().await?;
        placement::check(&self.test, &project)?;
        script::check(&self.test, &project)?;

        let started = Instant::now();
        let broken = Version { side: Side::New, edits: Edits::new() };
        let on_change = TestCopy::new(self, &project, &broken, true).await?;
        let failure = on_change.run().await?;
        if !failure.outcome.is_failure() {
            return Err(failure.rejected(format!("on the change it {}", failure.outcome)));
        }
        let mut fixed = project.base();
        let mut on_control = on_change.sibling(&fixed, true).await?;
        let base = on_control.run().await?.after(&failure);
        let new_names = script::new_names(&self.test, &project);
        let control = match base.outcome {
            // A test that uses a name that the base lacks can pass there only by doing nothing.
            Outcome::Passed if new_names.is_empty() => Control::Base,
            Outcome::Passed | Outcome::Broken => Control::Repair,
            outcome => return Err(base.rejected(format!("on the base it {outcome}, and it has to pass there"))),
        };
        if control == Control::Repair {
            let lack = match new_names.first() {
                Some(name) => format!("the base has no `{name}`"),
                None => "the base cannot run it".into(),
            };
            if failure.outcome != Outcome::Asserted {
                return Err(failure.rejected(format!("{lack}, so it has to fail on an assertion of its own")));
            } else if repair.is_empty() {
                return Err(base.rejected(format!("{lack}, so it needs a repair with which it passes")));
            }
            fixed = Version { side: Side::New, edits: repair::edits(repair, &project, &new_names)? };
            on_control = on_change.sibling(&fixed, true).await?;
            let repaired = on_control.run().await?.after(&failure);
            if repaired.outcome != Outcome::Passed {
                return Err(repaired.rejected(format!("with the repair it {}", repaired.outcome)));
            }
        }

        for _ in 1..RUNS_PER_COPY {
            if !is_as_before(&failure, on_change.run().await?, on_control.run().await?) {
                return Err("it is flaky, or leaves something behind: a second run had another result".into());
            }
        }
        drop(on_control);

        let (broken, fixed) = equalize::apply(&project, broken, fixed);
        repeat_in_fresh_copies(&on_change, &broken, &fixed, &failure, started).await?;
        // Strip the checkout's path: stack traces show it for installed packages, and a proof may be posted.
        let checkout = whole_checkout(&self.change).map(|path| format!("{}/", path.display()));
        Ok((control, checkout.into_iter().fold(failure.output, |output, path| output.replace(&path, ""))))
    }
}

/// Checks that the test still fails on `broken` and passes on `fixed`, in several rounds of new copies.
async fn repeat_in_fresh_copies(
    first: &TestCopy<'_>,
    broken: &Version,
    fixed: &Version,
    failure: &Run,
    started: Instant,
) -> Result<(), Rejection> {
    for round in (1..MAX_ROUNDS).take_while(|&round| round < FIRST_ROUNDS || started.elapsed() <= TIME_FOR_ROUNDS) {
        // These copies have the real secrets, so that no placeholder causes the failure. Their output is never shown.
        let on_control = first.sibling(fixed, false).await?;
        let on_change = first.sibling(broken, false).await?;
        for _ in 0..if round < FIRST_ROUNDS { RUNS_PER_COPY } else { 1 } {
            let passing = on_control.run().await.map_err(|_| INCONSISTENT)?;
            let failing = on_change.run().await.map_err(|_| INCONSISTENT)?;
            if !is_as_before(failure, failing, passing) {
                return Err(INCONSISTENT.into());
            }
        }
    }
    Ok(())
}

/// Whether a later pair of runs agrees with the first, whose run on the change was `failure`.
fn is_as_before(failure: &Run, failing: Run, passing: Run) -> bool {
    failing.outcome == failure.outcome && passing.after(failure).outcome == Outcome::Passed
}
