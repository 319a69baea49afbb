//! Work that is divided among jobs. Each job is a process with a store and a checkout of its own.

mod bundles;
mod fuzz;
mod shards;

use serde_json::{Value, json};

use crate::support::{ModelRequest, Response, Sandbox, answer};

/// Six files, each with a line that can be quoted.
fn project() -> Sandbox {
    let files: Vec<_> = (0..6).map(|n| (format!("f{n}.py"), format!("value_{n} = compute(item, {n})\n"))).collect();
    Sandbox::branch(&[("kept.py", "kept = True\n")], &files.iter().map(|(a, b)| (&**a, &**b)).collect::<Vec<_>>())
}

/// Finds fault with each such line that it is shown. As a voter it refutes those of `f0.py`.
fn reviewing(asked: &ModelRequest) -> Response {
    let text = asked.text();
    let fields = &asked.body["response_format"]["json_schema"]["schema"]["properties"];
    if fields.get("choice").is_some() {
        let is_refuted = text.contains("value_0") && !asked.step.ends_with("juror");
        return answer(json!({ "choice": if is_refuted { "REFUTED" } else { "STANDS" }, "reason": "I looked." }));
    }
    let lane = &fields["findings"]["items"]["properties"]["lane"]["enum"][0];
    let quotes = (0..6).map(|n| (n, format!("value_{n} = compute(item, {n})"))).filter(|(_, it)| text.contains(it));
    let finding = |(n, quote)| json!({"path": format!("f{n}.py"), "quote": quote, "severity": "error", "message": "No.", "lane": lane});
    answer(json!({ "findings": quotes.map(finding).collect::<Vec<_>>() }))
}

/// All of a report that does not name its run.
fn outcome(mut report: Value) -> Value {
    report.as_object_mut().unwrap().remove("run");
    report
}
