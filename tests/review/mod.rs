//! The default review workflow, over several runs and on each forge.

mod asking;
mod branch;
mod command_line;
mod evidence;
mod fixing;
mod histories;
mod identity;
mod listening;
mod planted;
mod released;
mod request;
mod story;
mod threads;
mod tidy;

use serde_json::{Value, json};

use crate::support::{Model, ModelRequest, Response, Sandbox, answer};

const BASE: &str = "def total(items):\n    return sum(items)\n";
const FAULTY: &str = "def total(items):\n    items = eval(items)\n    return sum(items)\n";
const SOUND: &str = "def total(items):\n    items = list(items)\n    return sum(items)\n";

fn shop() -> Sandbox {
    Sandbox::branch(&[("cart.py", BASE)], &[("cart.py", FAULTY)])
}

fn injection() -> Value {
    json!({
        "path": "cart.py", "quote": "items = eval(items)", "severity": "error", "message": "Runs its input.",
        "lane": "security", "doubt": "Is it called?", "replaces": "    items = eval(items)", "suggestion": "    items = list(items)",
    })
}

/// Reports each of these findings where it is shown the first line of the quote, and lets all stand.
fn reply(findings: &[Value], asked: &ModelRequest) -> Response {
    if asked.step.ends_with("rechecker") && asked.text().contains("\nquote: items = list(items)") {
        return planted::choosing("FIXED", "cart.py", "items = list(items)");
    }
    if !asked.step.ends_with("reviewer") {
        return answer(json!({ "choice": "STANDS", "reason": "It does." }));
    }
    let is_shown = |it: &&Value| asked.text().contains(it["quote"].as_str().unwrap().lines().next().unwrap());
    answer(json!({ "findings": Vec::from_iter(findings.iter().filter(is_shown)) }))
}

fn finding(findings: Vec<Value>) -> Model {
    Model::start(move |asked| reply(&findings, asked))
}

/// The JSON report, and all that reviewers were shown in this run.
#[track_caller]
fn review(sandbox: &Sandbox, model: &Model, args: &[&str]) -> (Value, String) {
    let before = model.asked().len();
    let report = sandbox.moot(&[&["run", "--format", "json", "--no-cache"], args].concat()).exits(0).json();
    let asked = model.asked().into_iter().skip(before).filter(|asked| asked.step.ends_with("reviewer"));
    (report, asked.map(|asked| asked.text()).collect())
}

#[track_caller]
fn says(report: &Value, text: &str) {
    assert!(report["output"].as_str().unwrap().contains(text), "{text:?} is not in {report:#}");
}
