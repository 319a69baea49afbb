//! Runs Claude Code in print mode.

use std::io;
use std::path::Path;

use serde_json::Value as Json;
use tokio::process::Command;

use super::assistant::{Assistant, Outcome, SYSTEM_PROMPT};
use crate::external::config::Env;
use crate::external::model::{Effort, Usage};
use crate::external::net::JsonExt;

pub const CLAUDE_CODE: Assistant =
    Assistant { provider: "claude-code", program: "claude", owns, prepare, read, read_log: |_, _| {} };

/// Each variable that makes Claude Code use a cloud, with the prefix of that cloud's credentials.
const CLOUDS: [(&str, &str); 3] =
    [("CLAUDE_CODE_USE_BEDROCK", "AWS_"), ("CLAUDE_CODE_USE_VERTEX", "GOOGLE_"), ("CLAUDE_CODE_USE_FOUNDRY", "AZURE_")];

fn owns(variable: &str, env: &Env) -> bool {
    let clouds = CLOUDS.into_iter().filter(|(switch, _)| env.get(switch).is_some()).map(|(_, start)| start);
    clouds.chain(["ANTHROPIC_", "CLAUDE_"]).any(|start| variable.starts_with(start))
}

fn prepare(command: &mut Command, _: &Path, _: &Env, effort: Option<Effort>) -> io::Result<()> {
    command.args(["--print", "--output-format=stream-json", "--verbose", "--no-session-persistence"]);
    // The user's settings may hold the login. Safe mode turns off their hooks, plugins, skills and memory files.
    command.args(["--tools=", "--strict-mcp-config", "--safe-mode", "--setting-sources=user"]);
    command.arg(format!("--system-prompt={SYSTEM_PROMPT}"));
    command.args(effort.map(|effort| format!("--effort={}", effort.name())));
    Ok(())
}

fn read(event: &Json, outcome: &mut Outcome) {
    match event["type"].text() {
        "assistant" => event["message"]["content"].items().iter().for_each(|block| read_block(block, outcome)),
        // When an answer is cut off, Claude Code tells the model to continue, and its result holds only the last piece.
        "user" if !outcome.text.is_empty() => outcome.mark_incomplete("it was cut off, and went on in another message"),
        "result" => read_result(event, outcome),
        _ => {}
    }
}

fn read_block(block: &Json, outcome: &mut Outcome) {
    match block["type"].text() {
        "text" => outcome.text += block["text"].text(),
        kind if kind.ends_with("tool_use") => outcome.used_tool = Some(block["name"].text().into()),
        _ => {}
    }
}

fn read_result(event: &Json, outcome: &mut Outcome) {
    let parts = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"];
    outcome.usage = Usage::of_parts(parts.map(|key| event["usage"][key].count()));
    outcome.text = event["result"].text().into();
    outcome.end = Some(match (event["subtype"].text(), event["stop_reason"].text()) {
        (_, reason @ ("max_tokens" | "refusal" | "model_context_window_exceeded")) => {
            return outcome.mark_incomplete(reason);
        }
        ("success", _) if event["is_error"] != true => Ok(()),
        // This happens when the user is not logged in, for example.
        ("success", _) => Err(outcome.text.clone()),
        (kind, _) => Err(event["errors"].items().iter().fold(kind.into(), |all, it| all + ": " + it.text())),
    });
}
