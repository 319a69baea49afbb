//! The sandbox. Every canary is a file, a listener or a process that the test has made itself.

mod checks;
mod choice;
mod dependencies;
mod tool;
mod walls;

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Stdio;
use std::{env, fs};

use serde_json::{Value, json};

use crate::agents::{calls, tool_results};
use crate::support::{Model, Sandbox, answer, has_program, wait_until};

const WORKFLOW: &str = r#"workflow w {
    arg target default=branch
    action change change.load $args.target
    agent look $change tools=run { prompt "Try it." }
    result said=$look
}"#;

fn project() -> Sandbox {
    Sandbox::branch(&[("a.txt", "one\n"), (".gitignore", ".env\nnode_modules\n.venv\n")], &[("a.txt", "two\n")])
}

/// The kinds of sandbox to test. Landlock is part of the kernel, while bubblewrap has to be installed.
fn kinds() -> impl Iterator<Item = &'static str> {
    has_program("bwrap").then_some("bubblewrap").into_iter().chain(["landlock"])
}

/// A project for each kind of sandbox, with these openings.
fn in_each(openings: &str) -> impl Iterator<Item = (&'static str, Sandbox)> {
    kinds().map(move |kind| (kind, project().configured(&format!("sandbox {kind} {openings}"))))
}

/// A model that runs these commands, and answers with their results.
fn runner(commands: &[&str]) -> Model {
    let commands: Vec<_> = commands.iter().map(|command| ("run", json!({"command": command}))).collect();
    let turn = calls(&commands);
    Model::start(move |asked| match tool_results(asked) {
        results if results.is_empty() => turn.clone(),
        _ => answer("Done."),
    })
}

fn moot(project: &Sandbox, model: &Model, workflow: &str) -> std::process::Command {
    let mut command = project.command(&["run", &project.workflow(workflow), "--model", "openai/mock"]);
    command.env("OPENAI_BASE_URL", model.url()).env("OPENAI_API_KEY", "the-model-key");
    command
}

/// What the model is shown for each command.
#[track_caller]
fn shown<const N: usize>(project: &Sandbox, commands: [&str; N]) -> [String; N] {
    let model = runner(&commands);
    crate::support::RunResult::from(moot(project, &model, WORKFLOW).output().unwrap()).exits(0);
    let results: Vec<String> = tool_results(&model.asked()[1]).into_iter().map(Into::into).collect();
    results.try_into().unwrap()
}

#[track_caller]
fn succeeds(result: &str, output: &str) {
    assert_eq!(result, format!("Exit code 0.\n{output}"));
}

/// The command ran and failed, and moot names this way to open the wall.
#[track_caller]
fn is_blocked(result: &str, opening: &str) {
    let ending = result.lines().next().unwrap();
    assert!(ending.starts_with("Exit code") && ending.contains(&format!("`sandbox {opening}")), "{result}");
}

fn script(project: &Sandbox, path: &Path, text: &str) {
    project.write(path, format!("#!/bin/sh\n{text}\n"));
    fs::set_permissions(project.dir().join(path), PermissionsExt::from_mode(0o755)).unwrap();
}

fn with_on_path(project: Sandbox, folder: &Path) -> Sandbox {
    project.env("PATH", format!("{}:{}", folder.display(), env::var("PATH").unwrap()))
}
