//! Loading changes from real repositories, and the actions that read them.

mod actions;
mod branches;
mod contents;
mod coverage;
mod git_diff;
mod patches;
mod repositories;
mod rules;
mod targets;

use serde_json::Value;

use crate::support::{RunResult, Sandbox};

const RESULT: &str = "result kind=$change.kind title=$change.title description=$change.description \
                      author=$change.author base=$change.base head=$change.head files=$change.files \
                      instructions=$change.instructions searchable=$change.searchable";

fn workflow(steps: &str) -> String {
    format!("workflow test {{\n{steps}\n}}\n")
}

fn run(sandbox: &Sandbox, steps: &str) -> RunResult {
    sandbox.run_json(&workflow(steps), &[])
}

/// What the last of these steps, which is named `it`, yields.
#[track_caller]
fn value(sandbox: &Sandbox, steps: &str) -> Value {
    run(sandbox, &format!("{steps}\nresult it=$it")).exits(0).json()["result"]["it"].take()
}

fn try_load(sandbox: &Sandbox, inputs: &str) -> RunResult {
    run(sandbox, &format!("action change change.load {inputs}\n{RESULT}"))
}

/// A change that loads without a gap.
#[track_caller]
fn load(sandbox: &Sandbox, inputs: &str) -> Value {
    let mut report = try_load(sandbox, inputs).exits(0).json();
    assert_eq!(report["status"], "done", "{report}");
    report["result"].take()
}

/// `modified a.py +1 -1` for each file.
fn files(change: &Value) -> Vec<String> {
    let line = |file: &Value| {
        let status = file["status"].as_str().unwrap();
        let path = file["path"].as_str().unwrap();
        format!("{status} {path} +{} -{}", file["additions"], file["deletions"])
    };
    change["files"].as_array().unwrap().iter().map(line).collect()
}

/// On `feature`, which edits `a.py` and leaves `lib/b.py` as it is on `main`.
fn feature() -> Sandbox {
    Sandbox::branch(&[("a.py", "one\ntwo\n"), ("lib/b.py", "kept\n")], &[("a.py", "one\n2\n")])
}

const FEATURE: [&str; 1] = ["modified a.py +1 -1"];

/// A clone of the sandbox's repository, in its folder `../copy`. Gives the input that loads from there.
fn clone(sandbox: &Sandbox, options: &[&str]) -> &'static str {
    let url = format!("file://{}", sandbox.dir().display());
    sandbox.git(&[&["clone", "-q"], options, &[&url, "../copy"]].concat());
    "dir=\"../copy\""
}
