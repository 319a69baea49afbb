//! Workflows, run as a user runs them.

mod command_line;
mod confirm;
mod data;
mod declarations;
mod outcome;
mod steps;
#[cfg(target_os = "linux")]
mod terminal;
mod vote;

use serde_json::Value;

use crate::support::{Model, Response, RunResult, Sandbox, answer};

fn workflow(steps: &str) -> String {
    format!("workflow test {{\n{steps}\n}}")
}

fn run(steps: &str, args: &[&str]) -> RunResult {
    Sandbox::new().run(&workflow(steps), args)
}

#[track_caller]
fn printed(steps: &str, args: &[&str]) -> String {
    run(steps, args).exits(0).stdout
}

#[track_caller]
fn result(steps: &str, args: &[&str]) -> Value {
    Sandbox::new().run_json(&workflow(steps), args).exits(0).json()["result"].clone()
}

/// A response that fails a step, and is not worth another try.
pub fn refusal() -> Response {
    Response::json(400, serde_json::json!({"error": {"message": "not today"}}))
}

/// Refuses the steps with `bad` in their path, and answers the others with their path.
pub fn echo() -> Model {
    Model::start(|asked| if asked.step.contains("bad") { refusal() } else { answer(&asked.step) })
}
