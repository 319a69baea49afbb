//! A read that the forge fails, and that moot can go on without, is a gap all the same.

use serde_json::json;

use super::refusal;
use crate::support::{Forge, Model, RunResult, Sandbox, github};

const REVIEW: &str = r#"workflow test {
    arg target
    action change change.load target=$args.target
    STEPS
    gate verdict { case incomplete when=gaps; case pass }
    result verdict=$verdict
}"#;

/// Without a clone, while GitHub answers with `status` for every path that has `route` in it.
fn review(route: &'static str, status: u16, steps: &str) -> RunResult {
    let base = [("app.py", "def run():\n    return 1\n"), ("far.py", "run()\n")];
    let github = github(Sandbox::branch(&base, &[("app.py", "def run():\n    return 2\n")]));
    github.fault(move |request, forge| if request.path.contains(route) { refusal(status, "No") } else { forge() });
    let model = Model::saying("Fine.");
    let sandbox = github.log_in(Sandbox::new().model(&model).env("MOOT_HURRY", "1"));
    sandbox.run_json(&REVIEW.replace("STEPS", steps), &[&github.url()])
}

#[track_caller]
fn has_one_gap(ran: &RunResult, step: &str, start: &str) {
    let report = ran.json();
    let [gap] = &report["gaps"].as_array().unwrap()[..] else { panic!("{ran}") };
    assert!(gap["step"] == step && gap["message"].as_str().unwrap().starts_with(start), "{ran}");
    assert_eq!((&report["status"], &report["verdict"]), (&json!("partial"), &json!("incomplete")));
}

#[test]
fn the_base_s_configuration() {
    let ran = review("config.kdl", 500, "");
    has_one_gap(&ran, "change", "cannot read the base's .moot/config.kdl");
}

#[test]
fn the_base_s_configuration_stays_a_gap_after_a_resume() {
    let asking = r#"confirm go ask="Go?" { print went }; action again change.load target=$args.target"#;
    let github = github(Sandbox::branch(&[], &[("a.txt", "a\n")]));
    github.fault(|request, forge| if request.path.contains("config.kdl") { refusal(500, "No") } else { forge() });
    let sandbox = github.log_in(Sandbox::new().env("MOOT_HURRY", "1"));
    sandbox.run(&REVIEW.replace("STEPS", asking), &[&github.url()]).exits(3);
    github.fault(|_, forge| forge());
    let report = sandbox.moot(&["resume", "last", "--approve", "go", "--format", "json"]).json();
    let steps: Vec<_> = report["gaps"].as_array().unwrap().iter().map(|gap| &gap["step"]).collect();
    assert_eq!(steps, ["change", "again"]);
}

#[test]
fn a_workflow_of_the_base_that_may_shadow_a_built_in_one() {
    let github = github(Sandbox::branch(&[], &[("a.txt", "a\n")]));
    let model = Model::saying(json!({"findings": []}));
    let clone = github.git_clone(&[]).model(&model).env("MOOT_HURRY", "1");
    // The forge is back by the time that the run has begun.
    let store = clone.home().join("moot/store.db");
    github.fault(move |_, forge| if store.exists() { forge() } else { refusal(500, "No") });
    let ran = clone.moot(&["run", "review", "#7"]).prints("## Review: incomplete");
    ran.prints("cannot read the base's .moot/review.kdl").prints("cannot read the base's .moot/config.kdl");
}

#[test]
fn the_list_of_files() {
    let steps = "action listed files.list change=$change";
    // The body is an error's, whatever the status says.
    for status in [500, 200] {
        has_one_gap(&review("/git/trees/", status, steps), "listed", "cannot read the list of files");
    }
}

#[test]
fn the_text_around_a_diff_in_an_action_or_a_filter() {
    let in_filter = r#"agent look { evidence "{{ change | around({'path': 'far.py', 'line': 1}) }}"; prompt "Look." }"#;
    for (file, steps) in [("app.py", "action look code.definitions change=$change"), ("far.py", in_filter)] {
        has_one_gap(&review(file, 500, steps), "look", &format!("cannot read {file}"));
    }
}

#[test]
fn a_read_after_the_last_agent_or_action() {
    let ran = review("far.py", 500, r#"print "{{ change | around({'path': 'far.py', 'line': 1}) }}""#);
    let report = ran.json();
    assert_eq!((&report["status"], &report["gaps"][0]["step"]), (&json!("partial"), &json!("forge")), "{ran}");
}

#[test]
fn a_step_that_fails_over_a_read_is_its_only_gap() {
    let steps = "action text files.read change=$change path=far.py on-fail=continue
                 action later files.list change=$change when=errors.text";
    has_one_gap(&review("far.py", 500, steps), "text", "cannot read far.py");
}

#[test]
fn a_settled_no_is_no_outage() {
    for status in [400, 403] {
        let ran = review("/git/trees/", status, "action listed files.list change=$change");
        assert_eq!(ran.json()["status"], "done", "{ran}");
    }
}

const FAR: &str = "{{ change | around({'path': 'far.py', 'line': 1}) }}";

#[test]
fn a_file_is_fetched_for_an_expression_in_any_step() {
    let steps = format!(
        r#"when "'run()' in (change | around({{'path': 'app.py', 'side': 'old', 'line': 90}}) | string)" {{ print no }}
           print "Near: {FAR}""#
    );
    let ran = review("no-such-route", 500, &steps).prints("1   run()");
    assert_eq!(ran.json()["status"], "done");
}

#[test]
fn a_forge_that_stalls_under_an_expression_does_not_hold_up_a_timeout() {
    let github = github(Sandbox::branch(&[("far.py", "run()\n")], &[("app.py", "pass\n")]));
    let (release, released) = std::sync::mpsc::channel::<()>();
    let released = std::sync::Mutex::new(released);
    github.fault(move |request, forge| {
        if request.path.contains("far.py") {
            let _ = released.lock().unwrap().recv();
        }
        forge()
    });
    let steps = format!(r#"agent look timeout="1s" on-fail=continue {{ evidence "{FAR}"; prompt "Look." }}"#);
    let model = crate::support::Model::saying("Never asked.");
    let ran = github.log_in(Sandbox::new()).model(&model).run_json(&REVIEW.replace("STEPS", &steps), &[&github.url()]);
    drop(release);
    has_one_gap(&ran, "look", "timed out");
}
