//! Runs a command in a throwaway copy of a change, behind walls.
//!
//! [`Sandbox::copy`] makes a [`Copy`] of either side, with any edits laid over it, and [`Sandbox::run`] runs commands in
//! that until it is dropped.

mod blame;
mod copy;
mod dependencies;
mod environment;
mod toolchains;

use std::fmt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tempfile::TempDir;

pub use self::copy::Copy;
use crate::external::config::{Config, SandboxChoice};
use crate::external::workspace::copy::whole_checkout;
use crate::external::workspace::process::{self, End};
use crate::review::{Change, Secrets, text};
use crate::util::limits::COMMAND_MIB;
use crate::util::platform::{self, Confined, Mechanism, Walls};

pub const HOW_TO_GET_ONE: &str =
    "install bubblewrap, or write `sandbox none` in your own configuration to run commands with your rights";

pub struct Sandbox {
    config: Config,
    secrets: Arc<Secrets>,
    choice: OnceLock<Choice>,
}

/// The sandbox that applies, and why.
pub struct Choice {
    pub mechanism: Option<Mechanism>,
    /// Why each that was tried before it cannot start.
    pub refusals: Vec<String>,
    pub is_opted_out: bool,
}

/// Why a command has not run.
#[derive(Debug, thiserror::Error)]
pub enum NotRun {
    #[error("cannot start `{0}`: there is no such program")]
    Missing(String),
    /// There is no sandbox, or no copy.
    #[error("{0}")]
    Unable(String),
}

pub struct Ran {
    pub end: End,
    /// Both streams, whole, with secrets hidden and with paths from the copy's root.
    pub output: String,
    /// Set where it failed for all that one can tell only because of the walls: what it lacked, and how to allow that.
    pub blocked: Option<String>,
}

impl Sandbox {
    pub fn new(config: &Config, secrets: Arc<Secrets>) -> Self {
        Self { config: config.clone(), secrets, choice: OnceLock::new() }
    }

    /// The first call blocks, to start a real command in each: an installed sandbox may still be refused.
    pub fn choice(&self) -> &Choice {
        self.choice.get_or_init(|| {
            let wanted = &self.config.sandbox.choice;
            let candidates = match wanted {
                SandboxChoice::Any => Mechanism::offered(),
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

    /// `None` where the user wants none. May block.
    pub fn mechanism(&self) -> Result<Option<Mechanism>, NotRun> {
        match self.choice() {
            choice @ Choice { mechanism: None, is_opted_out: false, .. } => {
                Err(NotRun::Unable(format!("{}; {HOW_TO_GET_ONE}", choice.lack())))
            }
            choice => Ok(choice.mechanism),
        }
    }

    /// Why no command that a model wrote can run on this change. May block.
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

    /// A wall that the output shows, even where it shows a fault of the code too.
    pub fn wall_met(&self, copy: &Copy, output: &str) -> Option<String> {
        let wall = blame::walls(output, copy, &self.config.env, matches!(self.mechanism(), Ok(Some(_))))?;
        Some(self.secrets.redact(&wall).into_owned())
    }

    fn probe(&self, mechanism: Mechanism) -> Result<(), NotRun> {
        let scratch = TempDir::with_prefix("moot-").map_err(NotRun::from_error)?;
        let walls = Walls { read: toolchains::system(), ..Walls::default() };
        let argv = ["/bin/sh", "-c", ":"].map(String::from);
        let mut command = self.confine(mechanism, &argv, Path::new("/"), walls, scratch.path())?;
        command.env_clear().stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(NotRun::from_error)?;
        let _kept_open = child.stdin.take();
        let output = child.wait_with_output().map_err(NotRun::from_error)?;
        match text::decode_any(&output.stderr).lines().next() {
            _ if output.status.success() => Ok(()),
            Some(complaint) => Err(NotRun::Unable(complaint.into())),
            None => Err(NotRun::from_error(output.status)),
        }
    }

    /// `dir` is a folder from the copy's root. Dropping the future kills the command and all that it started.
    pub async fn run(&self, copy: &Copy, argv: &[String], dir: &Path, limit: Duration) -> Result<Ran, NotRun> {
        let (program, arguments) = argv.split_first().ok_or_else(|| NotRun::Unable("there is no command".into()))?;
        let dir = copy.root.join(dir);
        if !dir.is_dir() {
            return Err(NotRun::Unable("its folder is not among the files of the change".into()));
        }
        let unstarted = |why: &dyn fmt::Display| NotRun::Unable(format!("cannot start `{program}`: {why}"));
        let scratch = copy.scratch().map_err(NotRun::from_error)?;
        let mechanism = self.mechanism()?;
        let mut command = match mechanism {
            Some(_) if !is_installed(program, &dir, copy) => return Err(NotRun::Missing(program.clone())),
            Some(mechanism) => self.confine(mechanism, argv, &dir, copy.walls.clone(), scratch.path())?,
            None => {
                let mut command = Command::new(program);
                command.args(arguments).current_dir(&dir);
                command
            }
        };
        command.env_clear().envs(copy.env.iter());
        let finished = process::finish(command, mechanism.is_some_and(Mechanism::supervises), limit).await;
        let finished = finished.map_err(|error| unstarted(&error))?;

        let output = text::decode_any(&finished.output);
        let is_unexplained = matches!(finished.end, End::Exited(Some(1..))) && !blame::shows_a_fault(&output);
        let blocked = is_unexplained.then(|| self.wall_met(copy, &output)).flatten();
        let blocked = blocked.or_else(|| blame::uninstalled(&output, finished.end));
        let root = copy.root.to_string_lossy();
        let output = output.replace(&format!("{root}/"), "").replace(&*root, ".");
        let hide = |text: &str| self.secrets.redact(text).into_owned();
        Ok(Ran { end: finished.end, output: hide(&output), blocked: blocked.as_deref().map(hide) })
    }

    fn confine(
        &self,
        mechanism: Mechanism,
        argv: &[String],
        dir: &Path,
        walls: Walls,
        scratch: &Path,
    ) -> Result<Command, NotRun> {
        let confined = Confined {
            argv: argv.into(),
            dir: dir.into(),
            walls,
            scratch: scratch.into(),
            memory_bytes: COMMAND_MIB.bytes(),
            memory_note: format!("\n(Killed at the limit of {COMMAND_MIB} of memory; {}.)", COMMAND_MIB.raise()),
        };
        mechanism.command(confined, self.config.env.path("PATH")).map_err(NotRun::from_error)
    }
}

fn is_installed(program: &str, dir: &Path, copy: &Copy) -> bool {
    match program.contains('/') {
        true => platform::is_program(&dir.join(program)),
        false => platform::find_program(program, copy.env.path("PATH")).is_some(),
    }
}

impl Choice {
    /// Why there is none.
    pub fn lack(&self) -> String {
        match self.refusals.is_empty() {
            true => "moot has no sandbox for this system".into(),
            false => format!("no sandbox can start ({})", self.refusals.join("; ")),
        }
    }
}

impl NotRun {
    fn from_error(error: impl fmt::Display) -> Self {
        Self::Unable(error.to_string())
    }
}
