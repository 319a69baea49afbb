//! The description of a coding assistant's program, which each supported assistant fills in.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;
use tokio::process::Command;

use crate::external::config::Env;
use crate::external::model::{Effort, Usage};

pub const SYSTEM_PROMPT: &str = "Do as the start of the message says.";

/// How to start one assistant's program, and how to read its output.
pub struct Assistant {
    pub provider: &'static str,
    pub program: &'static str,
    /// Whether a credential variable belongs to this program. All other credentials are withheld from it.
    pub owns: fn(&str, &Env) -> bool,
    /// Adds the arguments and variables of one call, and may write files to the given temporary folder. The program
    /// runs in an empty subfolder.
    pub prepare: fn(&mut Command, &Path, &Env, Option<Effort>) -> io::Result<()>,
    /// Reads one event of the program's output.
    pub read: fn(&Json, &mut Outcome),
    /// Reads any log that the program left in the temporary folder.
    pub read_log: fn(&Path, &mut Outcome),
}

/// What the program's events have reported so far.
#[derive(Default)]
pub struct Outcome {
    pub text: String,
    /// When the text began, if the program reports that.
    pub began: Option<jiff::Timestamp>,
    pub usage: Usage,
    /// Why the text is not a complete answer, even if the program reports success.
    pub incomplete: Option<String>,
    /// Success, or the reason for a failure. `None` if the output stopped without a final event.
    pub end: Option<Result<(), String>>,
    /// The name of one of the program's own tools, if it used one although they were turned off.
    pub used_tool: Option<String>,
}

impl Outcome {
    pub fn mark_incomplete(&mut self, why: &str) {
        self.incomplete.get_or_insert_with(|| why.into());
    }
}

pub fn user_home(env: &Env) -> Option<PathBuf> {
    env.path("HOME").or_else(|| env.path("USERPROFILE"))
}
