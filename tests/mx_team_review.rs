//! What `moot test` cannot script for Mx Team Review: retries, and a real linked worktree.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::support::{Model, Response, Sandbox, answer};

fn two_files() -> Sandbox {
    Sandbox::branch(&[("a.py", "one = 1\n")], &[("a.py", "one = 2\n"), ("b.py", "two = 2\n")])
}

/// The SRE Guardian's first `refusals` requests are refused.
fn team(refusals: usize) -> Model {
    let asked_so_far = AtomicUsize::new(0);
    Model::start(move |asked| {
        if asked.step.contains("seats[1]") && asked_so_far.fetch_add(1, Ordering::SeqCst) < refusals {
            return Response::json(400, json!({"error": {"message": "No."}}));
        }
        answer(json!({"issues": [], "highlights": [], "specs_read": ["principles"], "sensitive": false}))
    })
}

#[test]
fn a_reviewer_is_retried_once_and_no_more() {
    for (refusals, is_missing) in [(1, false), (2, true)] {
        let model = team(refusals);
        let ran = two_files().model(&model).moot(&["run", "mx-team-review", "main..HEAD"]).exits(0);
        assert_eq!(model.steps().iter().filter(|step| step.contains("seats[1]")).count(), 2, "{ran}");
        assert_eq!(ran.stdout.contains("SRE Guardian review unavailable"), is_missing, "{ran}");
    }
}

#[test]
fn the_saved_report_is_the_one_shown_wherever_it_goes() {
    let model = team(0);
    let sandbox = two_files().model(&model);
    sandbox.git(&["worktree", "add", "-q", "--detach", "../linked"]);
    let saved = || {
        let words = ["run", "-C", "../linked", "mx-team-review", "main..HEAD", "--format", "json"];
        let report = sandbox.moot(&words).exits(0).json();
        let path = report["result"]["report"].as_str().unwrap().to_owned();
        let text = sandbox.read(&path);
        assert!(text.contains("📊 0 errors") && report["output"].as_str().unwrap().contains(text.trim()), "{report}");
        path
    };
    assert!(!saved().contains(".mx"));
    sandbox.write(".mx/cart/plan.md", "In the main checkout.\n");
    assert!(saved().contains("/.mx/cart/tmp/review-") && sandbox.dir().join(".mx/cart/tmp").is_dir());
    sandbox.write("../linked/.mx/own/plan.md", "In the worktree.\n");
    assert!(saved().contains("linked/.mx/own/tmp/review-"));
}
