//! Files from released versions still work. See README.md here.

use std::fs;

use crate::support::{Model, ModelRequest, Response, Sandbox, answer};

const KEPT: &str = "total = eval(text), count = -1: Two faults.";

fn released(file: &str) -> String {
    format!("{}/tests/released/0.1/{file}", env!("CARGO_MANIFEST_DIR"))
}

fn configured(model: &Model) -> Sandbox {
    Sandbox::new().model(model).configured(&fs::read_to_string(released("config.kdl")).unwrap())
}

/// No reader may be asked again.
fn finishing(asked: &ModelRequest) -> Response {
    answer(if asked.step == "last" { "Two faults." } else { r#"{"choice": "STANDS", "reason": "It is so."}"# })
}

#[test]
fn workflows_and_recordings_lint_and_pass_their_tests() {
    let sandbox = Sandbox::new();
    sandbox.moot(&["lint", &released("workflows")]).exits(0);
    sandbox.moot(&["test", &released("workflows")]).exits(0).prints("recorded.test.kdl: 1 of 1 passed");
}

#[test]
fn a_store_shows_its_runs_and_resumes_one() {
    let model = Model::start(finishing);
    let sandbox = configured(&model);
    let store = rusqlite::Connection::open(sandbox.home().join("moot/store.db")).unwrap();
    store.execute_batch(&fs::read_to_string(released("store.sql")).unwrap()).unwrap();
    let runs = sandbox.moot(&["runs", "--format", "json"]).exits(0).json();
    assert_eq!([&runs[0]["status"], &runs[1]["status"]], ["suspended", "done"]);
    let finished = runs[1]["run"].as_str().unwrap();
    sandbox.moot(&["show", finished]).exits(0).prints(KEPT);
    sandbox.moot(&["show", finished, "--format", "html"]).exits(0).prints("Is it so?");
    sandbox.moot(&["resume", "last", "--approve", "go"]).exits(0).prints(KEPT);
    assert_eq!(model.steps(), ["last"]);
}

#[test]
fn a_bundle_resumes() {
    let model = Model::start(finishing);
    configured(&model).moot(&["resume", &released("run.json"), "--approve", "go", "--trust"]).exits(0).prints(KEPT);
    assert_eq!(model.steps(), ["last"]);
}

#[test]
fn shards_merge() {
    let model = Model::start(finishing);
    let sandbox = configured(&model);
    sandbox.moot(&["merge", &released("shard-1.json"), &released("shard-2.json"), "--yes", "go"]).exits(0).prints(KEPT);
    assert_eq!(model.steps(), ["jury[0]/doubter", "jury[1]/doubter", "last"]);
    let scores = sandbox.moot(&["merge", &released("eval-1.json"), &released("eval-2.json"), "--format", "json"]);
    assert_eq!(scores.exits(0).json()["scores"][0]["reviews"], 2);
}
