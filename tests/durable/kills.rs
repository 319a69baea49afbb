//! Nothing is posted twice, and no recorded answer is bought again.

use super::*;
use crate::support::github;

const REVIEW_AND_POST: &str = r#"
shape review { findings "[finding]" }
workflow test {
    arg target
    action change change.load target=$args.target
    action parts change.split change=$change
    agent look change="{{ parts[0] }}" returns=review tools=read { prompt "Find the bugs." }
    agent lost on-fail=continue { evidence $look; prompt "Fail." }
    confirm post ask="Post?" {
        action first forge.comment change=$change body="{{ look.findings[0].message }}" tag=first
        action second forge.comment change=$change body="That is all." tag=second
    }
    print "{{ look.findings[0].message }} {{ errors.lost }}"
    result findings=$look.findings
}"#;

#[test]
#[cfg(debug_assertions)]
fn a_run_killed_at_any_write_resumes_to_the_same_report() {
    let model = Model::start(|asked| if asked.step == "lost" { refusal(400, "No.") } else { reading(asked) });
    let forge = github(project(&model));
    let run_until = |write: usize| {
        forge.state().notes.clear();
        let sandbox = forge.log_in(Sandbox::new().model(&model));
        let workflow = sandbox.workflow(REVIEW_AND_POST);
        let mut command = sandbox.command(&["run", &workflow, &forge.url(), "--yes", "post", "--format", "json"]);
        let ran = RunResult::from(command.env("MOOT_DIE_AT_WRITE", write.to_string()).output().unwrap());
        (sandbox, ran)
    };
    let outcome = |ran: RunResult| {
        let mut report = ran.exits(0).json();
        report.as_object_mut().unwrap().retain(|key, _| key != "run" && key != "usage");
        (report, forge.posted().into_iter().map(|note| note.body).collect::<Vec<_>>())
    };
    let expected = outcome(run_until(0).1);
    assert_eq!((expected.0["status"].as_str(), expected.1.len(), model.asked().len()), (Some("partial"), 2, 3));
    assert!(runs(&run_until(1).0).is_empty());

    for write in 2.. {
        let (sandbox, ran) = run_until(write);
        if ran.code == Some(0) {
            return assert!(write > 10, "only {write} writes");
        }
        let store = rusqlite::Connection::open(store_file(&sandbox)).unwrap();
        let recorded: u32 = store.query_row("SELECT count(*) FROM answers", [], |row| row.get(0)).unwrap();
        let before = model.asked().len();
        assert_eq!(outcome(resume(&sandbox, &["--format", "json"])), expected, "killed at write {write}");
        let bought = model.asked()[before..].iter().filter(|asked| asked.step == "look").count();
        assert_eq!(bought, 2 - recorded as usize, "killed at write {write}");
    }
}

#[test]
fn a_conversation_goes_on_from_its_last_turn_even_without_the_cache() {
    let is_second = |asked: &ModelRequest| !tool_results(asked).is_empty();
    let (model, sandbox, child) = stalled(reading, is_second, &reviewing("tools=read"), &["--no-cache"]);
    kill(child);
    sandbox.write("src/db.py", "moved on");
    let report = resume(&sandbox, &["--format", "json"]).exits(0).json();
    let asked = model.asked();
    assert_eq!((asked.len(), &asked[2].body), (3, &asked[1].body));
    assert_eq!((&report["findings"][0]["line"], &report["usage"]["calls"]), (&json!(5), &json!(2)));
}

#[test]
fn a_call_in_flight_at_the_kill_counts_against_the_limit() {
    let (model, sandbox, child) = stalled(|_| answer("hello"), |_| true, ASK, &["--max-calls", "1"]);
    kill(child);
    resume(&sandbox, &[]).exits(4).prints_error("--max-calls");
    assert_eq!(model.asked().len(), 1);
    resume(&sandbox, &["--max-calls", "2"]).exits(0).prints("hello");
}

#[test]
fn one_process_holds_a_run_until_it_dies() {
    let (_model, sandbox, child) = stalled(|_| answer("hello"), |_| true, ASK, &[]);
    assert_eq!(statuses(&sandbox), ["running"]);
    resume(&sandbox, &[]).exits(2).prints_error("another process");
    sandbox.moot(&["show", "last"]).exits(2).prints_error("still running");
    kill(child);
    assert_eq!(statuses(&sandbox), ["interrupted"]);
    sandbox.moot(&["show", "last"]).exits(0).prints_error("moot resume");
    resume(&sandbox, &[]).exits(0).prints("hello");
    assert_eq!(statuses(&sandbox), ["done"]);
}

#[test]
#[cfg(unix)]
fn an_interrupted_run_says_how_to_go_on() {
    use rustix::process::{Pid, Signal, kill_process};
    let (_model, sandbox, child) = stalled(|_| answer("hello"), |_| true, ASK, &[]);
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let ran = RunResult::from(child.wait_with_output().unwrap());
    ran.exits(130).prints_error(&format!("moot resume {}", runs(&sandbox)[0]["run"].as_str().unwrap()));
    assert_eq!(statuses(&sandbox), ["interrupted"]);
    resume(&sandbox, &[]).exits(0).prints("hello");
}

#[test]
fn a_failed_run_tries_again_from_where_it_stood() {
    let model = in_turn([answer("one"), refusal(400, "Not now."), answer("two")]);
    let sandbox = Sandbox::new().model(&model);
    let failed = sandbox.run_json(PAUSED, &["--yes", "go"]).exits(4).prints_error("moot resume ").json();
    assert_eq!(failed["error"]["resume"], format!("moot resume {}", failed["run"].as_str().unwrap()));
    resume(&sandbox, &["--deny", "go"]).exits(2).prints_error("already answered");
    resume(&sandbox, &[]).exits(0).prints("one true two");
    assert_eq!(model.steps(), ["after", "after", "before"]);
}
