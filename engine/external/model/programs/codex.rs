//! Codex, by `codex exec`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::Value as Json;

use super::{Assistant, End, Heard, Launch, user_home, words};
use crate::external::config::Env;
use crate::external::model::remote::Lenient;
use crate::external::model::{Effort, Usage};
use crate::util::platform;

pub const CODEX: Assistant = Assistant {
    provider: "codex",
    program: "codex",
    owns: |variable, _| variable.starts_with("OPENAI_") || variable.starts_with("CODEX_"),
    prepare,
    read,
    read_log: |_, _| {},
};

/// Some models are offered `exec` whatever is set. Without `code_mode_host` it has nothing to run in.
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
/// What it prints that is no use of a tool.
const HARMLESS_ITEMS: [&str; 4] = ["agent_message", "reasoning", "todo_list", "error"];
/// As deep as it looks for skills, and more.
const SKILL_DEPTH: usize = 8;

fn prepare(folder: &Path, env: &Env, effort: Option<Effort>) -> io::Result<Launch> {
    let mut arguments = words(["exec", "--json", "--ephemeral", "--skip-git-repo-check"]);
    arguments.extend(words(["--sandbox=read-only", "--ignore-user-config"]));
    arguments.extend(FEATURES_OFF.map(|feature| format!("--config=features.{feature}=false")));
    arguments.extend(SETTINGS.map(|setting| format!("--config={setting}")));
    arguments.push(format!("--config=skills.config=[{}]", skills_off(env).join(",")));
    arguments.extend(effort.map(|effort| format!("--config=model_reasoning_effort={}", effort.name())));
    // With no place to work in, `apply_patch` can neither read nor write.
    let variables = vec![("CODEX_HOME", home(folder, env)?.into()), ("CODEX_EXEC_SERVER_URL", "none".into())];
    Ok(Launch { arguments, variables, withheld: None })
}

/// One with nothing but the login, since no setting keeps the user's `AGENTS.md` out of a request.
fn home(folder: &Path, env: &Env) -> io::Result<PathBuf> {
    let home = folder.join("codex");
    fs::create_dir(&home)?;
    let users = env.path("CODEX_HOME").or_else(|| Some(user_home(env)?.join(".codex")));
    for name in ["auth.json", ".env"] {
        // Not a copy: renewing a login makes the old one useless.
        if let Some(file) = users.as_ref().and_then(|users| users.join(name).canonicalize().ok()) {
            platform::link_file(&file, &home.join(name))?;
        }
    }
    Ok(home)
}

/// `$name` in a prompt pulls in that skill. Those outside its home can only be turned off one by one.
fn skills_off(env: &Env) -> Vec<String> {
    let roots = user_home(env).map(|home| home.join(".agents/skills")).into_iter().chain(["/etc/codex/skills".into()]);
    let walk = |root: PathBuf| {
        ignore::WalkBuilder::new(root).standard_filters(false).follow_links(true).max_depth(Some(SKILL_DEPTH)).build()
    };
    let skills = roots.flat_map(walk).flatten().filter(|entry| entry.file_name() == "SKILL.md");
    // A string in JSON is one in TOML too.
    skills.map(|skill| format!("{{path={},enabled=false}}", Json::from(skill.path().to_string_lossy()))).collect()
}

fn read(event: &Json, heard: &mut Heard) {
    match (event["type"].text(), event["item"]["type"].text()) {
        ("item.completed", "agent_message") => heard.text = event["item"]["text"].text().into(),
        (_, item) if !item.is_empty() && !HARMLESS_ITEMS.contains(&item) => heard.used_tool = Some(item.into()),
        ("turn.completed", _) => {
            let [input_tokens, cached_tokens, cache_write_tokens, output_tokens] =
                ["input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens"]
                    .map(|key| event["usage"][key].count());
            heard.usage = Usage { input_tokens, cached_tokens, cache_write_tokens, output_tokens };
            heard.end = Some(End::Finished);
        }
        ("turn.failed", _) => heard.end = Some(End::Failed(event["error"]["message"].text().into())),
        // It reconnects with what the model has said so far, and the next message may be only the rest.
        ("error", _) if !heard.text.is_empty() => heard.cut(event["message"].text()),
        // It also reports each reconnection so, and may then complete.
        ("error", _) => heard.end = Some(End::Failed(event["message"].text().into())),
        _ => {}
    }
}
