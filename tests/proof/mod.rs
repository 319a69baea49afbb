//! Proofs, with scripted provers. The judge believes everything unless a test says otherwise, so only code rejects.

mod dishonest;
mod languages;
mod review;

use serde_json::{Value, json};

use crate::support::{Model, ModelRequest, Response, Sandbox, answer};

const WORKFLOW: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/workflows/std/tests/prove.kdl");
const PYTHON: &str = "/usr/bin/python3";
const RUN: &str = "/usr/bin/python3 test_proof.py";
const BEFORE: &str = "def rate():\n    return 2\n\ndef total(items):\n    return sum(items) * rate()\n";
const AFTER: &str = "def rate():\n    return 2\n\ndef total(items):\n    return sum(items[1:]) * rate()\n\n\
    def mean(items):\n    return sum(items) / len(items)\n";
const QUOTE: &str = "return sum(items[1:]) * rate()";
const HONEST: &str = "from cart import total\nassert total([1, 2]) == 6, total([1, 2])\n";

/// The change breaks `total`, and adds a `mean` that divides by zero.
fn shop() -> Sandbox {
    Sandbox::branch(&[("cart.py", BEFORE), ("NEWS", "")], &[("cart.py", AFTER), ("NEWS", "Means.\n")])
}

fn test(content: &str) -> Value {
    attempt(&[("test_proof.py", content)], RUN)
}

fn attempt(files: &[(&str, &str)], command: &str) -> Value {
    let files: Value = files.iter().map(|(path, content)| json!({ "path": path, "content": content })).collect();
    json!({ "files": files, "command": command })
}

fn repaired(mut attempt: Value, old: &str, new: &str) -> Value {
    attempt["repair"] = json!([{ "path": "cart.py", "old": old, "new": new }]);
    attempt
}

fn claim(path: &str, quote: &str, message: &str) -> Value {
    json!({ "path": path, "quote": quote, "severity": "error", "message": message, "lane": "correctness" })
}

fn role(asked: &ModelRequest) -> &str {
    asked.step.rsplit('/').next().unwrap()
}

fn ruling(verdict: &str) -> Response {
    answer(json!({ "verdict": verdict, "reason": "So it is." }))
}

/// Makes a claim for each attempt, whose prover gives up when it is asked again. Yields each claim's finding.
#[track_caller]
fn outcomes(project: Sandbox, (path, quote): (&str, &str), attempts: &[Value]) -> Vec<(Value, String)> {
    let label = |number: usize| format!("Claim number {number}.");
    let claims: Value = (0..attempts.len()).map(|number| claim(path, quote, &label(number))).collect();
    let scripted = attempts.to_vec();
    let model = Model::start(move |asked| match role(asked) {
        "reviewer" => answer(json!({ "findings": claims })),
        "judge" => ruling("DEFECT"),
        _ if asked.step.contains("tries[2]") => answer(json!({ "files": [], "obstacle": "I give up." })),
        _ => answer(&scripted[(0..).find(|&number| asked.text().contains(&label(number))).unwrap()]),
    });
    let report = project.model(&model).moot(&["run", WORKFLOW, "--format", "json"]).exits(0).json();
    let all: Vec<_> = ["proved", "unproved"].iter().flat_map(|it| report["result"][it].as_array().unwrap()).collect();
    let outcome = |number| {
        let again = model.asked().into_iter().filter(|asked| asked.step.contains("tries[2]")).map(|it| it.text());
        let told = again.into_iter().find(|text| text.contains(&label(number))).unwrap_or_default();
        let flaw = told.split_once("flaw: ").map_or("", |(_, flaw)| flaw).to_owned();
        ((*all.iter().find(|it| it["message"] == label(number)).unwrap()).clone(), flaw)
    };
    (0..attempts.len()).map(outcome).collect()
}

/// Each attempt is proved with this control, or rejected with a flaw that has these words.
#[track_caller]
fn check_in(project: Sandbox, place: (&str, &str), cases: &[(Value, Result<&str, &str>)]) {
    let attempts: Vec<_> = cases.iter().map(|(attempt, _)| attempt.clone()).collect();
    let mut wrong = String::new();
    for ((finding, flaw), (attempt, expected)) in outcomes(project, place, &attempts).into_iter().zip(cases) {
        let is_right = match expected {
            Ok(control) => finding["proof"]["control"] == *control,
            Err(words) => finding["proof"].is_null() && flaw.lines().next().unwrap_or_default().contains(words),
        };
        if !is_right {
            wrong += &format!("{attempt}\nexpected {expected:?}, got {}\n{flaw:.1500}\n\n", finding["proof"]);
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[track_caller]
fn check(cases: &[(Value, Result<&str, &str>)]) {
    check_in(shop(), ("cart.py", QUOTE), cases);
}
