//! The action `command.run`.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value as Json, json};

use super::action::{Action, MockContext, Services, Step, usage};
use crate::external::sandbox::{CommandResult, NotRun};
use crate::external::workspace;
use crate::external::workspace::copy::whole_checkout;
use crate::external::workspace::process::{self, End};
use crate::language::compiler::{Effect, Facts, Untrusted};
use crate::language::expr::record;
use crate::review::{Change, Secrets};
use crate::runtime::exec::Failure;
use crate::util::limits::{COMMAND_SECONDS, OUTPUT_MIB};

record! {
    pub struct Run {
        /// The program and its arguments. No shell interprets them.
        argv: Vec<String>,
        /// Run at the root of this change's checkout. Outside the sandbox, the change must be checked out.
        change: Option<Arc<Change>>,
        /// Work in this folder.
        dir: Option<String>,
        /// Kill the command after this long (default 600, at most 3,600).
        seconds: Option<usize>,
        /// The command is safe to repeat, so a resumed run need not ask.
        rerun: Option<bool>,
        /// Run in the sandbox, on a copy of the change. A discovered check always does.
        sandbox: Option<bool>,
    }

    #[derive(Default)]
    pub struct RunOutput {
        /// Whether it ran and exited with 0.
        ok: bool,
        /// False if it was declined, was blocked or could not start. `output` says why.
        ran: bool,
        /// The exit code, or `none` if it did not run or was killed.
        code: Option<i64>,
        /// Stdout and stderr, with secrets hidden. Long output keeps its start and end.
        output: String,
        /// The command as a user would type it.
        command: String,
        /// Whether it was killed after `seconds`.
        timed_out: bool,
        /// True if it was sent to the sandbox.
        sandboxed: Option<bool>,
        /// True if the sandbox stopped it, or if the sandbox or a tool that it calls is missing.
        blocked: Option<bool>,
    }
}

impl Action for Run {
    const NAME: &str = "command.run";
    const EFFECT: Effect = Effect::Run;
    const FACTS: Facts = Facts { untrusted: Untrusted::Fields(&["output"]), ..Facts::DEFAULT };
    const ABOUT: &str =
        "Runs a program without credentials, in the checkout or the sandbox. A failure does not fail the step.";
    type Output = RunOutput;

    async fn run(self, step: &mut Step<'_>) -> Result<RunOutput, Failure> {
        let (program, arguments) = self.argv.split_first().ok_or_else(|| usage("command.run: `argv` is empty"))?;
        let seconds = self.seconds.unwrap_or(process::default_timeout().as_secs() as usize);
        if !(1..=COMMAND_SECONDS.count()).contains(&seconds) {
            let message = format!("command.run: `seconds` goes from 1 to the limit of {}", COMMAND_SECONDS.get());
            return Err(usage(message).hint(format!("for a longer command, {}", COMMAND_SECONDS.raise())));
        }
        let secrets = step.services.secrets();
        let command = shlex::try_join(self.argv.iter().map(String::as_str)).map_err(usage)?;
        let command = secrets.redact(&command).into_owned();
        let not_run = |why: &str| RunOutput {
            command: command.clone(),
            output: format!("Not run: {why}."),
            ..RunOutput::default()
        };
        let is_check = step.services.activity().checks.iter().any(|check| self.argv.ends_with(check));
        let sandboxed = (is_check || self.sandbox == Some(true)).then_some(true);
        if step.call.is_declined {
            return Ok(not_run("it was declined"));
        } else if self.change.as_ref().is_some_and(|change| !has_files(change, sandboxed.is_some())) {
            return Ok(not_run("the change is not checked out"));
        }
        if self.argv.iter().any(|word| Secrets::placeholders(word).next().is_some()) {
            return Err(usage(format!("command.run: `{command}` has a placeholder where a secret stood"))
                .hint("the store keeps no secret, so start a new run in place of resuming this one"));
        }
        let dir = step.services.checkout(self.change.as_deref(), self.dir);
        if !dir.is_dir() {
            return Err(usage(format!("command.run: `{}` is not a folder", dir.display())));
        }
        let limit = Duration::from_secs(seconds as u64);
        let (end, output) = if sandboxed.is_some() {
            let blocked_output = |why: &str, output: &str| {
                step.warn(format!("`{command}` has not run: {why}"));
                let skipped = not_run(why);
                let output = format!("{}\n{}", skipped.output, process::abridged(output)).trim_end().into();
                RunOutput { output, sandboxed, blocked: Some(true), ..skipped }
            };
            match in_sandbox(self.change, &self.argv, &dir, limit, step).await? {
                Ok(CommandResult { end, output, blocked: None }) => (end, output),
                Ok(CommandResult { output, blocked: Some(why), .. }) => return Ok(blocked_output(&why, &output)),
                Err(missing @ NotRun::Missing(_)) => return Ok(not_run(&secrets.redact(&missing.to_string()))),
                Err(why) => return Ok(blocked_output(&secrets.redact(&why.to_string()), "")),
            }
        } else {
            let mut child = Command::new(program);
            child.args(arguments).current_dir(&dir).env_clear().envs(step.services.child_env().iter());
            match process::run(child, false, limit).await {
                Ok((end, output)) => (end, secrets.redact(&output).into_owned()),
                Err(error) => return Ok(not_run(&format!("cannot start `{}`: {error}", secrets.redact(program)))),
            }
        };
        let (code, note) = match end {
            End::Exited(code) => (code.map(i64::from), String::new()),
            End::TimedOut => (None, format!("\n(Killed after {seconds} s; `seconds=` allows more.)")),
            End::TooMuchOutput => {
                let raise = OUTPUT_MIB.raise();
                (None, format!("\n(Killed at the limit of {OUTPUT_MIB} of output; make it quieter, or {raise}.)"))
            }
        };
        let output = process::abridged(&output) + &note;
        let timed_out = end == End::TimedOut;
        Ok(RunOutput { ok: code == Some(0), ran: true, code, output, command, timed_out, sandboxed, blocked: None })
    }

    fn mock_output(MockContext { inputs, scripted, .. }: &MockContext) -> Option<Json> {
        let ok = scripted["ok"].as_bool().unwrap_or(scripted["code"].as_i64().unwrap_or(0) == 0);
        let argv: Vec<_> = inputs["argv"].as_array()?.iter().filter_map(Json::as_str).collect();
        Some(json!({ "ok": ok, "ran": true, "code": u8::from(!ok), "command": argv.join(" ") }))
    }

    fn note(output: RunOutput, services: &Services) {
        if output.ran && output.sandboxed.is_none() {
            services.activity().ran_command();
        }
    }
}

/// Whether a command can see the change's files. The sandbox needs only the commits, but any other command needs the
/// checkout to hold exactly those files.
pub fn has_files(change: &Change, is_sandboxed: bool) -> bool {
    match is_sandboxed {
        true => change.info.checked_out || whole_checkout(change).is_some(),
        false => change.info.checked_out && !workspace::is_edited(change),
    }
}

/// Runs in a copy of `change`, or else of the change that was loaded last. `dir` must be inside its checkout.
async fn in_sandbox(
    change: Option<Arc<Change>>,
    argv: &[String],
    dir: &Path,
    limit: Duration,
    Step { services, copies, .. }: &Step<'_>,
) -> Result<Result<CommandResult, NotRun>, Failure> {
    let change = change.or_else(|| services.activity().latest.clone());
    let change = change.ok_or_else(|| usage("command.run: the sandbox has no files to copy").hint("add `change=`"))?;
    let real = |path: &Path| path.canonicalize().map_err(usage);
    let dir = real(dir)?;
    let root = real(&services.checkout(Some(&change), None))?;
    let outside = || usage(format!("command.run: `{}` is outside the checkout that the sandbox copies", dir.display()));
    let dir = dir.strip_prefix(root).map_err(|_| outside())?;
    Ok(match copies.of(change, services).await? {
        Ok(copy) => copies.sandbox.run(&copy, argv, dir, limit).await,
        Err(why) => Err(why),
    })
}
