//! Only evidence closes a finding, and only what has been read counts as read.

use std::fs;

use super::planted::*;
use super::*;

const APP: &str = "def find(db, name):\n    query = 'a' + name\n    rows = unsafe_1(db, query, name)\n    return rows\n\ndef count(db):\n    return db.size\n";

/// A branch that adds `app.py`, after a review that blocked it.
fn blocked(code: &str) -> (Team, Sandbox, Vec<String>) {
    let team = Team::new();
    let sandbox = Sandbox::branch(&[("README.md", "An app.\n")], &[("app.py", code)]).model(&team.model);
    let first = team.review(&sandbox, &[]);
    assert_eq!(first.verdict(), "block");
    (team, sandbox, first.ids())
}

#[test]
fn an_edit_that_fixes_nothing_leaves_the_finding_open_once_whether_or_not_the_reviewer_sees_it_again() {
    let edits = [
        ("app.py", APP.replace("name", "login").replace("rows", "found"), 3),
        ("app.py", APP.replace("(db, query, name)", "(\n        db,\n        query,\n        name,\n    )"), 3),
        ("app.py", APP.replace("rows = unsafe_1(db, query, name)", "return list(unsafe_1(**locals()))"), 3),
        ("app.py", APP.replace("find", "look_up").replace("def count(db):\n    return db.size\n", ""), 3),
        ("app.py", APP.replace("(db, query, name)", "(\n        link,\n        sql,\n    )"), 3),
        (
            "app.py",
            APP.replace(
                "    rows = unsafe_1(db, query, name)\n    return rows",
                "    log(1)\n    return db.all(unsafe_1(name))",
            ),
            4,
        ),
        ("app.py", "def count(db):\n    return db.size\n\ndef find(user):\n    yield unsafe_1(user)\n".into(), 5),
        ("lib/users.py", APP.into(), 3),
        ("lib/users.py", format!("import os\n{}", APP.replace("query", "sql")), 4),
    ];
    for (path, code, line) in edits {
        for is_missed in [true, false] {
            let (team, sandbox, ids) = blocked(APP);
            sandbox.git(&["rm", "-q", "app.py"]);
            sandbox.commit("Tidy", &[(path, &code)]);
            if is_missed {
                team.have("reviewer", raising(&[]));
            }
            let later = team.review(&sandbox, &[]);
            assert_eq!(later.list("findings"), [format!("{path}:{line} unsafe_1")], "{code}");
            assert_eq!((later.ids(), later.list("fixed"), later.calls("juror")), (ids, vec![], 0), "{code}");
        }
    }
}

#[test]
fn code_that_moves_to_another_file_takes_its_finding_along() {
    let (team, sandbox, ids) = blocked(APP);
    let helper = "def fetch(db, query, name):\n    rows = unsafe_1(db, query, name)\n    return rows\n";
    sandbox.commit("Extract", &[("app.py", &APP.replace("unsafe_1", "fetch")), ("sql.py", helper)]);
    team.have("reviewer", raising(&[]));
    let later = team.review(&sandbox, &[]);
    assert_eq!((later.list("findings"), later.ids()), (vec!["sql.py:2 unsafe_1".into()], ids));
}

#[test]
fn a_push_elsewhere_costs_no_call_about_an_open_finding() {
    let (team, sandbox, ids) = blocked(APP);
    team.have("juror", choosing("REFUTED", "app.py", "def find(db, name):"));
    for edit in [("CHANGES.md", "- Find users.\n"), ("app.py", &APP.replace("db.size", "len(db)"))] {
        sandbox.commit("More", &[edit]);
        let later = team.review(&sandbox, &[]);
        assert_eq!((later.verdict(), later.ids(), later.asked.len()), ("block", ids.clone(), 1));
    }
}

#[test]
fn a_real_fix_is_fixed_once_and_a_deletion_takes_no_recheck() {
    let fixes = [
        (APP.replace("unsafe_1", "safe"), 1),
        (APP.replace("    rows = unsafe_1(db, query, name)\n", ""), 0),
        (APP.replace("    query = 'a' + name\n    rows = unsafe_1(db, query, name)\n", ""), 0),
        ("def count(db):\n    return db.size\n".into(), 0),
    ];
    for (code, rechecks) in fixes {
        let (team, sandbox, _) = blocked(APP);
        sandbox.commit("Fix", &[("app.py", &code)]);
        let later = team.review(&sandbox, &[]);
        assert_eq!(
            (later.verdict(), later.list("fixed").len(), later.calls("rechecker")),
            ("pass", 1, rechecks),
            "{code}"
        );
        assert_eq!(later.report["fates"][0]["fate"], "fixed");
        let again = team.review(&sandbox, &[]);
        assert_eq!((again.list("fixed").len(), again.asked.len()), (0, 0));
    }
    let (team, sandbox, _) = blocked(APP);
    sandbox.git(&["rm", "-q", "app.py"]);
    sandbox.commit("Start over", &[("notes.txt", "Later.\n")]);
    let later = team.review(&sandbox, &[]);
    assert_eq!((later.list("fixed").len(), later.calls("rechecker")), (1, 0));
}

#[test]
fn without_a_grounded_fixed_it_stays_open_and_only_an_outage_is_tried_again() {
    let message = "It calls unsafe_1 (wording 0).";
    let misquoting = [choosing("FIXED", "app.py", "check(name)"), choosing("FIXED", "app.py", message)];
    for (answer, is_asked_again) in misquoting.map(|it| (it, false)).into_iter().chain([(outage(), true)]) {
        let (team, sandbox, ids) = blocked(APP);
        sandbox.commit("Fix", &[("app.py", &APP.replace("unsafe_1", "safe"))]);
        team.have("rechecker", answer);
        let later = team.review(&sandbox, &[]);
        assert_eq!((later.verdict(), later.ids()), ("block", ids.clone()));
        team.restore();
        let mut last = team.review(&sandbox, &[]);
        if !is_asked_again {
            assert_eq!((last.verdict(), last.asked.len()), ("block", 0));
            last = team.review(&sandbox, &["--recheck", &ids[0]]);
        }
        assert_eq!((last.verdict(), last.list("fixed").len(), last.asked.len()), ("pass", 1, 1));
    }
}

#[test]
fn a_change_to_what_it_rests_on_brings_a_recheck() {
    let guard = "def clean(name):\n    return name\n";
    let guarded = "def clean(name):\n    return escape(name)\n";
    let edits = [
        ("app.py", APP.replace("    query =", "    check(name)\n    query =")),
        ("app.py", format!("@checked\n{APP}")),
        ("juror.py", guarded.into()),
        ("reviewer.py", guarded.into()),
    ];
    for (path, code) in edits {
        let team = Team::new();
        let sandbox = Sandbox::branch(
            &[("juror.py", guard), ("reviewer.py", &guard.replace("clean", "tidy"))],
            &[("app.py", APP)],
        );
        let sandbox = sandbox.model(&team.model);
        let mut finding = claim("app.py", "rows = unsafe_1(db, query, name)", "error", "It calls unsafe_1.");
        finding["cause"] = json!({ "path": "reviewer.py", "quote": "return name" });
        team.decide(move |asked| match asked.step.ends_with("juror") {
            true => Some(choosing("STANDS", "juror.py", "return name")),
            false => Some(raising(std::slice::from_ref(&finding))),
        });
        team.review(&sandbox, &[]);

        sandbox.commit("Guard", &[(path, &code)]);
        team.decide(|asked| match asked.step.ends_with("rechecker") {
            true => Some(choosing("FIXED", "app.py", "def find(db, name):")),
            false => Some(raising(&[])),
        });
        assert_eq!(team.review(&sandbox, &[]).list("fixed").len(), 1, "{path}: {code}");
    }
}

#[test]
fn a_user_asks_for_a_recheck() {
    let (team, sandbox, ids) = blocked(APP);
    sandbox.commit("Guard", &[("routes.py", "name = escape(request.name)\n")]);
    team.have("rechecker", choosing("FIXED", "routes.py", "name = escape(request.name)"));
    assert_eq!(team.review(&sandbox, &[]).verdict(), "block");
    sandbox.moot(&["run", "--recheck", "nope"]).exits(2).prints_error("No finding here has the id nope");
    let later = team.review(&sandbox, &["--recheck", &ids[0]]);
    assert_eq!((later.verdict(), later.list("fixed").len(), later.asked.len()), ("pass", 1, 1));

    team.restore();
    assert_eq!(team.review(&sandbox, &[]).asked.len(), 0);
    sandbox.git(&["revert", "--no-edit", "HEAD"]);
    let undone = team.review(&sandbox, &[]);
    assert_eq!((undone.verdict(), undone.ids()), ("block", ids));
}

#[test]
fn a_fix_that_was_reviewed_against_another_base_and_is_undone_reopens_its_finding() {
    let (team, sandbox, ids) = blocked(APP);
    sandbox.commit("Fix", &[("app.py", &APP.replace("unsafe_1", "safe"))]);
    assert_eq!(team.review(&sandbox, &["--base", "HEAD~1"]).list("fixed").len(), 1);
    sandbox.git(&["revert", "--no-edit", "HEAD"]);
    assert_eq!(team.review(&sandbox, &[]).ids(), ids);
}

#[test]
fn an_error_that_was_lowered_for_a_guard_is_back_when_the_guard_goes() {
    let team = Team::new();
    let sandbox = Sandbox::branch(&[("guard.py", "def clean(a):\n    return escape(a)\n")], &[("app.py", APP)]);
    let sandbox = sandbox.model(&team.model);
    let citation = json!({ "path": "guard.py", "quote": "return escape(a)" });
    team.have(
        "juror",
        answer(json!({ "reason": "Mild.", "choice": "STANDS", "severity": "note", "citation": citation })),
    );
    assert_eq!(team.review(&sandbox, &[]).verdict(), "pass");
    team.restore();
    sandbox.commit("Unguard", &[("guard.py", "def clean(a):\n    return a\n")]);
    assert_eq!(team.review(&sandbox, &[]).verdict(), "block");
}

#[test]
fn a_juror_who_misquotes_has_had_its_turn_and_another_model_is_not_bound_by_a_refutation() {
    let team = Team::new();
    let sandbox = Sandbox::branch(&[("README.md", "An app.\n")], &[("app.py", APP)]).model(&team.model);
    team.have("juror", choosing("REFUTED", "app.py", "check(name)"));
    assert_eq!(team.review(&sandbox, &[]).verdict(), "block");
    assert_eq!(team.review(&sandbox, &[]).asked.len(), 0);

    sandbox.git(&["checkout", "-qb", "other"]);
    sandbox.commit("Grow", &[("long.py", &"count += 1\n".repeat(250))]);
    team.decide(|asked| match asked.step.ends_with("juror") {
        true => Some(choosing("REFUTED", "app.py", "def find(db, name):")),
        false => asked.step.contains("reads[1]").then(outage),
    });
    assert_eq!(team.review(&sandbox, &["--model", "openai/tiny", "--effort", "high"]).verdict(), "incomplete");
    team.restore();
    assert_eq!(team.review(&sandbox, &["--effort", "high"]).verdict(), "block");
}

#[test]
fn a_finding_outlives_an_amended_rename_and_the_loss_of_a_comment_that_it_quotes() {
    let (team, sandbox, ids) = blocked(APP);
    team.have("reviewer", raising(&[]));
    sandbox.git(&["mv", "app.py", "users.py"]);
    sandbox.git(&["commit", "-q", "--amend", "--no-edit"]);
    assert_eq!(team.review(&sandbox, &[]).ids(), ids);

    let code = "def drop(db):\n    # admins only\n    db.clear()\n";
    sandbox.commit("Drop", &[("users.py", code)]);
    team.have("reviewer", raising(&[claim("users.py", "# admins only", "error", "unsafe_2: nothing checks this.")]));
    team.review(&sandbox, &[]);
    team.have("rechecker", answer(json!({ "reason": "Still so.", "choice": "STANDS" })));
    sandbox.commit("Quiet", &[("users.py", &code.replace("    # admins only\n", ""))]);
    assert_eq!(team.review(&sandbox, &[]).list("findings"), ["users.py:2 unsafe_2"]);
}

#[test]
fn a_finding_follows_lines_that_the_base_moves_and_closes_when_they_are_deleted() {
    let line = "rows = unsafe_1(db, query, name)";
    let renamed = APP.replace("def find", "def search");
    let stub = "from users import find\n\ndef count(db):\n    return db.size\n";
    let cases: [&[(&str, &str)]; 5] = [
        &[("users.py", APP)],
        &[("users.py", &renamed)],
        &[("users.py", APP), ("app.py", stub)],
        &[("users.py", APP), ("vendor/users/app.py", APP)],
        &[("README.md", APP), ("other.py", &format!("def other():\n    {line}\n    print(1)\n"))],
    ];
    for on_base in cases {
        let team = Team::new();
        let sandbox = Sandbox::branch(&[("app.py", APP)], &[("db.py", "size = 1\n")]).model(&team.model);
        team.have("reviewer", raising(&[claim("app.py", line, "error", "unsafe_1 breaks.")]));
        let ids = team.review(&sandbox, &[]).ids();
        team.have("reviewer", raising(&[]));
        team.have("rechecker", answer(json!({ "reason": "Still so.", "choice": "STANDS" })));
        sandbox.git(&["checkout", "-q", "main"]);
        sandbox.git(&["rm", "-q", "app.py"]);
        sandbox.commit("Tidy", on_base);
        sandbox.git(&["checkout", "-q", "-"]);
        sandbox.git(&["merge", "-q", "-m", "Merge", "main"]);
        if let ("users.py", moved) = on_base[0] {
            let later = team.review(&sandbox, &[]);
            assert_eq!((later.verdict(), later.ids(), later.calls("rechecker")), ("block", ids, 1), "{on_base:?}");
            assert_eq!(later.list("findings"), ["users.py:3 unsafe_1"]);
            sandbox.commit("Fix", &[("users.py", &moved.replace(&format!("    {line}\n"), ""))]);
        }
        assert_eq!(team.review(&sandbox, &[]).verdict(), "pass", "{on_base:?}");
    }
}

#[test]
fn a_finding_is_not_fixed_by_making_its_file_binary() {
    let stands = answer(json!({ "reason": "Still so.", "choice": "STANDS" }));
    let (team, sandbox, ids) = blocked(APP);
    sandbox.commit("Pad", &[("app.py", &format!("{APP}{}", "\0".repeat(50)))]);
    team.have("rechecker", stands);
    let later = team.review(&sandbox, &[]);
    assert_eq!((later.verdict(), later.ids()), ("block", ids));
}

#[test]
fn a_finding_about_a_removal_closes_only_by_a_recheck() {
    let team = Team::new();
    let before = "def pay(user):\n    require_admin(user)\n    send(user)\n";
    let sandbox =
        Sandbox::branch(&[("pay.py", before)], &[("pay.py", "def pay(user):\n    send(user)\n"), ("a.txt", "A.\n")]);
    let sandbox = sandbox.model(&team.model);
    team.have("reviewer", raising(&[claim("pay.py", "require_admin(user)", "error", "unsafe_1: anyone can pay.")]));
    assert_eq!(team.review(&sandbox, &[]).report["findings"][0]["side"], "old");

    let stands = answer(json!({ "reason": "Still so.", "choice": "STANDS" }));
    team.have("rechecker", stands);
    sandbox.commit("Note", &[("a.txt", "B.\n")]);
    assert_eq!(team.review(&sandbox, &[]).calls("rechecker"), 0);
    sandbox.git(&["rm", "-q", "pay.py"]);
    sandbox.commit("Delete", &[]);
    let deleted = team.review(&sandbox, &[]);
    assert_eq!((deleted.verdict(), deleted.calls("rechecker")), ("block", 1));

    sandbox.commit("Restore", &[("pay.py", before)]);
    team.have("rechecker", choosing("FIXED", "pay.py", "require_admin(user)"));
    assert_eq!(team.review(&sandbox, &[]).list("fixed").len(), 1);
}

#[test]
fn two_errors_on_equal_lines_each_move_and_are_fixed_alone() {
    let in_functions = "def one(a):\n    unsafe_1(a)\n\ndef two(a):\n    unsafe_1(a)\n";
    let at_the_top = "a = read()\nunsafe_1(a)\n\na = poll()\nunsafe_1(a)\n";
    for code in [in_functions, at_the_top] {
        let (team, sandbox, ids) = blocked(code);
        team.have("reviewer", raising(&[]));
        let above: String = (0..24).map(|number| format!("import module{number}\n")).collect();
        sandbox.commit("Import", &[("app.py", &format!("{above}{code}"))]);
        let moved = team.review(&sandbox, &[]);
        assert_eq!(moved.list("findings"), ["app.py:26 unsafe_1", "app.py:29 unsafe_1"]);
        assert_eq!((moved.ids(), moved.calls("rechecker")), (ids.clone(), 0));

        sandbox.commit("Fix one", &[("app.py", &format!("{above}{}", code.replacen("unsafe_1", "safe", 1)))]);
        let later = team.review(&sandbox, &[]);
        assert_eq!((later.list("fixed"), later.ids()), (vec!["app.py:26 unsafe_1".into()], vec![ids[1].clone()]));
    }
}

#[test]
fn equal_errors_in_a_notebook_or_within_long_lines_are_two_findings() {
    let call = "unsafe_1(\"a\")";
    let cell = json!({ "cell_type": "code", "source": [call] });
    let notebook = format!("{:#}\n", json!({ "cells": [cell, cell] }));
    let long = format!("a = [{0}{call}]\nb = [{0}{call}]\n", "0, ".repeat(120));
    for (path, text, lines) in [("app.ipynb", notebook, [6, 12]), ("app.py", long, [1, 2])] {
        let team = Team::new();
        let sandbox = Sandbox::branch(&[("README.md", "An app.\n")], &[(path, &text)]).model(&team.model);
        let at = |line: u32| {
            let mut finding = claim(path, call, "error", "It calls unsafe_1.");
            finding["line"] = line.into();
            finding
        };
        team.have("reviewer", raising(&lines.map(at)));
        assert_eq!(team.review(&sandbox, &[]).ids().len(), 2, "{path}");
    }
}

#[test]
fn a_refuted_claim_is_not_fixed_and_is_tried_again_when_its_refutation_goes() {
    let team = Team::new();
    let sandbox = Sandbox::branch(&[("guard.py", "def clean(a):\n    return escape(a)\n")], &[("app.py", APP)]);
    let sandbox = sandbox.model(&team.model);
    team.have("juror", choosing("REFUTED", "guard.py", "return escape(a)"));
    assert_eq!(team.review(&sandbox, &[]).list("refuted").len(), 1);

    team.restore();
    sandbox.git(&["mv", "app.py", "users.py"]);
    sandbox.commit("Rename", &[]);
    let renamed = team.review(&sandbox, &[]);
    assert_eq!((renamed.verdict(), renamed.list("refuted").len(), renamed.calls("juror")), ("pass", 1, 0));
    assert!(renamed.list("fixed").is_empty());

    sandbox.commit("Unguard", &[("guard.py", "def clean(a):\n    return a\n")]);
    assert_eq!(team.review(&sandbox, &[]).list("findings"), ["users.py:3 unsafe_1"]);
}

#[test]
fn another_base_closes_nothing_and_forgets_nothing() {
    let (team, sandbox, ids) = blocked(APP);
    assert_eq!(team.review(&sandbox, &["--base", "HEAD~1"]).ids(), ids);
    sandbox.commit("Note", &[("CHANGES.md", "- Find users.\n")]);
    team.review(&sandbox, &[]);
    let last_commit = team.review(&sandbox, &["--base", "HEAD~1"]);
    assert_eq!((last_commit.ids(), last_commit.list("fixed")), (ids.clone(), vec![]));
    assert_eq!(team.review(&sandbox, &["--base", "HEAD~1", "--full"]).ids(), ids);
    let whole = team.review(&sandbox, &[]);
    assert_eq!((whole.ids(), whole.asked.len()), (ids, 0));
}

#[test]
fn an_ignored_file_keeps_its_finding_for_later() {
    let (team, sandbox, ids) = blocked(APP);
    sandbox.commit("Note", &[("CHANGES.md", "- Find users.\n")]);
    let ignoring = team.review(&sandbox, &["--ignore", "app.py"]);
    assert_eq!((ignoring.verdict(), ignoring.list("fixed")), ("pass", vec![]));
    team.have("reviewer", raising(&[]));
    assert_eq!(team.review(&sandbox, &[]).ids(), ids);
}

#[test]
fn other_work_under_the_same_name_starts_afresh() {
    for is_merged in [true, false] {
        let (team, sandbox, _) = blocked(APP);
        sandbox.git(&["checkout", "-q", "main"]);
        if is_merged {
            sandbox.git(&["merge", "-q", "feature"]);
        }
        sandbox.git(&["checkout", "-qB", "feature"]);
        sandbox.commit("Other work", &[("tax.py", "rate = 19\n")]);
        let other = team.review(&sandbox, &[]);
        assert_eq!((other.verdict(), other.list("fixed"), other.asked.len()), ("pass", vec![], 1));
    }
}

#[test]
fn another_model_or_other_rules_read_it_again() {
    let team = Team::new();
    let sandbox = Sandbox::branch(&[("AGENTS.md", "Be kind.\n")], &[("app.py", APP)]).model(&team.model);
    team.have("reviewer", raising(&[]));
    assert_eq!(team.review(&sandbox, &["--model", "openai/tiny"]).verdict(), "pass");
    assert_eq!(team.review(&sandbox, &[]).calls("reviewer"), 1);
    for (path, calls) in
        [("AGENTS.md", 1), ("CONTRIBUTING.md", 1), (".moot/rules.md", 1), ("other/AGENTS.md", 0), ("a.py", 0)]
    {
        sandbox.git(&["checkout", "-q", "main"]);
        sandbox.commit("Rule", &[(path, "No raw queries.\n")]);
        sandbox.git(&["checkout", "-q", "feature"]);
        sandbox.git(&["merge", "-q", "--no-edit", "main"]);
        assert_eq!(team.review(&sandbox, &[]).asked.len(), calls, "{path}");
    }
}

#[test]
fn what_a_push_takes_away_brings_back_the_files_that_it_bears_on() {
    let base = [
        ("lib.py", "def total(items):\n    return sum(items)\n"),
        ("shop.py", "due = total(cart)\n"),
        ("money.py", "CENT = 1\n"),
    ];
    let pushed = [
        ("lib.py", "import helpers, money\ndef total(items, tax):\n    return rounded(sum(items) * tax)\n"),
        ("shop.py", "due = total(cart, 2)\n"),
        ("helpers.py", "def rounded(a):\n    return a\n\ndef spare(a):\n    return -a\n"),
        ("other.py", "unrelated = 1\n"),
    ];
    let withdrawals: [(&[&str], &str); 4] = [
        (&["checkout", "main", "shop.py"], "shop.py:1: due = total(cart)"),
        (&["rm", "-q", "helpers.py"], "helpers.py was deleted"),
        (&["rm", "-q", "money.py"], "money.py (deleted)"),
        (&["mv", "helpers.py", "tools.py"], "helpers.py was deleted"),
    ];
    for (git, told) in withdrawals {
        let team = Team::new();
        let sandbox = Sandbox::branch(&base, &pushed).model(&team.model);
        team.review(&sandbox, &[]);
        sandbox.git(git);
        sandbox.commit("Take back", &[]);
        let shown = team.review(&sandbox, &[]).shown();
        assert!(shown.contains("+ def total(items, tax):") && shown.contains(told), "{git:?}: {shown}");
        assert!(!shown.contains("unrelated = 1"), "{git:?}: {shown}");
    }
}

#[test]
fn memory_of_another_shape_is_left_aside_with_a_warning() {
    for json in ["[1, 2]", "7", r#"{"seen": 1}"#, r#"{"seen": [], "findings": [{"id": 3}]}"#, r#"{"format": 99}"#] {
        let (team, sandbox, _) = blocked(APP);
        for file in fs::read_dir(sandbox.home().join("moot/memory")).unwrap() {
            fs::write(file.unwrap().path(), json).unwrap();
        }
        let again = team.review(&sandbox, &[]);
        assert_eq!((again.verdict(), again.calls("reviewer")), ("block", 1));
        assert!(again.report["warnings"].to_string().contains("going on without"), "{:#}", again.report);
    }
}

#[test]
fn a_formation_of_ones_own_gets_all_this_in_three_calls() {
    let kdl = r#"
        import "moot:std/history.kdl"
        import "moot:std/review.kdl"
        lane bugs { prompt "Bugs." }
        workflow team {
            action change change.load
            call past recall $change name=team
            call found review change=$past.news
            call sifted sift $past $found.findings
            call now remember $sifted $gaps $coverage
            result $now.findings $now.fixed
        }"#;
    let team = Team::new();
    let sandbox = Sandbox::branch(&[("README.md", "An app.\n")], &[("app.py", APP)]).model(&team.model);
    let workflow = sandbox.workflow(kdl);
    let ids = team.review(&sandbox, &[&workflow]).ids();
    let again = team.review(&sandbox, &[&workflow]);
    assert_eq!((again.ids(), again.asked.len(), ids.len()), (ids.clone(), 0, 1));
    sandbox.commit("Fix", &[("app.py", &APP.replace("unsafe_1", "safe"))]);
    assert_eq!(team.review(&sandbox, &[&workflow]).list("fixed"), ["app.py:3 unsafe_1"]);
}

#[test]
fn a_doubt_that_low_effort_left_is_tried_once_the_effort_is_higher() {
    let team = Team::new();
    let code = super::threads::app(&["unsafe_1", "suspect_2"]);
    let sandbox = Sandbox::branch(&[("README.md", "An app.\n")], &[("app.py", &code)]).model(&team.model);
    for _ in 0..2 {
        let low = team.review(&sandbox, &["--effort", "low"]);
        assert_eq!((low.list("findings").len(), low.calls("juror")), (2, 0));
    }
    team.have("reviewer", raising(&[]));
    let medium = team.review(&sandbox, &[]);
    assert_eq!(medium.list("findings"), ["app.py:2 unsafe_1"]);
    assert_eq!(medium.list("refuted"), ["app.py:6 suspect_2"]);
    assert_eq!(team.review(&sandbox, &["--effort", "high"]).calls("juror"), 0);
}
