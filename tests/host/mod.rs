//! `--model host`, with the test in the place of the assistant.

mod answers;
mod rounds;
mod skills;
mod tools;
mod unset;

use serde_json::{Value, json};

use crate::agents::{FAULTY, finding, reviewing};
use crate::support::{RunResult, Sandbox};

const USERS: &str = "import db\n\ndef find(name):\n    log(name)\n    return db.run(SQL % name)\n";

/// A branch that makes a query unsafe, on line 5 of `src/users.py`. No model is set.
fn project() -> Sandbox {
    let base = [("src/users.py", "import db\n"), ("src/db.py", "def run(query):\n    return execute(query)\n")];
    Sandbox::branch(&base, &[("src/users.py", USERS)])
}

/// The report of a run that waits for its first tasks.
#[track_caller]
fn start(sandbox: &Sandbox, workflow: &str) -> Value {
    sandbox.run_json(workflow, &["--model", "host"]).exits(3).json()
}

/// A run whose one task, `t1`, is to review the branch.
fn one_task(properties: &str) -> Sandbox {
    let sandbox = project();
    start(&sandbox, &reviewing(properties));
    sandbox
}

fn task(sandbox: &Sandbox, id: &str, options: &[&str]) -> RunResult {
    sandbox.moot(&[&["task", "last", id], options].concat())
}

fn reply(sandbox: &Sandbox, id: &str, answer: impl ToString) -> RunResult {
    sandbox.moot_with_stdin(&["task", "last", id, "--answer", "-"], answer.to_string())
}

fn call(sandbox: &Sandbox, tool: &str, arguments: Value) -> RunResult {
    task(sandbox, "t1", &["--tool", tool, &arguments.to_string()])
}

fn resume(sandbox: &Sandbox) -> RunResult {
    sandbox.moot(&["resume", "last", "--format", "json"])
}

fn quoting(quote: &str) -> Value {
    json!({"findings": [finding("error", "The name is pasted into SQL.", quote)]})
}

fn the_error() -> Value {
    quoting(FAULTY)
}

/// One field of each open task.
fn open<'r>(report: &'r Value, field: &str) -> Vec<&'r str> {
    report["tasks"].as_array().unwrap().iter().map(|task| task[field].as_str().unwrap()).collect()
}
