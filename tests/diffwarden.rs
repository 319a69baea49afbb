//! The built-in Diffwarden where a script cannot stand in: a request that changes during a run, and second runs.

use std::sync::{Arc, Once};

use serde_json::json;

use crate::agents::{calls, tool_results};
use crate::support::{Forge, Mock, Model, RunResult, Sandbox, answer, github};

const BUG: &str = "total = price / count";
const FIXED: &str = "total = divide(price, count)\n";

fn shop() -> Sandbox {
    Sandbox::branch(&[("app.py", "total = 0\n"), ("Makefile", "test:\n\ttrue\n")], &[("app.py", &format!("{BUG}\n"))])
}

fn warden(meanwhile: impl Fn() + Send + Sync + 'static) -> Model {
    editing(&[], meanwhile)
}

/// Reports the bug while it sees it, and fixes it, with these files beside. `meanwhile` happens during the first review.
fn editing(files: &[(&str, &str)], meanwhile: impl Fn() + Send + Sync + 'static) -> Model {
    let once = Once::new();
    let bug = json!({
        "path": "app.py", "quote": BUG, "severity": "P1", "message": "Divides by zero.",
        "kind": "actionable", "proven": true, "security": false,
    });
    let files = [&[("app.py", FIXED)], files].concat();
    let edits =
        calls(&Vec::from_iter(files.iter().map(|(path, text)| ("write_file", json!({"path": path, "text": text})))));
    Model::start(move |asked| match asked.step.rsplit('/').next() {
        Some("replier") => answer(json!({"type": "defer", "text": "Next time."})),
        Some("editor") if tool_results(asked).is_empty() => edits.clone(),
        Some("editor") => answer(json!({"summary": "Guard the division"})),
        Some("verifier") => answer(
            json!({"choice": "FIXED", "reason": "Guarded.", "citation": {"path": "app.py", "quote": FIXED.trim()}}),
        ),
        _ => {
            once.call_once(&meanwhile);
            answer(json!({"findings": Vec::from_iter(asked.text().contains(BUG).then_some(&bug))}))
        }
    })
}

/// Runs in a clone of a request, to which something happens during the first review.
fn disturbed(words: &[&str], meanwhile: fn(&Mock)) -> (Arc<Mock>, RunResult) {
    let mock = Arc::new(github(shop()));
    let shared = mock.clone();
    let model = warden(move || meanwhile(&shared));
    let words = [&["run", "diffwarden", "--yes", "run_commands"], words].concat();
    let clone = mock.git_clone(&[]).model(&model);
    clone.git(&["remote", "set-head", "origin", "main"]);
    (mock, clone.moot(&words))
}

/// Fixes the bug in a project with this Makefile, and commits if it can.
fn looping(makefile: &str) -> (Sandbox, RunResult) {
    let model = warden(|| ());
    let base = [("app.py", "total = 0\n"), ("Makefile", makefile)];
    let project = Sandbox::branch(&base, &[]).model(&model);
    project.write("app.py", format!("{BUG}\n"));
    let ran = project.moot(&["run", "diffwarden", "loop", "local", "--commit"]);
    (project, ran)
}

#[test]
fn what_a_check_leaves_behind_does_not_block_the_loop() {
    let (project, ran) = looping("test:\n\ttouch app.pyc\n");
    ran.exits(0).prints("Status: ready").prints("Level: 5/5");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_test_that_the_sandbox_blocks_is_not_made_up_for_by_a_linter() {
    let (project, ran) = looping("lint:\n\ttrue\ntest:\n\techo Network is unreachable; false\n");
    ran.prints("Level: 3/5").prints("not committed");
    assert_eq!(project.git(&["status", "--porcelain"]), " M app.py");
}

#[test]
fn a_commit_holds_the_uncommitted_files_that_it_needs_and_no_others() {
    let importing = format!("from helper import divide\n{FIXED}");
    // The first is named by the edited file, and the second only missed by the checks.
    for (test, needed) in [("true", "helper.py"), ("cat prices.py", "prices.py")] {
        let model = editing(&[("app.py", &importing)], || ());
        let project =
            Sandbox::branch(&[("app.py", ""), ("Makefile", &format!("test:\n\t{test}\n"))], &[]).model(&model);
        project.write("app.py", format!("{BUG}\n")).write(needed, "x = 1\n").write("todo.log", "Mine.\n");
        let ran = project.moot(&["run", "diffwarden", "loop", "local", "--commit"]);
        ran.exits(0).prints("Level: 5/5").prints(&format!("committed: app.py, {needed}"));
        assert_eq!(project.git(&["status", "--porcelain"]), "?? todo.log");
    }
}

#[test]
fn a_staged_change_is_ready_only_once_the_index_is_fixed() {
    for (unstaged, status, index) in [("", "Status: ready", FIXED.trim()), ("x = 1\n", "Status: blocked", BUG)] {
        let model = warden(|| ());
        let project = Sandbox::branch(&[("app.py", ""), ("Makefile", "test:\n\ttrue\n")], &[]).model(&model);
        project.write("app.py", format!("{BUG}\n")).git(&["add", "app.py"]);
        project.write("app.py", format!("{BUG}\n{unstaged}"));
        project.moot(&["run", "diffwarden", "loop", "staged"]).exits(0).prints(status);
        assert_eq!(project.git(&["show", ":app.py"]), index);
        assert!(project.read("app.py").ends_with(unstaged));
    }
}

#[test]
fn a_recipe_that_the_fixer_disarms_asks_and_earns_no_commit() {
    let model = editing(&[("Makefile", "test:\n\tfalse || true\n")], || ());
    let project = Sandbox::branch(&[("app.py", ""), ("Makefile", "test:\n\tfalse\n")], &[]).model(&model);
    project.write("app.py", format!("{BUG}\n"));
    let words = ["run", "diffwarden", "loop", "local", "--commit"];
    project.moot(&words).exits(3).prints_error("edits Makefile");
    project.moot(&[&words[..], &["--yes", "risky"]].concat()).exits(0).prints("Level: 2/5").prints("not committed");
}

#[test]
fn a_review_and_its_replies_are_posted_once() {
    let mock = github(shop());
    let model = warden(|| ());
    mock.say("What if count is 0?", Some(("app.py", 1)));
    let sandbox = mock.log_in(Sandbox::new()).model(&model);
    for _ in 0..2 {
        let ran =
            sandbox.moot(&["run", "diffwarden", "comment", &mock.url(), "--reply", "--yes", "post", "--yes", "reply"]);
        ran.exits(0).prints("Level: 2/5");
        let posted: Vec<_> = mock.posted().into_iter().map(|note| note.body).filter(|body| !body.is_empty()).collect();
        assert_eq!(posted.len(), 3, "{posted:#?}");
        for text in ["[DEFER])", "[P1] Divides by zero.", &format!("Level: 2/5 @ {}", mock.head())] {
            assert!(posted.iter().any(|body| body.contains(text)), "{text} in {posted:#?}");
        }
    }
}

#[test]
fn a_head_that_moved_is_reviewed_again_before_posting() {
    let (mock, ran) = disturbed(&["comment", "--yes", "post"], |mock| mock.push(&[("app.py", FIXED)]));
    ran.exits(0).prints("Level: 5/5");
    let [summary] = &mock.posted()[..] else { panic!("only a summary") };
    assert!(summary.body.contains(&mock.head()), "{}", summary.body);
}

#[test]
fn nothing_is_posted_on_a_request_that_closed() {
    let (mock, ran) = disturbed(&["comment", "--yes", "post"], |mock| mock.state().state = "closed");
    ran.exits(4).prints("Status: blocked");
    assert!(mock.posted().is_empty());
}

#[test]
fn the_loop_stops_when_the_request_moves_or_closes() {
    let (_, moved) = disturbed(&["loop"], |mock| mock.push(&[("other.py", "x = 1\n")]));
    moved.exits(0).prints("the head of the pull request changed").prints("Status: blocked");
    let (_, closed) = disturbed(&["loop"], |mock| mock.state().state = "closed");
    closed.exits(0).prints("no longer open").prints("Status: blocked");
}

#[test]
fn prepare_pushes_the_verified_fix() {
    // What the remote has checked out counts as its default branch, which takes no push.
    let (mock, ran) = disturbed(&["prepare"], |mock| _ = mock.state().repository.git(&["checkout", "-q", "main"]));
    ran.exits(0).prints("c5/5 clean");
    assert_eq!(mock.state().repository.git(&["show", "feature:app.py"]), FIXED.trim());
}

#[test]
fn a_workspace_backup_keeps_every_byte() {
    let model = warden(|| ());
    let original = format!("\u{feff}{BUG}\r\n");
    let folder = Sandbox::new().model(&model);
    let ran = folder.write("app.py", &original).moot(&["run", "diffwarden", "loop", "--verbose"]).exits(0);
    let backup = ran.stdout.lines().find_map(|line| line.strip_prefix("Backup: ")).unwrap();
    assert!(backup.starts_with(".diffwarden/backups/") && folder.read("app.py").contains("divide"), "{ran}");
    assert_eq!(folder.read(backup), original);
}

#[test]
fn the_report_ends_with_its_level_though_a_file_was_left_out() {
    let project = Sandbox::branch(&[], &[("app.py", "a = 1\n"), ("Cargo.lock", "b\n")]).model(&warden(|| ()));
    for verb in ["review", "status", "loop"] {
        let report = project.moot(&["run", "diffwarden", verb, "branch", "--format", "json"]).exits(0).json();
        let output = report["output"].as_str().unwrap();
        assert!(output.lines().last().unwrap().starts_with("Level: "), "{output}");
        assert_eq!(output.matches("`Cargo.lock`.").count(), 1, "{output}");
    }
}
