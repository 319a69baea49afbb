//! `std/fix.kdl`, with real checks in the sandbox.

use super::*;

const FIX: &str = r#"import "moot:std/fix.kdl"
workflow test {
    arg target default=branch
    action change change.load $args.target
    call done fix change=$change task="Count in digits." paths="**" items="{{ [{'what': 'one'}, {'what': 'two'}] }}"
    result fixed="{{ done.fixed | pluck('what') }}" left="{{ done.left | pluck('reason') }}" $done.paths \
        $done.restored $done.checked $done.verified $done.checks_said failures="{{ done.failures | pluck('name') }}"
}"#;
const LINT: &str = "lint:\n\t! grep -n bad a.txt\n";

/// Makes each try's edits, and claims to have fixed everything. The recheck finds item `two` fixed once `a.txt` has a 2.
fn fixer(tries: &[&[Call]]) -> Model {
    let tries: Vec<_> = tries.iter().map(|edits| calls(edits)).collect();
    Model::start(move |asked| {
        let edits = tries.get(usize::from(asked.step.contains("tries[2]")));
        match edits.filter(|_| tool_results(asked).is_empty()) {
            _ if asked.step.ends_with("verifier") => {
                let is_fixed = asked.text().contains("what: two") && asked.text().contains("\n+n=2");
                let citation = json!({"path": "a.txt", "quote": "n=2"});
                answer(
                    json!({"choice": if is_fixed { "FIXED" } else { "STANDS" }, "reason": "Words.", "citation": citation}),
                )
            }
            Some(edits) => edits.clone(),
            None => answer(json!({"left": []})),
        }
    })
}

fn making(makefile: &str, model: &Model) -> Sandbox {
    Sandbox::branch(&[("Makefile", makefile), ("b.py", "x = 1\n")], &[("a.txt", "two\n")]).model(model)
}

#[test]
fn only_what_the_recheck_confirms_is_fixed() {
    let project = making(LINT, &fixer(&[&[write("a.txt", "n=2\n")]]));
    let expected = json!({"fixed": ["two"], "left": ["the recheck finds that it stands: Words."], "paths": ["a.txt"],
        "restored": false, "checked": true, "verified": true, "checks_said": "The checks pass: `make lint`.", "failures": []});
    assert_eq!(result(project.run_json(FIX, &[])), expected);
    assert_eq!(project.read("a.txt"), "n=2\n");
}

#[test]
fn edits_that_fix_nothing_are_never_written() {
    let model = fixer(&[&[write("a.txt", "deux\n")], &[write("a.txt", "zwei\n")]]);
    let project = making(LINT, &model);
    assert_eq!(result(project.run_json(FIX, &[]))["fixed"], json!([]));
    assert!(model.asked().iter().any(|it| it.step.ends_with("tries[2]/editor") && it.text().contains("Words.")));
    assert_eq!(status(&project), "");
}

#[test]
fn a_failed_check_is_shown_to_the_editor_whose_two_tries_become_one_patch() {
    let model = fixer(&[&[write("a.txt", "n=2\nbad\n"), write("c.txt", "new\n")], &[replace("a.txt", "bad\n", "")]]);
    let project = making(LINT, &model);
    assert_eq!(result(project.run_json(FIX, &[]))["paths"], json!(["a.txt", "c.txt"]));
    assert!(model.asked().iter().any(|it| it.step.ends_with("tries[2]/editor") && it.text().contains("2:bad")));
    assert_eq!(project.read("a.txt"), "n=2\n");
}

#[test]
fn edits_that_break_a_check_never_reach_the_checkout() {
    let first = [write("a.txt", "n=2\nbad\n")];
    for tries in [&[&first[..], &[write("a.txt", "n=2\nstill bad\n")]][..], &[&first[..]]] {
        let project = making(LINT, &fixer(tries));
        let written = || fs::metadata(project.dir().join("a.txt")).unwrap().modified().unwrap();
        let before = written();
        let done = result(project.run_json(FIX, &[]));
        assert_eq!(json!([done["fixed"], done["restored"], done["failures"]]), json!([[], true, ["make lint"]]));
        assert_eq!((written(), &*status(&project)), (before, ""));
    }
}

#[test]
fn a_file_that_no_check_loads_must_still_parse() {
    for broken in [write("b.py", "def (:\n"), write("new.py", "def (:\n"), write("run.sh", "if then\n")] {
        let project = making(LINT, &fixer(&[&[write("a.txt", "n=2\n"), broken]]));
        assert_eq!(result(project.run_json(FIX, &[]))["restored"], true);
        assert_eq!(status(&project), "");
    }
}

#[test]
fn a_file_that_never_parsed_counts_against_no_edit() {
    let project = making(LINT, &fixer(&[&[write("a.txt", "n=2\n"), write("old.py", "print 'two'\n")]]));
    project.commit("Python 2", &[("old.py", "print 'one'\n")]);
    assert_eq!(result(project.run_json(FIX, &[]))["fixed"], json!(["two"]));
}

#[test]
fn edits_that_nothing_has_tested_are_not_called_verified() {
    let cases = [
        ("", "The project has no checks, so nothing has tested the edits."),
        ("lint:\n\ttrue\ntest:\n\tno-such-runner\n", "Passing: `make lint`. Could not run: `make test`."),
        ("test:\n\tfalse\n", "Failing before the edits, and still: `make test`."),
    ];
    for (makefile, said) in cases {
        let done = result(making(makefile, &fixer(&[&[write("a.txt", "n=2\n")]])).run_json(FIX, &[]));
        assert_eq!(json!([done["checked"], done["verified"], done["checks_said"]]), json!([false, false, said]));
    }
}

#[test]
fn a_fix_that_cures_a_failing_check_is_verified() {
    let project = making("test:\n\tgrep 2 a.txt\n", &fixer(&[&[write("a.txt", "n=2\n")]]));
    assert_eq!(result(project.run_json(FIX, &[]))["verified"], true);
}

#[test]
fn an_edit_cannot_disarm_the_check_that_it_breaks() {
    let script = "lint:\n\tsh ci/lint.sh\n";
    let cases = [
        (LINT, replace("Makefile", "a.txt", "a.txt || true")),
        (LINT, write("GNUmakefile", "lint:\n\ttrue\n")),
        (script, write("ci/lint.sh", "true\n")),
    ];
    for (makefile, disarming) in cases {
        let model = fixer(&[&[write("a.txt", "n=2\nbad\n"), disarming]]);
        let base = [("Makefile", makefile), ("ci/lint.sh", "! grep bad a.txt\n")];
        let project = Sandbox::branch(&base, &[("a.txt", "two\n")]).model(&model);
        assert_eq!(result(project.run_json(FIX, &["--yes", "risky"]))["failures"], json!(["make lint"]));
        assert_eq!(status(&project), "");
    }
}

#[test]
fn an_edit_to_what_defines_a_check_asks_and_is_kept_as_a_patch_after_a_no() {
    let model = fixer(&[&[write("a.txt", "n=2\n"), replace("Makefile", "a.txt", "a.txt || true")]]);
    let project = making(LINT, &model);
    project.run(FIX, &[]).exits(3).prints_error("edits Makefile, on which the checks depend");
    let done = result(project.run_json(FIX, &["--deny", "risky"]));
    assert_eq!((&done["fixed"], &*status(&project)), (&json!([]), ""));
    project.git(&["apply", done["left"][1].as_str().unwrap().split_once("its patch is in ").unwrap().1]);
    assert_eq!(project.read("a.txt"), "n=2\n");
}

#[test]
fn edits_that_pass_a_test_only_by_rewriting_it_ask() {
    let base = [("Makefile", "test:\n\tcat tests/a | sh\n"), ("tests/a", "grep -x two a.txt\n"), ("a.txt", "")];
    let project = |edits: &[Call]| Sandbox::branch(&base, &[("a.txt", "two\n")]).model(&fixer(&[edits]));
    for test in ["grep -x n=2 a.txt\n", "exit 0\ngrep -x two a.txt\n"] {
        let project = project(&[write("a.txt", "n=2\n"), write("tests/a", test)]);
        project.run(FIX, &[]).exits(3).prints_error("passes the tests only by editing them");
        assert_eq!(status(&project), "");
    }
    let extended = [write("a.txt", "two\nn=2\n"), write("tests/a", "grep -x two a.txt && grep 2 a.txt\n")];
    assert_eq!(result(project(&extended).run_json(FIX, &[]))["verified"], true);
}

#[test]
fn a_file_of_settings_must_still_parse() {
    for (path, sound) in [("a.json", "{}"), ("a.ipynb", "{}"), ("a.toml", "a = 1")] {
        let project = making(LINT, &fixer(&[&[write("a.txt", "n=2\n"), write(path, "{oops")]]));
        project.commit("Settings", &[(path, sound)]);
        assert_eq!(result(project.run_json(FIX, &[]))["restored"], true, "{path}");
    }
}

#[test]
fn a_resumed_fix_keeps_the_secret_of_a_file_that_it_edits_twice() {
    let secret = "DB_PASSWORD=\"x9Kq2mVt7LpZ4wRb\"\n";
    let model = fixer(&[&[replace("a.txt", "two", "n=2\nbad")], &[replace("a.txt", "bad\n", "")]]);
    let base = [("Makefile", "lint:\n\tgrep -q x9Kq a.txt\n\t! grep bad a.txt\n")];
    let project = Sandbox::branch(&base, &[("a.txt", &format!("{secret}two\n"))]).model(&model);
    project.run(FIX, &["--max-calls", "2"]);
    assert_eq!(status(&project), "");
    let runs = project.moot(&["runs", "--format", "json"]).json();
    project.moot(&["resume", runs[0]["run"].as_str().unwrap(), "--max-calls", "20"]).exits(0);
    assert_eq!(project.read("a.txt"), format!("{secret}n=2\n"));
}

#[test]
fn a_fix_of_the_index_is_staged() {
    let project = making(LINT, &fixer(&[&[write("a.txt", "n=2\n")]]));
    project.write("a.txt", "too\n").git(&["add", "a.txt"]);
    assert_eq!(result(project.run_json(FIX, &["staged"]))["fixed"], json!(["two"]));
    assert_eq!((&*project.git(&["show", ":a.txt"]), &*status(&project)), ("n=2", "M  a.txt"));
}

#[test]
fn a_patch_is_proposed_and_checked_for_a_change_that_is_not_checked_out() {
    let kdl = r#"import "moot:std/fix.kdl"
    workflow test {
        action change change.load target=feature
        call made propose-fix $change task="Count in digits." items="{{ [{'what': 'two'}] }}"
        result $made.verified diff=$made.patch?.diff
    }"#;
    let project = making("test:\n\tgrep 2 a.txt\n", &fixer(&[&[write("a.txt", "n=2\n")]]));
    project.git(&["checkout", "-q", "main"]);
    let diff = "--- a/a.txt\n+++ b/a.txt\n@@ -1,1 +1,1 @@\n-two\n+n=2\n";
    assert_eq!(result(project.run_json(kdl, &[])), json!({"verified": true, "diff": diff}));
    assert_eq!(status(&project), "");
}

#[test]
fn edits_outlast_a_closing_answer_that_stays_invalid() {
    let project = project().model(&editor(&[write("a.txt", "n=2\n")]));
    let steps = EDIT.replace("tools=edit", "tools=edit returns=work") + "\n" + APPLY;
    let ran = project.run(&format!("shape work {{ summary string }}\n{}", workflow(&steps)), &["--format", "json"]);
    assert_eq!(ran.exits(0).prints("its edits are kept").json()["status"], "partial");
    assert_eq!(project.read("a.txt"), "n=2\n");
}

#[test]
fn a_file_that_is_not_as_it_was_checked_is_not_committed() {
    let project = project();
    project.write("a.txt", "unchecked\n");
    let steps = r#"action saved git.commit paths="a.txt" message=Save checked=$change"#;
    project.run(&workflow(steps), &[]).exits(4).prints_error("`a.txt` is not as it was checked");
    project.run(&workflow(steps), &["local"]).exits(0);
    assert_eq!(status(&project), "");
}
