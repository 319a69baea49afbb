//! `--model host`.

use super::*;
use crate::support::RunResult;

fn evaluating(sandbox: &Sandbox, options: &[&str]) -> RunResult {
    sandbox.moot(&[&["eval", "suite", "plain", "--model", "host", "--format", "json"], options].concat())
}

fn tasks(ran: RunResult) -> Vec<Value> {
    ran.exits(3).json()["tasks"].as_array().unwrap().clone()
}

/// Finds the defect of any case, and as a judge agrees. Gives the task's text.
fn work(sandbox: &Sandbox, task: &Value) -> String {
    let command = ["task", task["run"].as_str().unwrap(), task["id"].as_str().unwrap()];
    let text = sandbox.moot(&command).exits(0).stdout;
    let answer = match text.find("step_5 = ") {
        _ if text.contains("Known defect") => json!({"reason": "Alike.", "same": true}),
        at => {
            let quote = text[at.unwrap()..].lines().next();
            json!({"findings": [{"severity": "error", "message": "Wrong.", "path": "app.py", "quote": quote}]})
        }
    };
    sandbox.moot_with_stdin(&[&command[..], &["--answer", "-"]].concat(), answer.to_string()).exits(0);
    text
}

#[test]
fn all_cases_are_open_together_and_show_no_label_until_the_judge_needs_one() {
    let sandbox = suite(&always_right(), &["bad-one", "bad-two"]);
    for (case, word) in [("bad-one", "first"), ("bad-two", "second")] {
        let path = format!("suite/{case}/after/app.py");
        sandbox.write(&path, sandbox.read(&path).replace(case, word));
    }
    // With --no-cache too, a review that has ended is not started again by the next command.
    let options = ["--judge", "--no-cache"];
    let first = tasks(evaluating(&sandbox, &options));
    assert_eq!(first.len(), 2);
    let text = work(&sandbox, &first[0]) + &Value::from(first.clone()).to_string();
    assert!(!text.contains("bad-") && !text.contains("fifth step"), "{text}");

    for _ in 0..2 {
        let waiting = evaluating(&sandbox, &options);
        assert!(!waiting.stderr.contains("bad-"), "{waiting}");
        assert_eq!(tasks(waiting), first[1..]);
    }
    work(&sandbox, &first[1]);
    // As an assistant may do from habit.
    sandbox.moot(&["resume", first[1]["run"].as_str().unwrap()]).exits(0);

    let judging = tasks(evaluating(&sandbox, &options));
    assert_eq!(judging.len(), 2);
    judging.iter().for_each(|task| assert!(work(&sandbox, task).contains("fifth step")));
    let results = evaluating(&sandbox, &options).exits(0).json();
    assert_eq!(json!([results["scores"][0]["found"], results["missing"]]), json!([2, 0]));
    for review in results["reviews"].as_array().unwrap() {
        assert_eq!(json!([review["price"]["calls"], review["is_estimated"]]), json!([1, true]));
        assert!(review["price"]["tokens"].as_u64().unwrap() > 100);
    }
    assert_eq!(std::fs::read_dir(sandbox.home().join("moot/checkouts")).unwrap().count(), 0);

    sandbox.moot(&["eval", "suite", "plain", "--model", "host", "--judge"]).exits(0).prints("tokens are estimates");
    assert_eq!(tasks(evaluating(&sandbox, &options)).len(), 2);
}

#[test]
fn a_task_that_is_given_up_is_a_failed_review() {
    let sandbox = suite(&always_right(), &["bad-1"]);
    let waiting = sandbox.moot(&["eval", "suite", "plain", "--model", "host"]).exits(3);
    waiting.prints("moot task").prints("the same `moot eval` command");
    sandbox.moot(&["task", "last", "t1", "--give-up", "too hard"]).exits(0);
    assert_eq!(evaluating(&sandbox, &[]).exits(0).json()["scores"][0]["failed"], 1);
}

#[test]
fn with_no_model_nothing_is_run() {
    let sandbox = suite(&always_right(), &["bad-1"]).env("MOOT_MODEL", "").env("OPENAI_API_KEY", "");
    sandbox.moot(&["eval", "suite", "plain"]).exits(2).prints_error("--model host");
    assert_eq!(sandbox.moot(&["runs", "--format", "json"]).json(), json!([]));
}
