//! Edits, commands, commits, pushes and searches, in real repositories.

#[cfg(unix)]
mod checks;
#[cfg(unix)]
mod commands;
#[cfg(unix)]
mod commits;
mod edits;
#[cfg(unix)]
mod files;
#[cfg(unix)]
mod fix;
#[cfg(unix)]
mod patches;
mod pushes;
mod web;

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::agents::{calls, in_turn, tool_results};
use crate::support::{Model, Response, RunResult, Sandbox, answer, wait_until};

type Call = (&'static str, Value);

fn replace(path: &str, old: &str, new: &str) -> Call {
    ("replace", json!({"path": path, "old": old, "new": new}))
}

fn write(path: &str, text: &str) -> Call {
    ("write_file", json!({"path": path, "text": text}))
}

fn delete(path: &str) -> Call {
    ("delete_file", json!({"path": path}))
}

/// A model whose every conversation makes these calls, and then answers.
fn editor(edits: &[Call]) -> Model {
    let edits = calls(edits);
    Model::start(move |asked| if tool_results(asked).is_empty() { edits.clone() } else { answer("Done.") })
}

/// A branch that changes `a.txt`, and leaves `b.txt` and `c.txt` alone.
fn project() -> Sandbox {
    Sandbox::branch(&[("a.txt", "one\n"), ("b.txt", "bee\n"), ("c.txt", "sea\n")], &[("a.txt", "one\ntwo\n")])
}

fn workflow(steps: &str) -> String {
    format!("workflow test {{\narg target default=branch\naction change change.load target=$args.target\n{steps}\n}}")
}

const EDIT: &str = "agent edit change=$change tools=edit { prompt \"Edit.\" }";
const APPLY: &str = "action applied patch.apply patch=$edit.patch";

#[track_caller]
fn result(ran: RunResult) -> Value {
    ran.exits(0).json()["result"].clone()
}

fn status(project: &Sandbox) -> String {
    project.git(&["status", "--porcelain", "-uall"])
}

fn kill_when(project: &Sandbox, kdl: &str, holds: impl Fn() -> bool) {
    let mut moot = project.command(&["run", &project.workflow(kdl)]);
    let mut moot = moot.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until(holds);
    moot.kill().and_then(|()| moot.wait()).unwrap();
}

#[cfg(unix)]
fn make_executable(file: std::path::PathBuf) {
    fs::set_permissions(file, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}
