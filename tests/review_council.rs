//! What `moot test` cannot script for review-council: a forge's issues, and its refusals.

use serde_json::json;

use crate::support::{Forge, Model, Response, Sandbox, github};

fn shop() -> Sandbox {
    Sandbox::branch(&[("cart.py", "total = 0\n")], &[("cart.py", "total = 1\n")])
}

fn content_council() -> Model {
    Model::saying(json!({"findings": [], "evidence_gaps": [], "checks": []}))
}

#[test]
fn the_linked_issue_is_intent_for_every_lane_and_the_critic() {
    let mock = github(shop());
    let model = content_council();
    mock.state().description = "Fixes #3.".into();
    mock.state().issues = [(3, ("Wrong total", "An empty cart must cost nothing."))].into();
    let sandbox = mock.log_in(Sandbox::new()).model(&model);
    sandbox.moot(&["run", "review-council", &mock.url()]).exits(0).prints("Verdict: READY\n");
    assert_eq!(model.asked().iter().filter(|asked| asked.text().contains("must cost nothing")).count(), 6);
    assert!(mock.writes().is_empty());
}

#[test]
fn a_request_whose_diff_cannot_be_read_gets_no_verdict() {
    let mock = github(shop());
    let model = content_council();
    mock.fault(|request, forge| match request.path.ends_with("/7") {
        true => forge(),
        false => Response::json(403, json!({"message": "No"})),
    });
    let sandbox = mock.log_in(Sandbox::new()).model(&model);
    sandbox.moot(&["run", "review-council", &mock.url()]).exits(4).prints_error("The diff could not be read");
    assert!(model.asked().is_empty());
}

#[test]
fn a_repository_cannot_authorize_its_own_checks() {
    let base =
        [(".moot/config.kdl", "workflow review-council { run-checks #true }"), ("Makefile", "test:\n\ttouch ran\n")];
    let model = content_council();
    let sandbox = Sandbox::branch(&base, &[("cart.py", "total = 1\n")]).model(&model);
    sandbox.moot(&["run", "review-council"]).exits(2).prints_error("a repository cannot set `run-checks`");
    assert!(!sandbox.dir().join("ran").exists());
}
