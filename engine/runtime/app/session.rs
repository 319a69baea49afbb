//! A session: the program to run, with its arguments, configuration and options.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Answers, Invocation};
use crate::external::config::Config;
use crate::external::model::Limits;
use crate::language::compiler::Program;
use crate::language::compiler::program::Command;
use crate::language::expr::{Value, value};
use crate::runtime::exec::RunInputs;

pub const DEFAULT_JOBS: usize = 8;

pub struct Session {
    pub program: Program,
    pub invocation: Invocation,
    pub config: Config,
    pub dir: PathBuf,
    pub options: RunOptions,
}

/// The options that hold for the whole of a run, until a `resume` changes them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RunOptions {
    pub fail_on: Option<String>,
    pub limits: Limits,
    pub answers: Answers,
    pub no_cache: bool,
    /// In an evaluation, which repeat this is. The run shares answers only with that repeat, and stays in its folder.
    #[serde(default)]
    pub trial: Option<u32>,
    /// Errors from reading the base's `.moot/`. The run may therefore lack its settings or its workflow.
    #[serde(default)]
    pub unread: Vec<String>,
    /// Why the workflow may be someone else's. It then has to ask before it acts with the user's rights.
    #[serde(rename = "unvetted", default, skip_serializing_if = "Option::is_none")]
    pub untrusted: Option<String>,
}

impl Session {
    pub fn command(&self) -> &Command {
        &self.program.commands[self.invocation.command]
    }

    /// `info` comes from [`run_info`].
    pub(super) fn inputs(&self, info: Value) -> RunInputs<'_> {
        RunInputs {
            program: &self.program,
            command: self.command(),
            args: self.invocation.args.clone(),
            typed: &self.invocation.typed,
            info,
            jobs: self.config.jobs.unwrap_or(DEFAULT_JOBS),
            untrusted: self.options.untrusted.as_deref(),
        }
    }
}

/// The value of `run` in expressions.
pub fn run_info(id: &str, started: &str, can_ask: bool, answers: &Answers, dir: &Path) -> Value {
    value::record([
        ("id", id.into()),
        ("started", started.into()),
        ("can_ask", can_ask.into()),
        ("yes", answers.granted()),
        ("dir", dir.to_string_lossy().as_ref().into()),
    ])
}
