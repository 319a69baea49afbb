//! The actions `sandbox.check`, `test.run` and `test.compare`, which run tests that a model wrote, only in the sandbox.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::action::{Action, MockContext, Step};
use crate::language::compiler::{Effect, Facts, Untrusted};
use crate::language::expr::record;
use crate::review::Change;
use crate::runtime::exec::Failure;
use crate::runtime::proof::{Control, Rejection, Replacement, Test, TestFile, Trial};
use crate::util::blocking::blocking;

const DECLINED: &str = "running commands was declined";
const SANDBOXED: Facts = Facts { is_sandboxed: true, ..Facts::DEFAULT };

record! {
    pub struct Check {
        /// The change whose code would run.
        change: Arc<Change>,
        /// Answer yes to `run_commands` for this step only.
        assume: Option<bool>,
    }

    pub struct CheckOutput {
        /// Why nothing can run, or `none` if all is ready.
        obstacle: Option<String>,
    }

    pub struct Run {
        /// The change to run the test on.
        change: Arc<Change>,
        /// The test's files, which are laid over the change.
        files: Vec<TestFile>,
        /// The command, run with `sh -c` at the root.
        command: String,
        /// Answer yes to `run_commands` for this step only.
        assume: Option<bool>,
    }

    pub struct RunOutput {
        /// Whether the test passed, skipped nothing and edited no project file.
        ok: bool,
        /// False if it was declined, the sandbox stopped it, or a tool or the sandbox is missing.
        ran: bool,
        /// Why it is not `ok`.
        reason: Option<String>,
        /// Stdout and stderr, with secrets hidden. Long output keeps the part around the failure.
        output: String,
    }

    pub struct Compare {
        /// The change that the test should fail on.
        change: Arc<Change>,
        /// The test's files, which must all be new.
        files: Vec<TestFile>,
        /// The command, run with `sh -c` at the root.
        command: String,
        /// If the base cannot run the test, edits to changed files that make it pass.
        repair: Option<Vec<Replacement>>,
        /// Answer yes to `run_commands` for this step only.
        assume: Option<bool>,
    }

    pub struct CompareOutput {
        /// Why the test proves nothing, or `none` if it fails because of the change's code.
        flaw: Option<String>,
        /// False if it was declined, the sandbox stopped it, or a tool or the sandbox is missing.
        ran: bool,
        /// The version that the test passes on, if it has no flaw.
        control: Option<Control>,
        /// The output of the failure on the change, or of the run that `flaw` is about, with secrets hidden.
        output: String,
        /// The files that ran, with secrets hidden.
        files: Vec<TestFile>,
        /// The command that ran, with secrets hidden.
        command: String,
        /// The repair that was used. It is empty if the base is the control.
        repair: Vec<Replacement>,
    }
}

impl Action for Check {
    const NAME: &str = "sandbox.check";
    const EFFECT: Effect = Effect::Run;
    const FACTS: Facts = Facts { untrusted: Untrusted::Fields(&[]), ..SANDBOXED };
    const ABOUT: &str =
        "Checks that a change's code can and may run in the sandbox. Use it before paying a model for a test.";
    type Output = CheckOutput;

    async fn run(self, step: &mut Step<'_>) -> Result<CheckOutput, Failure> {
        if step.call.is_declined {
            return Ok(CheckOutput { obstacle: Some(DECLINED.into()) });
        }
        let sandbox = step.copies.sandbox.clone();
        blocking(move || Ok(CheckOutput { obstacle: sandbox.obstacle(&self.change) })).await
    }
}

impl Action for Run {
    const NAME: &str = "test.run";
    const EFFECT: Effect = Effect::Run;
    const FACTS: Facts = SANDBOXED;
    const ABOUT: &str = "Runs a test once in the sandbox, in a new copy of a change.";
    type Output = RunOutput;

    async fn run(self, step: &mut Step<'_>) -> Result<RunOutput, Failure> {
        let Self { change, files, command, .. } = self;
        if step.call.is_declined {
            return Ok(RunOutput { ok: false, ran: false, reason: Some(DECLINED.into()), output: String::new() });
        }
        Ok(match trial(change, Test { files, command }, step).pass().await {
            Ok(output) => RunOutput { ok: true, ran: true, reason: None, output },
            Err(Rejection { reason, output, has_run }) => {
                RunOutput { ok: false, ran: has_run, reason: Some(reason), output }
            }
        })
    }

    fn mock_output(_: &MockContext) -> Option<Json> {
        Some(json!({ "ok": true, "ran": true }))
    }
}

impl Action for Compare {
    const NAME: &str = "test.compare";
    const EFFECT: Effect = Effect::Run;
    const FACTS: Facts = SANDBOXED;
    const ABOUT: &str = "Finds out whether a test fails because of a change's code, and passes without it.";
    type Output = CompareOutput;

    async fn run(self, step: &mut Step<'_>) -> Result<CompareOutput, Failure> {
        let trial = trial(self.change, Test { files: self.files, command: self.command }, step);
        let repair = self.repair.unwrap_or_default();
        let compared = match step.call.is_declined {
            true => Err(Rejection { has_run: false, ..DECLINED.into() }),
            false => trial.compare(&repair).await,
        };
        let Test { files, command } = trial.test;
        Ok(match compared {
            Ok((control, output)) => {
                let repair = if control == Control::Repair { repair } else { Vec::new() };
                CompareOutput { flaw: None, ran: true, control: Some(control), output, files, command, repair }
            }
            Err(Rejection { reason, output, has_run }) => {
                CompareOutput { flaw: Some(reason), ran: has_run, control: None, output, files, command, repair }
            }
        })
    }

    fn mock_output(MockContext { inputs, scripted, .. }: &MockContext) -> Option<Json> {
        let control = scripted["flaw"].is_null().then_some("base");
        Some(json!({ "ran": true, "control": control, "files": inputs["files"], "command": inputs["command"] }))
    }
}

fn trial(change: Arc<Change>, test: Test, step: &Step) -> Trial {
    let secrets = step.services.secrets().clone();
    Trial { sandbox: step.copies.sandbox.clone(), test: test.redacted(&secrets), secrets, change }
}
