//! Claude Code, in print mode.

use std::io;
use std::path::Path;

use serde_json::Value as Json;

use super::{Assistant, End, Heard, words};
use crate::model::remote::Lenient;
use crate::model::{Effort, Usage};

pub const CLAUDE_CODE: Assistant = Assistant {
    provider: "claude-code",
    program: "claude",
    own_variables: &["ANTHROPIC_", "CLAUDE_"],
    arguments,
    read,
};

fn arguments(_: &Path, effort: Option<Effort>) -> io::Result<Vec<String>> {
    let mut arguments = words(["--print", "--output-format=json", "--no-session-persistence"]);
    // No tools, no MCP servers, and no settings, which could bring hooks.
    arguments.extend(words(["--tools=", "--strict-mcp-config", "--setting-sources="]));
    arguments.push("--system-prompt=Do as the start of the message says.".into());
    arguments.extend(effort.map(|effort| format!("--effort={}", effort.name())));
    Ok(arguments)
}

fn read(event: &Json, heard: &mut Heard) {
    // Where the user has turned on `verbose`, it prints a list of all messages instead of the result alone.
    event.items().iter().for_each(|message| read(message, heard));
    if event["type"] != "result" {
        return;
    }
    let parts = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"];
    heard.usage = Usage::of_parts(parts.map(|key| event["usage"][key].count()));
    heard.text = event["result"].text().into();
    heard.end = Some(match (event["subtype"].text(), event["stop_reason"].text()) {
        (_, reason @ ("max_tokens" | "refusal")) => End::CutShort(reason.into()),
        ("success", _) if event["is_error"] != true => End::Finished,
        // As when it is not logged in.
        ("success", _) => End::Failed(heard.text.clone()),
        (kind, _) => End::Failed(event["errors"].items().iter().fold(kind.into(), |all, it| all + ": " + it.text())),
    });
}
