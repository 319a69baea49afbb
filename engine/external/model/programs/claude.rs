//! Claude Code, in print mode.

use std::io;
use std::path::Path;

use serde_json::Value as Json;

use super::{Assistant, End, Heard, Launch, SYSTEM_PROMPT, words};
use crate::external::config::Env;
use crate::external::model::remote::Lenient;
use crate::external::model::{Effort, Usage};

pub const CLAUDE_CODE: Assistant =
    Assistant { provider: "claude-code", program: "claude", owns, prepare, read, read_log: |_, _| {} };

/// The variables that make it use a cloud, and how that cloud's credentials start.
const CLOUDS: [(&str, &str); 3] =
    [("CLAUDE_CODE_USE_BEDROCK", "AWS_"), ("CLAUDE_CODE_USE_VERTEX", "GOOGLE_"), ("CLAUDE_CODE_USE_FOUNDRY", "AZURE_")];

fn owns(variable: &str, env: &Env) -> bool {
    let clouds = CLOUDS.into_iter().filter(|(switch, _)| env.get(switch).is_some()).map(|(_, start)| start);
    clouds.chain(["ANTHROPIC_", "CLAUDE_"]).any(|start| variable.starts_with(start))
}

fn prepare(_: &Path, _: &Env, effort: Option<Effort>) -> io::Result<Launch> {
    let mut arguments = words(["--print", "--output-format=stream-json", "--verbose", "--no-session-persistence"]);
    // The user's settings may hold the login. Safe mode leaves out their hooks, plugins, skills and memory files.
    arguments.extend(words(["--tools=", "--strict-mcp-config", "--safe-mode", "--setting-sources=user"]));
    arguments.push(format!("--system-prompt={SYSTEM_PROMPT}"));
    arguments.extend(effort.map(|effort| format!("--effort={}", effort.name())));
    Ok(Launch { arguments, ..Launch::default() })
}

fn read(event: &Json, heard: &mut Heard) {
    match event["type"].text() {
        "assistant" => event["message"]["content"].items().iter().for_each(|block| read_block(block, heard)),
        // After a cut it tells the model to go on, and then gives only the last piece as the result.
        "user" if !heard.text.is_empty() => heard.cut("it was cut off, and went on in another message"),
        "result" => read_result(event, heard),
        _ => {}
    }
}

fn read_block(block: &Json, heard: &mut Heard) {
    match block["type"].text() {
        "text" => heard.text += block["text"].text(),
        kind if kind.ends_with("tool_use") => heard.used_tool = Some(block["name"].text().into()),
        _ => {}
    }
}

fn read_result(event: &Json, heard: &mut Heard) {
    let parts = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"];
    heard.usage = Usage::of_parts(parts.map(|key| event["usage"][key].count()));
    heard.text = event["result"].text().into();
    heard.end = Some(match (event["subtype"].text(), event["stop_reason"].text()) {
        (_, reason @ ("max_tokens" | "refusal" | "model_context_window_exceeded")) => return heard.cut(reason),
        ("success", _) if event["is_error"] != true => End::Finished,
        // As when it is not logged in.
        ("success", _) => End::Failed(heard.text.clone()),
        (kind, _) => End::Failed(event["errors"].items().iter().fold(kind.into(), |all, it| all + ": " + it.text())),
    });
}
