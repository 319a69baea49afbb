//! Runs a test that a model wrote, and decides whether its failure says anything about a change.
//!
//! Every doubt goes against the test: a true claim that stays unproved costs little, and a false proof a lot.

mod camouflage;
mod outcome;
mod placement;
mod repair;
mod script;
mod version;

use std::sync::Arc;
use std::time::{Duration, Instant};

use self::outcome::{Outcome, Run};
pub use self::repair::Replacement;
use self::version::Version;
use crate::external::sandbox::{NotRun, Sandbox};
use crate::external::workspace::copy::{Edits, whole_checkout};
use crate::language::expr::{choice, record};
use crate::review::{Change, Secrets, Side, SnapshotError};

/// A proof is shown in comments, and travels in a history that has little room.
const MOST_BYTES: usize = 6_000;
/// A round runs the test in a new copy of each version. These always take place, with several runs in each copy, since
/// only the first has to build.
const FIRST_ROUNDS: usize = 2;
const RUNS_IN_A_COPY: usize = 3;
/// A quick test gets more rounds, with one run each.
const MOST_ROUNDS: usize = 6;
const TIME_FOR_ROUNDS: Duration = Duration::from_secs(30);

record! {
    #[derive(Clone)]
    pub struct TestFile {
        /// From the repository's root.
        pub path: String,
        /// The whole text of the file.
        pub content: String,
    }
}

#[derive(Clone)]
pub struct Test {
    pub files: Vec<TestFile>,
    /// For `sh -c`, at the root.
    pub command: String,
}

/// The version on which a failing test has passed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Control {
    Base,
    Repair,
}

choice!(Control { Base = "base", Repair = "repair" });

/// Why a test shows nothing, in words for its author.
pub struct Rejection {
    pub reason: String,
    /// Of the run that the reason is about.
    pub output: String,
    /// False where a wall, a missing tool or the lack of a sandbox stopped it.
    pub has_run: bool,
}

pub struct Trial {
    pub sandbox: Arc<Sandbox>,
    pub secrets: Arc<Secrets>,
    pub change: Arc<Change>,
    pub test: Test,
}

impl Test {
    /// As it is stored and shown, so that what runs now is what runs again later.
    pub fn redacted(self, secrets: &Secrets) -> Self {
        let hide = |text: &str| secrets.redact(text).into_owned();
        let file = |TestFile { path, content }| TestFile {
            path: path.strip_prefix("./").unwrap_or(&path).into(),
            content: hide(&content),
        };
        Self { files: self.files.into_iter().map(file).collect(), command: hide(&self.command) }
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.content.as_str()).chain([self.command.as_str()])
    }
}

impl Trial {
    /// Runs the test once on the change, and gives the output if it passes.
    pub async fn pass(&self) -> Result<String, Rejection> {
        let project = self.project().await?;
        let run = self.open(&project, &Version { side: Side::New, edits: Edits::new() }, true).await?.run().await?;
        match run.outcome {
            Outcome::Passed => Ok(run.output),
            outcome => Err(run.rejected(format!("it {outcome}"))),
        }
    }

    /// Gives the output on the change, if the test fails there because of what the code does.
    pub async fn compare(&self, repair: &[Replacement]) -> Result<(Control, String), Rejection> {
        if self.test.texts().map(str::len).sum::<usize>() > MOST_BYTES {
            return Err(format!("the test is longer than {MOST_BYTES} bytes").into());
        }
        let project = self.project().await?;
        placement::check(&self.test, &project)?;
        script::check(&self.test, &project)?;

        let started = Instant::now();
        let broken = Version { side: Side::New, edits: Edits::new() };
        let on_change = self.open(&project, &broken, true).await?;
        let failure = on_change.run().await?;
        if !failure.outcome.is_failure() {
            return Err(failure.rejected(format!("on the change it {}", failure.outcome)));
        }
        let mut sound = project.base();
        let mut on_control = on_change.beside(&sound, true).await?;
        let base = on_control.run().await?.after(&failure);
        let new_names = script::new_names(&self.test, &project);
        let control = match base.outcome {
            // A test that names what the base lacks can pass there only by doing nothing.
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
            sound = Version { side: Side::New, edits: repair::edits(repair, &project, &new_names)? };
            on_control = on_change.beside(&sound, true).await?;
            let repaired = on_control.run().await?.after(&failure);
            if repaired.outcome != Outcome::Passed {
                return Err(repaired.rejected(format!("with the repair it {}", repaired.outcome)));
            }
        }

        let is_as_before =
            |failing: Run, passing: Run| failing.outcome == failure.outcome && passing.outcome == Outcome::Passed;
        for _ in 1..RUNS_IN_A_COPY {
            if !is_as_before(on_change.run().await?, on_control.run().await?.after(&failure)) {
                return Err("it is flaky, or leaves something behind: a second run had another result".into());
            }
        }
        drop(on_control);

        let (broken, sound) = camouflage::apply(&project, broken, sound);
        for round in 1..MOST_ROUNDS {
            if round >= FIRST_ROUNDS && started.elapsed() > TIME_FOR_ROUNDS {
                break;
            }
            // These copies have the real secrets, so that no placeholder causes the failure. Their output is never shown.
            let on_control = on_change.beside(&sound, false).await?;
            let on_change = on_change.beside(&broken, false).await?;
            for _ in 0..if round < FIRST_ROUNDS { RUNS_IN_A_COPY } else { 1 } {
                let runs = (on_control.run().await, on_change.run().await);
                let (Ok(passing), Ok(failing)) = runs else { return Err(UNSTEADY.into()) };
                if !is_as_before(failing, passing.after(&failure)) {
                    return Err(UNSTEADY.into());
                }
            }
        }
        // A stack names the installed packages by their place in the user's home, and a proof is posted.
        let checkout = whole_checkout(&self.change).map(|path| format!("{}/", path.display()));
        Ok((control, checkout.into_iter().fold(failure.output, |output, path| output.replace(&path, ""))))
    }
}

const UNSTEADY: &str = "it is flaky, or looks at the text of the files: its result changed when only comments did";

impl Run {
    fn rejected(&self, reason: String) -> Rejection {
        Rejection { reason, output: self.output.clone(), has_run: true }
    }
}

impl From<String> for Rejection {
    fn from(reason: String) -> Self {
        Self { reason, output: String::new(), has_run: true }
    }
}

impl From<&str> for Rejection {
    fn from(reason: &str) -> Self {
        reason.to_owned().into()
    }
}

impl From<NotRun> for Rejection {
    fn from(why: NotRun) -> Self {
        Self { has_run: false, ..why.to_string().into() }
    }
}

impl From<SnapshotError> for Rejection {
    fn from(error: SnapshotError) -> Self {
        NotRun::Unable(error.to_string()).into()
    }
}

fn pattern(pattern: &str) -> regex::Regex {
    regex::Regex::new(pattern).expect("a fixed pattern")
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A name without its last ending, as an import spells it.
fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
