//! Exit codes, `--fail-on` and `--format json`.

use serde_json::json;

use super::{echo, run, workflow};
use crate::support::Sandbox;

#[test]
fn each_ending_has_its_status_and_exit_code() {
    for (last, code, status) in [
        ("let a 1", 0, "done"),
        ("stop", 0, "stopped"),
        ("reject Why", 2, "failed"),
        ("confirm sure", 3, "suspended"),
        ("fail Why", 4, "failed"),
    ] {
        let ran = Sandbox::new().run_json(&workflow(&format!("print Above; {last}")), &[]).exits(code);
        assert_eq!([&ran.json()["status"], &ran.json()["output"]], [status, "Above\n"]);
        assert_eq!(ran.stderr.contains("error: Why"), status == "failed", "{ran}");
    }
}

#[test]
fn json_has_the_documented_keys() {
    let model = echo();
    let steps = "agent look { prompt Go }; print $look; gate verdict { case pass }; result verdict=$verdict";
    let report = Sandbox::new().model(&model).run_json(&workflow(steps), &[]).exits(0).json();
    for key in report.as_object().unwrap().keys() {
        assert!(
            include_str!("../../docs/command-line.md").contains(&format!("| `{key}` |")),
            "{key} is not documented"
        );
    }
    let keys = ["version", "status", "output", "result", "findings", "verdict", "gaps"];
    let expected = json!([1, "done", "look\n", {"verdict": "pass"}, [], "pass", []]);
    assert_eq!(json!(keys.map(|key| &report[key])), expected);
    assert_eq!([&report["usage"]["calls"], &report["usage"]["cached_calls"]], [1, 0]);
}

#[test]
fn fail_on_is_met_by_that_verdict_or_a_worse_one() {
    let steps = r#"
        arg n int
        gate verdict { case block when="args.n == 2"; case warn when="args.n == 1"; case pass }
        result verdict=$verdict"#;
    assert_eq!(["0", "1", "2"].map(|n| run(steps, &[n, "--fail-on", "warn"]).code.unwrap()), [0, 1, 1]);
    run(steps, &["2"]).exits(0);
    run(steps, &["0", "--fail-on", "blok"]).exits(2).prints_error("did you mean `block`?");
    run("print Hello", &["--fail-on", "block"]).exits(2).prints_error("it needs a `result verdict=");
}

#[test]
fn progress_goes_to_stderr_unless_quiet() {
    let model = echo();
    let kdl = workflow("agent look { prompt Go }; print Report");
    let sandbox = Sandbox::new().model(&model);
    assert_eq!(sandbox.run(&kdl, &[]).exits(0).prints_error("✓ look").stdout, "Report\n");
    assert_eq!(sandbox.run(&kdl, &["--quiet"]).exits(0).stderr, "");
}

#[cfg(unix)]
#[test]
fn ctrl_c_cancels_the_run_and_on_fail_does_not_catch_it() {
    use std::process::Stdio;

    use rustix::process::{Pid, Signal, kill_process};

    use crate::support::{Model, RunResult};

    let (asked, is_asked) = std::sync::mpsc::channel();
    let model = Model::start(move |_| {
        asked.send(()).unwrap();
        loop {
            std::thread::park();
        }
    });
    let sandbox = Sandbox::new().model(&model);
    let path = sandbox.workflow(&workflow("print Above; agent slow on-fail=continue { prompt Go }; print Below"));
    let child = sandbox.command(&["run", &path, "--format", "json"]).stdout(Stdio::piped()).spawn().unwrap();
    is_asked.recv_timeout(std::time::Duration::from_secs(60)).unwrap();
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let report = RunResult::from(child.wait_with_output().unwrap()).exits(130).json();
    assert_eq!([&report["status"], &report["error"]["cause"], &report["output"]], ["failed", "interrupted", "Above\n"]);
}

#[test]
fn a_verdict_with_cases_in_two_places_is_a_mistake() {
    let steps = |cases: &str, key: &str| format!("flag a; flag b; gate it {{ {cases} }}; result {key}=$it");
    let apart = "case pass when=args.a; case block when=args.b; case pass";
    super::run(&steps(apart, "verdict"), &["--fail-on", "block"])
        .exits(2)
        .prints_error("the verdict pass has two places");
    super::run(&steps(apart, "kind"), &[]).exits(0);
    let commands = "flag a; flag b; command one { call it judge }; command two { call it judge; result verdict=$it }";
    let shared = format!("formation judge {{ gate it {{ {apart} }} }}\n{}", workflow(commands));
    Sandbox::new().run(&shared, &["two"]).exits(2).prints_error("the verdict pass has two places");
    let together = steps("case block when=args.a; case block when=args.b; case pass", "verdict");
    super::run(&together, &["--fail-on", "block"]).exits(0);
    super::run(&together, &["--b", "--fail-on", "block"]).exits(1);
}
