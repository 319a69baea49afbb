//! Runs Codex with `codex exec`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::Value as Json;
use tokio::process::Command;

use super::assistant::{Assistant, Outcome, user_home};
use crate::external::config::Env;
use crate::external::model::{Effort, Usage};
use crate::external::net::JsonExt;
use crate::util::platform;

pub const CODEX: Assistant = Assistant {
    provider: "codex",
    program: "codex",
    owns: |variable, _| variable.starts_with("OPENAI_") || variable.starts_with("CODEX_"),
    prepare,
    read,
    read_log: |_, _| {},
};

/// Some models are offered the tool `exec` regardless of settings, but it cannot run without `code_mode_host`.
const FEATURES_OFF: [&str; 11] = [
    "shell_tool",
    "view_image",
    "apps",
    "plugins",
    "hooks",
    "goals",
    "multi_agent",
    "code_mode_host",
    "image_generation",
    "sleep_tool",
    "shell_snapshot",
];
const SETTINGS: [&str; 7] = [
    "web_search=disabled",
    "approval_policy=never",
    "agents.enabled=false",
    "project_doc_max_bytes=0",
    "skills.bundled.enabled=false",
    "skills.include_instructions=false",
    "tools.experimental_request_user_input.enabled=false",
];
/// The kinds of output item that are not tool calls.
const HARMLESS_ITEMS: [&str; 4] = ["agent_message", "reasoning", "todo_list", "error"];
/// Deeper than Codex itself looks for skills.
const SKILL_DEPTH: usize = 8;

fn prepare(command: &mut Command, folder: &Path, env: &Env, effort: Option<Effort>) -> io::Result<()> {
    command.args(["exec", "--json", "--ephemeral", "--skip-git-repo-check"]);
    command.args(["--sandbox=read-only", "--ignore-user-config"]);
    command.args(FEATURES_OFF.map(|feature| format!("--config=features.{feature}=false")));
    command.args(SETTINGS.map(|setting| format!("--config={setting}")));
    command.arg(format!("--config=skills.config=[{}]", skills_off(env).join(",")));
    command.args(effort.map(|effort| format!("--config=model_reasoning_effort={}", effort.name())));
    command.env("CODEX_HOME", home(folder, env)?);
    // Without an exec server, `apply_patch` can neither read nor write files.
    command.env("CODEX_EXEC_SERVER_URL", "none");
    Ok(())
}

/// Creates a Codex home that holds only the login, because no setting keeps the user's `AGENTS.md` out of a request.
fn home(folder: &Path, env: &Env) -> io::Result<PathBuf> {
    let home = folder.join("codex");
    fs::create_dir(&home)?;
    let users = env.path("CODEX_HOME").or_else(|| Some(user_home(env)?.join(".codex")));
    for name in ["auth.json", ".env"] {
        // Link the file instead of copying it, because renewing a login invalidates the old one.
        if let Some(file) = users.as_ref().and_then(|users| users.join(name).canonicalize().ok()) {
            platform::link_file(&file, &home.join(name))?;
        }
    }
    Ok(home)
}

/// The settings that turn off each skill, since `$name` in a prompt would load it. Skills outside the Codex home can
/// only be turned off one by one.
fn skills_off(env: &Env) -> Vec<String> {
    let roots = user_home(env).map(|home| home.join(".agents/skills")).into_iter().chain(["/etc/codex/skills".into()]);
    let walk = |root: PathBuf| {
        ignore::WalkBuilder::new(root).standard_filters(false).follow_links(true).max_depth(Some(SKILL_DEPTH)).build()
    };
    let skills = roots.flat_map(walk).flatten().filter(|entry| entry.file_name() == "SKILL.md");
    // A JSON string is also a valid TOML string.
    skills.map(|skill| format!("{{path={},enabled=false}}", Json::from(skill.path().to_string_lossy()))).collect()
}

fn read(event: &Json, outcome: &mut Outcome) {
    match (event["type"].text(), event["item"]["type"].text()) {
        ("item.completed", "agent_message") => outcome.text = event["item"]["text"].text().into(),
        (_, item) if !item.is_empty() && !HARMLESS_ITEMS.contains(&item) => outcome.used_tool = Some(item.into()),
        ("turn.completed", _) => {
            let [input_tokens, cached_tokens, cache_write_tokens, output_tokens] =
                ["input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens"]
                    .map(|key| event["usage"][key].count());
            outcome.usage = Usage { input_tokens, cached_tokens, cache_write_tokens, output_tokens };
            outcome.end = Some(Ok(()));
        }
        ("turn.failed", _) => outcome.end = Some(Err(event["error"]["message"].text().into())),
        // Codex reconnects and keeps the partial answer, so the next message may hold only the rest.
        ("error", _) if !outcome.text.is_empty() => outcome.mark_incomplete(event["message"].text()),
        // Codex also reports each reconnection as an error, and may still complete afterwards.
        ("error", _) => outcome.end = Some(Err(event["message"].text().into())),
        _ => {}
    }
}
