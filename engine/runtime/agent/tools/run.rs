//! `tools=run`: a shell command, in the sandbox.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::tool::{Tool, ToolContext, arguments};
use crate::external::sandbox::CommandResult;
use crate::external::workspace::copy::{Contents, Edits};
use crate::external::workspace::process::{self, End};
use crate::review::Side;

pub static TOOL: Tool = Tool {
    name: "run",
    about: "Run a command with `sh -c` at the root of a copy of the project, as it is after the change. It has the \
        installed toolchains and dependencies, and no network. Each call gets a new copy, so write any file that you \
        need in the same command. Gives the exit code and the output.",
    parameters: || json!({"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]}),
    run,
};

fn run(context: &ToolContext, given: Json) -> Result<String, String> {
    #[derive(Deserialize)]
    struct Run {
        command: String,
    }
    let Run { command } = arguments(given)?;
    let not_run = |why: &dyn std::fmt::Display| format!("Not run: {why}.");
    let ToolContext { change, secrets, sandbox, caller, .. } = context;
    let sandbox = sandbox.as_ref().ok_or("Nothing runs here.")?;
    if let Some(obstacle) = sandbox.obstacle(change) {
        return Err(not_run(&obstacle));
    }
    // Secrets are hidden in the copy and not just in the output, since a command can print a file in any encoding.
    let contents = Contents { change, side: Side::New, edits: &Edits::new(), hidden: Some(secrets) };
    let copy = sandbox.copy(&contents).map_err(|why| not_run(&why))?;
    let argv = ["sh".into(), "-c".into(), command];
    let limit = process::default_timeout();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|why| not_run(&why))?;
    let CommandResult { end, output, blocked } = runtime.block_on(async {
        tokio::select! {
            ran = sandbox.run(&copy, &argv, Path::new(""), limit) => ran.map_err(|why| not_run(&why)),
            () = caller.closed() => Err(not_run(&"it was cancelled")),
        }
    })?;
    let ending = match end {
        End::Exited(Some(code)) => format!("Exit code {code}."),
        End::Exited(None) => "Killed.".into(),
        End::TimedOut => format!("Killed after {} s.", limit.as_secs()),
        End::TooMuchOutput => "Killed for too much output.".into(),
    };
    let blocked = blocked.map(|why| format!(" This may say nothing about the code: {why}.")).unwrap_or_default();
    Ok(format!("{ending}{blocked}\n{}", process::abridged(&output)))
}
