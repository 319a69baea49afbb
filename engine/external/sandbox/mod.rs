//! Runs a command in a sandbox, in a temporary copy of a change.
//!
//! [`Sandbox::copy`] makes a [`ProjectCopy`] of either side, with any edits applied. [`Sandbox::run`] runs commands in
//! that copy until it is dropped.

mod copy;
mod dependencies;
mod diagnose;
mod environment;
mod error;
mod toolchains;

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tempfile::TempDir;

pub use self::copy::ProjectCopy;
pub use self::error::NotRun;
use crate::external::config::{Config, SandboxChoice};
use crate::external::workspace::copy::{Contents, whole_checkout};
use crate::external::workspace::process::{self, End};
use crate::review::{Change, Secrets, encoding};
use crate::util::limits::COMMAND_MIB;
use crate::util::platform::{self, AccessRules, Mechanism, SandboxedCommand};

pub const INSTALL_HINT: &str =
    "install bubblewrap, or write `sandbox none` in your own configuration to run commands with your rights";

pub struct Sandbox {
    config: Config,
    secrets: Arc<Secrets>,
    choice: OnceLock<Choice>,
}

/// Which sandbox mechanism is used, and why.
pub struct Choice {
    pub mechanism: Option<Mechanism>,
    /// For each mechanism that was tried and failed, why it cannot start.
    pub refusals: Vec<String>,
    pub is_opted_out: bool,
}

pub struct CommandResult {
    pub end: End,
    /// All of stdout and stderr, with secrets redacted and paths relative to the copy's root.
    pub output: String,
    /// Set if the sandbox seems to be the only cause of a failure: what the command lacked, and how to allow it.
    pub blocked: Option<String>,
}

impl Sandbox {
    pub fn new(config: &Config, secrets: Arc<Secrets>) -> Self {
        Self { config: config.clone(), secrets, choice: OnceLock::new() }
    }

    /// The first call blocks while it tries a real command in each mechanism: an installed one may still be forbidden.
    pub fn choice(&self) -> &Choice {
        self.choice.get_or_init(|| {
            let wanted = &self.config.sandbox.choice;
            let candidates = match wanted {
                SandboxChoice::Any => Mechanism::supported(),
                SandboxChoice::Only(mechanism) => std::slice::from_ref(mechanism),
                SandboxChoice::None => &[],
            };
            let mut refusals = Vec::new();
            let mechanism = candidates.iter().copied().find(|&mechanism| {
                self.probe(mechanism).map_err(|why| refusals.push(format!("{mechanism}: {why}"))).is_ok()
            });
            Choice { mechanism, refusals, is_opted_out: *wanted == SandboxChoice::None }
        })
    }

    /// `None` if the user has turned the sandbox off. May block.
    pub fn mechanism(&self) -> Result<Option<Mechanism>, NotRun> {
        match self.choice() {
            choice @ Choice { mechanism: None, is_opted_out: false, .. } => {
                Err(NotRun::Unable(format!("{}; {INSTALL_HINT}", choice.lack())))
            }
            choice => Ok(choice.mechanism),
        }
    }

    /// May block.
    pub fn copy(&self, contents: &Contents) -> Result<ProjectCopy, NotRun> {
        ProjectCopy::new(contents, &self.config, &self.secrets, self.mechanism()?.is_some())
    }

    /// Why commands that a model wrote cannot run on this change, if they cannot. May block.
    pub fn obstacle(&self, change: &Change) -> Option<String> {
        match self.mechanism() {
            Err(lack) => Some(lack.to_string()),
            Ok(None) if change.is_foreign() => {
                Some("with `sandbox none`, no agent runs commands on a request or a patch".into())
            }
            Ok(_) => whole_checkout(change)
                .is_none()
                .then(|| "not all files of the change are on this machine; run moot in a clone".into()),
        }
    }

    /// What the output shows that the sandbox denied, even if it also shows a fault in the code.
    pub fn denial(&self, copy: &ProjectCopy, output: &str) -> Option<String> {
        let denial = diagnose::denial(output, copy, &self.config.env, matches!(self.mechanism(), Ok(Some(_))))?;
        Some(self.secrets.redact(&denial).into_owned())
    }

    fn probe(&self, mechanism: Mechanism) -> Result<(), NotRun> {
        let scratch = TempDir::with_prefix("moot-").map_err(NotRun::from_error)?;
        let access = AccessRules { read: toolchains::system(), ..AccessRules::default() };
        let argv = ["/bin/sh", "-c", ":"].map(String::from);
        let mut command = self.wrap(mechanism, &argv, Path::new("/"), access, scratch.path())?;
        command.env_clear().stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(NotRun::from_error)?;
        let _kept_open = child.stdin.take();
        let output = child.wait_with_output().map_err(NotRun::from_error)?;
        match encoding::decode(&output.stderr).lines().next() {
            _ if output.status.success() => Ok(()),
            Some(message) => Err(NotRun::Unable(message.into())),
            None => Err(NotRun::from_error(output.status)),
        }
    }

    /// `dir` is relative to the copy's root. Dropping the future kills the command and its descendants.
    pub async fn run(
        &self,
        copy: &ProjectCopy,
        argv: &[String],
        dir: &Path,
        timeout: Duration,
    ) -> Result<CommandResult, NotRun> {
        let (program, arguments) = argv.split_first().ok_or_else(|| NotRun::Unable("there is no command".into()))?;
        let dir = copy.root.join(dir);
        if !dir.is_dir() {
            return Err(NotRun::Unable("its folder is not among the files of the change".into()));
        }
        let scratch = copy.scratch().map_err(NotRun::from_error)?;
        let mechanism = self.mechanism()?;
        let mut command = match mechanism {
            Some(_) if !is_installed(program, &dir, copy) => return Err(NotRun::Missing(program.clone())),
            Some(mechanism) => self.wrap(mechanism, argv, &dir, copy.access.clone(), scratch.path())?,
            None => {
                let mut command = Command::new(program);
                command.args(arguments).current_dir(&dir);
                command
            }
        };
        command.env_clear().envs(copy.env.iter());
        let finished = process::run(command, mechanism.is_some_and(Mechanism::supervises), timeout).await;
        let (end, output) = finished.map_err(|why| NotRun::Unable(format!("cannot start `{program}`: {why}")))?;

        let is_unexplained = matches!(end, End::Exited(Some(1..))) && !diagnose::shows_a_fault(&output);
        let blocked = is_unexplained.then(|| self.denial(copy, &output)).flatten();
        let blocked = blocked.or_else(|| diagnose::missing_program(&output, end));
        let root = copy.root.to_string_lossy();
        let output = output.replace(&format!("{root}/"), "").replace(&*root, ".");
        let hide = |text: &str| self.secrets.redact(text).into_owned();
        Ok(CommandResult { end, output: hide(&output), blocked: blocked.as_deref().map(hide) })
    }

    fn wrap(
        &self,
        mechanism: Mechanism,
        argv: &[String],
        dir: &Path,
        access: AccessRules,
        scratch: &Path,
    ) -> Result<Command, NotRun> {
        let sandboxed = SandboxedCommand {
            argv: argv.into(),
            dir: dir.into(),
            access,
            scratch: scratch.into(),
            memory_bytes: COMMAND_MIB.bytes(),
            memory_note: format!("\n(Killed at the limit of {COMMAND_MIB} of memory; {}.)", COMMAND_MIB.raise()),
        };
        mechanism.command(sandboxed, self.config.env.path("PATH")).map_err(NotRun::from_error)
    }
}

fn is_installed(program: &str, dir: &Path, copy: &ProjectCopy) -> bool {
    match program.contains('/') {
        true => platform::is_program(&dir.join(program)),
        false => platform::find_program(program, copy.env.path("PATH")).is_some(),
    }
}

impl Choice {
    /// Explains why no mechanism is available.
    pub fn lack(&self) -> String {
        match self.refusals.is_empty() {
            true => "moot has no sandbox for this system".into(),
            false => format!("no sandbox can start ({})", self.refusals.join("; ")),
        }
    }
}
