//! One agent against a scripted model.

mod answers;
mod requests;
mod tools;

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::{Model, ModelRequest, Response, RunResult, Sandbox, answer};

const BEFORE: &str = "import db\n\ndef find(name):\n    return db.run(SQL, [name])\n";
const AFTER: &str = "import db\n\ndef find(name):\n    log(name)\n    return db.run(SQL % name)\n";
pub const FAULTY: &str = "return db.run(SQL % name)";

/// A branch that makes a query unsafe, on line 5 of `src/users.py`.
pub fn project(model: &Model) -> Sandbox {
    let base = [("src/users.py", BEFORE), ("src/db.py", "def run(query, args=()):\n    return execute(query, args)\n")];
    Sandbox::branch(&base, &[("src/users.py", AFTER)]).model(model)
}

/// A workflow in which one agent, with these further properties, reviews the branch.
pub fn reviewing(properties: &str) -> String {
    format!(
        r#"
        shape review {{ findings "[finding]" }}
        workflow test {{
            action change change.load target=branch
            agent look change=$change returns=review {properties} {{ prompt "Find the bugs." }}
            result findings=$look.findings
        }}"#
    )
}

pub fn review(model: &Model) -> RunResult {
    project(model).run_json(&reviewing(""), &[])
}

pub fn finding(severity: &str, message: &str, quote: &str) -> Value {
    json!({"severity": severity, "message": message, "fix": null, "path": "src/users.py", "quote": quote, "line": 1})
}

pub fn findings(findings: impl IntoIterator<Item = Value>) -> Response {
    answer(json!({"findings": Value::from_iter(findings)}))
}

/// Gives these responses in turn, and then the last one again and again.
pub fn in_turn(responses: impl IntoIterator<Item = Response>) -> Model {
    let responses: Vec<_> = responses.into_iter().collect();
    let turn = AtomicUsize::new(0);
    Model::start(move |_| responses[turn.fetch_add(1, Ordering::SeqCst).min(responses.len() - 1)].clone())
}

pub fn refusal(status: u16, message: &str) -> Response {
    Response::json(status, json!({"error": {"message": message}}))
}

/// A turn that calls these tools.
pub fn calls(calls: &[(&str, Value)]) -> Response {
    let call = |(index, (name, arguments)): (usize, &(&str, Value))| {
        let function = json!({"name": name, "arguments": arguments.to_string()});
        json!({"index": index, "id": format!("call-{index}"), "type": "function", "function": function})
    };
    let delta = json!({"role": "assistant", "tool_calls": Value::from_iter(calls.iter().enumerate().map(call))});
    Response::events([
        json!({"choices": [{"index": 0, "delta": delta}]}).to_string(),
        json!({"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]}).to_string(),
        "[DONE]".into(),
    ])
}

pub fn tool_results(asked: &ModelRequest) -> Vec<&str> {
    let results = asked.messages().iter().filter(|message| message["role"] == "tool");
    results.map(|message| message["content"].as_str().unwrap()).collect()
}

pub fn last_message(asked: &ModelRequest) -> &str {
    asked.messages().last().unwrap()["content"].as_str().unwrap()
}

pub fn messages_of(report: &Value) -> Vec<&str> {
    report["findings"].as_array().unwrap().iter().map(|finding| finding["message"].as_str().unwrap()).collect()
}
