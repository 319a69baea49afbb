//! `moot eval`, on scripted reviewers whose scores are known.

mod confinement;
mod host;
mod mining;
mod records;
mod scores;
mod shards;
mod starter;
mod suites;

use serde_json::{Value, json};

use crate::support::{Model, ModelRequest, Response, Sandbox, answer};

/// A million tokens cost $1,000 either way, so one scripted answer costs $0.11.
const PRICED: &str = "model \"openai/mock\" input=1000 output=1000 answer=10";

/// A suite `suite` of these cases. Each adds 20 lines, and one whose name starts with `bad` has a defect on line 5.
fn suite(model: &Model, names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new().model(model);
    let case = |name: &&str| {
        sandbox.write(format!("suite/{name}/after/app.py"), (1..=20).map(|n| line(name, n) + "\n").collect::<String>());
        let defect = json!({"about": "The fifth step is wrong.", "places": [{"path": "app.py", "line": 5}]});
        json!({"name": name, "defects": Vec::from_iter(name.starts_with("bad").then_some(defect))})
    };
    sandbox.write("suite/suite.json", json!({"cases": names.iter().map(case).collect::<Vec<_>>()}).to_string());
    sandbox
}

fn line(case: &str, number: u32) -> String {
    format!("step_{number} = run(\"{case}\")")
}

fn case_of(asked: &ModelRequest) -> String {
    asked.text().split("run(\"").nth(1).unwrap().split('"').next().unwrap().into()
}

/// An answer with a finding on each of these lines.
fn pointing(asked: &ModelRequest, lines: &[u32]) -> Response {
    let finding = |number: &u32| {
        let message = format!("Line {number} is wrong.");
        let quote = line(&case_of(asked), *number);
        json!({"severity": if *number < 15 { "error" } else { "note" }, "message": message, "path": "app.py", "quote": quote})
    };
    answer(json!({"findings": lines.iter().map(finding).collect::<Vec<_>>()}))
}

fn always_right() -> Model {
    Model::start(|asked| pointing(asked, if case_of(asked).starts_with("bad") { &[5] } else { &[] }))
}

fn refusal() -> Response {
    Response::json(400, json!({"error": {"message": "<b>No</b> | never."}}))
}

#[track_caller]
fn evaluate(sandbox: &Sandbox, args: &[&str]) -> Value {
    sandbox.moot(&[&["eval", "suite", "--format", "json"], args].concat()).exits(0).json()
}

#[track_caller]
fn assert_near(number: &Value, expected: f64, margin: f64) {
    assert!((number.as_f64().unwrap() - expected).abs() <= margin, "{number} is not {expected}");
}
