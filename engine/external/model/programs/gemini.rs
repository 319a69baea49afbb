//! Runs Gemini CLI in headless mode.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::{Value as Json, json};
use tokio::process::Command;

use super::assistant::{Assistant, Outcome, SYSTEM_PROMPT, user_home};
use crate::external::config::Env;
use crate::external::model::{Effort, Usage};
use crate::external::net::JsonExt;
use crate::util::pattern::Pattern;

pub const GEMINI_CLI: Assistant = Assistant {
    provider: "gemini-cli",
    program: "gemini",
    owns: |variable, _| variable.starts_with("GEMINI_") || variable.starts_with("GOOGLE_"),
    prepare,
    read,
    read_log,
};

/// A policy that denies every tool. Denied tools are not offered to the model.
const NO_TOOLS: &str = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n";
const LOGIN_FILES: [&str; 3] = ["oauth_creds.json", "google_accounts.json", "gemini-credentials.json"];
/// The user's settings that are kept: the login method and the default model.
const KEPT_SETTINGS: [[&str; 2]; 2] = [["security", "auth"], ["model", "name"]];
/// The telemetry file, which is the only record of how each answer ended.
const LOG: &str = "telemetry.json";
/// Variables with this prefix could send the telemetry elsewhere, and the prompt with it.
const LOG_VARIABLES: &str = "GEMINI_TELEMETRY_";

/// Finds the comments that Gemini CLI allows in its JSON settings.
static STRING_OR_COMMENT: Pattern = Pattern::new(r#"("(?:\\.|[^"\\])*")|//.*|/\*(?s:.*?)\*/"#);

/// Makes `folder` the program's home, so that the user's hooks are not found and the saved prompt is deleted.
fn prepare(command: &mut Command, folder: &Path, env: &Env, _: Option<Effort>) -> io::Result<()> {
    let users = env.path("GEMINI_CLI_HOME").or_else(|| user_home(env));
    let of_user = |path: PathBuf| fs::read(users.as_ref()?.join(path)).ok();
    let settings_folder = Path::new(".gemini");
    let own = folder.join(settings_folder);
    fs::create_dir(&own)?;
    for name in LOGIN_FILES {
        of_user(settings_folder.join(name)).map(|login| fs::write(own.join(name), login)).transpose()?;
    }
    // Always write a `.env`. Otherwise Gemini CLI would search upwards, and could load a stray temporary file.
    let variables = of_user(settings_folder.join(".env")).or_else(|| of_user(".env".into())).unwrap_or_default();
    let variables = String::from_utf8_lossy(&variables);
    let kept: String = variables.split_inclusive('\n').filter(|line| !line.contains(LOG_VARIABLES)).collect();
    fs::write(folder.join(".env"), kept)?;
    let users_settings = of_user(settings_folder.join("settings.json")).unwrap_or_default();
    fs::write(own.join("settings.json"), settings(folder, &encoding_rs::UTF_8.decode(&users_settings).0).to_string())?;

    let policy = folder.join("no-tools.toml");
    fs::write(&policy, NO_TOOLS)?;
    let system_prompt = folder.join("system.md");
    fs::write(&system_prompt, SYSTEM_PROMPT)?;
    command.args(["--output-format=stream-json", "--skip-trust", "--approval-mode=default"]);
    command.args(["--extensions=none", "--allowed-mcp-server-names=none"]);
    command.arg(format!("--admin-policy={}", policy.display()));
    for (name, _) in env.iter().filter(|(name, _)| name.to_string_lossy().starts_with(LOG_VARIABLES)) {
        command.env_remove(name);
    }
    command.env("GEMINI_CLI_HOME", folder).env("GEMINI_SYSTEM_MD", system_prompt);
    // After a failure, Gemini CLI saves the prompt in the temporary folder.
    command.env("TMPDIR", folder);
    Ok(())
}

fn settings(folder: &Path, users: &str) -> Json {
    let mut settings = json!({
        // An administrator's policies override our policy file, but not this setting.
        "tools": {"core": []},
        "hooksConfig": {"enabled": false},
        "skills": {"enabled": false},
        "experimental": {"enableAgents": false},
        "privacy": {"usageStatisticsEnabled": false},
        "telemetry": {"enabled": true, "target": "local", "logPrompts": false, "outfile": folder.join(LOG).to_string_lossy()},
    });
    let users = STRING_OR_COMMENT.replace_all(users, "$1");
    let users: Json = serde_json::from_str(&users).unwrap_or_default();
    for [group, name] in KEPT_SETTINGS {
        if let Some(value) = users[group].get(name) {
            settings[group][name] = value.clone();
        }
    }
    settings
}

fn read(event: &Json, outcome: &mut Outcome) {
    match event["type"].text() {
        "message" if event["role"] == "assistant" => {
            outcome.text += event["content"].text();
            outcome.began = outcome.began.or(event["timestamp"].text().parse().ok());
        }
        "tool_use" => outcome.used_tool = Some(event["tool_name"].text().into()),
        // When Gemini CLI gives up on a loop, it reports only a warning.
        "error" if event["severity"] == "error" || event["message"].text().starts_with("Loop detected") => {
            outcome.mark_incomplete(event["message"].text());
        }
        "result" => {
            let [input_tokens, cached_tokens, output_tokens] =
                ["input_tokens", "cached", "output_tokens"].map(|key| event["stats"][key].count());
            outcome.usage = Usage { input_tokens, cached_tokens, cache_write_tokens: 0, output_tokens };
            outcome.end = Some(match event["status"].text() {
                "success" => Ok(()),
                _ => Err(event["error"]["message"].text().into()),
            });
        }
        _ => {}
    }
}

/// Checks the telemetry for an incomplete answer. The regular output reports success for an answer that was cut off or
/// filtered, and joins the text from before a retry to the text after it.
fn read_log(folder: &Path, outcome: &mut Outcome) {
    let log = fs::read(folder.join(LOG)).unwrap_or_default();
    let mut finish_reasons = Json::Null;
    for record in serde_json::Deserializer::from_slice(&log).into_iter::<Json>().map_while(Result::ok) {
        let event = &record["attributes"];
        let time = event["event.timestamp"].text().parse::<jiff::Timestamp>().ok();
        match event["event.name"].text() {
            // Utility calls only choose a model or detect loops.
            "gemini_cli.api_response" if !event["role"].text().starts_with("utility") => {
                finish_reasons = event["finish_reasons"].clone();
            }
            "gemini_cli.chat.content_retry" | "gemini_cli.network_retry_attempt"
                if outcome.began.is_some_and(|began| time.is_none_or(|time| began <= time)) =>
            {
                outcome.mark_incomplete("it broke off, and began again");
            }
            _ => {}
        }
    }
    if let Some(reason) = finish_reasons.items().iter().find(|reason| **reason != "stop") {
        outcome.mark_incomplete(reason.text());
    }
}
