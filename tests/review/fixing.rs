//! `moot run --fix`, after an earlier review.

use super::*;
use crate::agents::{calls, tool_results};

#[test]
fn a_finding_is_fixed_by_the_start_of_its_id_and_closed_by_the_next_review() {
    let slow = json!({"path": "cart.py", "quote": "return sum(items)", "severity": "note", "message": "Slow.", "lane": "correctness"});
    let edit = calls(&[("write_file", json!({"path": "cart.py", "text": SOUND}))]);
    let model = Model::start(move |asked| match asked.step.rsplit('/').next() {
        Some("editor") if tool_results(asked).is_empty() => edit.clone(),
        Some("editor") => answer("{}"),
        Some("verifier") => planted::choosing("FIXED", "cart.py", "items = list(items)"),
        _ => reply(&[injection(), slow.clone()], asked),
    });
    let base = [("cart.py", BASE), ("Makefile", "test:\n\t! grep eval cart.py\n")];
    let project = Sandbox::branch(&base, &[("cart.py", FAULTY)]).model(&model);
    let (first, _) = review(&project, &model, &[]);
    let id = first["findings"][0]["id"].as_str().unwrap();

    let (fixing, shown) = review(&project, &model, &["--fix", &id[..4]]);
    says(&fixing, "The checks pass: `make test`.");
    says(&fixing, "Fixed 1 of 1");
    assert_eq!((&*shown, &*project.read("cart.py")), ("", SOUND));

    let (next, _) = review(project.commit("Fix", &[]), &model, &[]);
    assert_eq!(next["result"]["fixed"][0]["id"], id, "{next:#}");
}
