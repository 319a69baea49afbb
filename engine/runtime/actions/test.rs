//! `sandbox.check`, `test.run` and `test.compare`: tests that a model wrote, which run only in the sandbox.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::action::{Action, Scene, Step, blocking};
use crate::language::compiler::{Effect, Facts, Untrusted};
use crate::language::expr::record;
use crate::review::Change;
use crate::runtime::exec::Failure;
use crate::runtime::proof::{Control, Rejection, Replacement, Test, TestFile, Trial};

const DECLINED: &str = "running commands was declined";
const SANDBOXED: Facts = Facts { is_sandboxed: true, ..Facts::DEFAULT };

pub struct Check;
pub struct Run;
pub struct Compare;

record! {
    pub struct CheckInput {
        /// The change whose code would run.
        change: Arc<Change>,
        /// A flag that stands for the yes to `run_commands`, for this step alone.
        assume: Option<bool>,
    }

    pub struct Checked {
        /// Why nothing can run; none if all is ready.
        obstacle: Option<String>,
    }

    pub struct RunInput {
        /// The change in whose copy it runs.
        change: Arc<Change>,
        /// The test's files, each with `path` and `content`. They are laid over the change.
        files: Vec<TestFile>,
        /// For `sh -c`, at the root.
        command: String,
        /// A flag that stands for the yes to `run_commands`, for this step alone.
        assume: Option<bool>,
    }

    pub struct Tested {
        /// Whether it passed, skipped nothing and edited no file of the project.
        ok: bool,
        /// False when it was declined, or stopped by a wall, a missing tool or the lack of a sandbox.
        ran: bool,
        /// Why it is not `ok`.
        reason: Option<String>,
        /// Both streams, with secrets hidden. Of a long one, the part around the failure.
        output: String,
    }

    pub struct CompareInput {
        /// The change that it should fail on.
        change: Arc<Change>,
        /// The test's files, each with `path` and `content`. All must be new.
        files: Vec<TestFile>,
        /// For `sh -c`, at the root.
        command: String,
        /// Where the base cannot run the test: edits of changed files with which it passes, each with `path`, `old` and `new`.
        repair: Option<Vec<Replacement>>,
        /// A flag that stands for the yes to `run_commands`, for this step alone.
        assume: Option<bool>,
    }

    pub struct Compared {
        /// Why it shows nothing; none if it fails because of what the change's code does.
        flaw: Option<String>,
        /// False when it was declined, or stopped by a wall, a missing tool or the lack of a sandbox.
        ran: bool,
        /// What it passes on, if it has no flaw.
        control: Option<Control>,
        /// Of its failure on the change, or of the run that `flaw` is about. Secrets are hidden.
        output: String,
        /// As they ran, with secrets hidden.
        files: Vec<TestFile>,
        /// Likewise.
        command: String,
        /// Empty where the base is the control.
        repair: Vec<Replacement>,
    }
}

impl Action for Check {
    const NAME: &str = "sandbox.check";
    const EFFECT: Effect = Effect::Run;
    const FACTS: Facts = Facts { untrusted: Untrusted::Fields(&[]), ..SANDBOXED };
    const ABOUT: &str = "Whether a change's code can and may run in the sandbox. Ask before paying a model for a test.";
    type Input = CheckInput;
    type Output = Checked;

    async fn run(input: CheckInput, step: &mut Step<'_>) -> Result<Checked, Failure> {
        if step.is_declined {
            return Ok(Checked { obstacle: Some(DECLINED.into()) });
        }
        let sandbox = step.copies.sandbox(step.services).clone();
        blocking(move || Ok(Checked { obstacle: sandbox.obstacle(&input.change) })).await
    }
}

impl Action for Run {
    const NAME: &str = "test.run";
    const EFFECT: Effect = Effect::Run;
    const FACTS: Facts = SANDBOXED;
    const ABOUT: &str = "Runs a test once in the sandbox, in a new copy of a change.";
    type Input = RunInput;
    type Output = Tested;

    async fn run(RunInput { change, files, command, .. }: RunInput, step: &mut Step<'_>) -> Result<Tested, Failure> {
        if step.is_declined {
            return Ok(Tested { ok: false, ran: false, reason: Some(DECLINED.into()), output: String::new() });
        }
        Ok(match trial(change, Test { files, command }, step).pass().await {
            Ok(output) => Tested { ok: true, ran: true, reason: None, output },
            Err(Rejection { reason, output, has_run }) => {
                Tested { ok: false, ran: has_run, reason: Some(reason), output }
            }
        })
    }

    fn plausible(_: &Scene) -> Option<Json> {
        Some(json!({ "ok": true, "ran": true }))
    }
}

impl Action for Compare {
    const NAME: &str = "test.compare";
    const EFFECT: Effect = Effect::Run;
    const FACTS: Facts = SANDBOXED;
    const ABOUT: &str = "Finds out whether a test fails because of what a change's code does, and passes without that.";
    type Input = CompareInput;
    type Output = Compared;

    async fn run(input: CompareInput, step: &mut Step<'_>) -> Result<Compared, Failure> {
        let trial = trial(input.change, Test { files: input.files, command: input.command }, step);
        let repair = input.repair.unwrap_or_default();
        let compared = match step.is_declined {
            true => Err(Rejection { has_run: false, ..DECLINED.into() }),
            false => trial.compare(&repair).await,
        };
        let Test { files, command } = trial.test;
        Ok(match compared {
            Ok((control, output)) => {
                let repair = if control == Control::Repair { repair } else { Vec::new() };
                Compared { flaw: None, ran: true, control: Some(control), output, files, command, repair }
            }
            Err(Rejection { reason, output, has_run }) => {
                Compared { flaw: Some(reason), ran: has_run, control: None, output, files, command, repair }
            }
        })
    }

    fn plausible(Scene { inputs, scripted, .. }: &Scene) -> Option<Json> {
        let control = scripted["flaw"].is_null().then_some("base");
        Some(json!({ "ran": true, "control": control, "files": inputs["files"], "command": inputs["command"] }))
    }
}

fn trial(change: Arc<Change>, test: Test, step: &Step) -> Trial {
    let secrets = step.services.forges.secrets.clone();
    Trial { sandbox: step.copies.sandbox(step.services).clone(), test: test.redacted(&secrets), secrets, change }
}
