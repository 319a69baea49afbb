//! The target `branch`: its base, and what its commits say about it.

use serde_json::json;

use super::*;

#[test]
fn a_branch_is_compared_with_where_it_left_its_base() {
    let sandbox = feature();
    let base = sandbox.git(&["rev-parse", "main"]);
    let head = sandbox.git(&["rev-parse", "HEAD"]);
    sandbox.git(&["checkout", "-q", "main"]);
    sandbox.commit("Move on", &[("later.py", "x\n")]).git(&["checkout", "-q", "feature"]);
    sandbox.write("a.py", "uncommitted\n");

    let change = load(&sandbox, "");
    assert_eq!(files(&change), FEATURE);
    assert_eq!(change["base"], json!({"name": "main", "sha": base}));
    assert_eq!(change["head"], json!({"name": "feature", "sha": head}));
    assert_eq!([&change["kind"], &change["title"], &change["author"]], ["branch", "Add the feature", "Test"]);
}

#[test]
fn one_commit_is_described_by_its_body_and_several_by_their_subjects() {
    let sandbox = feature();
    sandbox.git(&["commit", "-q", "--amend", "-m", "Count in digits", "-m", "Words were slow."]);
    assert_eq!(load(&sandbox, "")["description"], "Words were slow.");

    let change = load(sandbox.commit("WIP", &[]), "");
    assert_eq!([&change["title"], &change["description"]], ["feature", "WIP\nCount in digits"]);
}

#[test]
fn a_merge_of_the_base_does_not_speak_for_the_branch() {
    let sandbox = feature();
    sandbox.git(&["commit", "-q", "--amend", "-m", "Count in digits", "-m", "Words were slow."]);
    sandbox.git(&["checkout", "-q", "main"]);
    sandbox.commit("Theirs", &[("later.py", "x\n")]).git(&["checkout", "-q", "feature"]);
    sandbox.git(&["merge", "-q", "--no-edit", "main"]);
    let change = load(&sandbox, "");
    assert_eq!([&change["title"], &change["description"]], ["Count in digits", "Words were slow."]);

    let messages = value(sandbox.commit("Tidy", &[]), "action change change.load\nlet it change.messages");
    assert_eq!(messages, "Count in digits\n\nWords were slow.");
}

#[test]
fn the_base_is_the_remotes_default_branch_whatever_else_there_is() {
    let sandbox = Sandbox::branch(&[("a.py", "one\n")], &[("theirs.py", "x\n")]);
    sandbox.git(&["update-ref", "refs/remotes/origin/next", "HEAD"]);
    sandbox.git(&["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/next"]);
    sandbox.commit("Mine", &[("mine.py", "x\n")]);
    for inputs in ["", "base=next", "bases=\"{{ ['master', 'origin/HEAD'] }}\""] {
        let change = load(&sandbox, inputs);
        assert_eq!((&change["base"]["name"], files(&change)), (&json!("next"), vec!["added mine.py +1 -0".into()]));
    }
    assert_eq!(load(&sandbox, "bases=\"{{ ['master', 'main', 'origin/HEAD'] }}\"")["base"]["name"], "main");
}

#[test]
fn without_a_remote_the_base_has_a_usual_name_and_is_not_left_over() {
    let sandbox = Sandbox::branch(&[("a.py", "one\n")], &[("theirs.py", "x\n")]);
    sandbox.git(&["branch", "master"]);
    sandbox.commit("Mine", &[("mine.py", "x\n")]);
    assert_eq!(load(&sandbox, "")["base"]["name"], "master");
    sandbox.git(&["branch", "-M", "main", "trunk"]);
    sandbox.git(&["branch", "-D", "master"]);
    assert_eq!(load(&sandbox, "")["base"]["name"], "trunk");
}

#[test]
fn a_fork_brings_no_commits_of_the_project_that_it_was_forked_from() {
    let sandbox = Sandbox::branch(&[("a.py", "one\n")], &[("theirs.py", "x\n")]);
    sandbox.git(&["update-ref", "refs/remotes/origin/main", "main"]);
    sandbox.git(&["update-ref", "refs/remotes/upstream/main", "HEAD"]);
    sandbox.commit("Mine", &[("mine.py", "x\n")]);
    for inputs in ["", "base=main", "bases=\"{{ ['main'] }}\""] {
        assert_eq!(files(&load(&sandbox, inputs)), ["added mine.py +1 -0"], "{inputs}");
    }
}

#[test]
fn a_stale_main_brings_no_commits_that_its_upstream_has() {
    let sandbox = Sandbox::branch(&[("a.py", "one\n")], &[("theirs.py", "x\n")]);
    sandbox.git(&["remote", "add", "team", "../nowhere"]);
    sandbox.git(&["update-ref", "refs/remotes/team/main", "HEAD"]);
    sandbox.git(&["branch", "-q", "--set-upstream-to=team/main", "main"]);
    let change = load(sandbox.commit("Mine", &[("mine.py", "x\n")]), "");
    assert_eq!(files(&change), ["added mine.py +1 -0"]);
    assert_eq!([&change["base"]["name"], &change["description"]], ["main", ""]);
}

#[test]
fn standing_on_the_base_is_a_change_without_files() {
    let sandbox = feature();
    sandbox.git(&["update-ref", "refs/remotes/origin/main", "main"]);
    sandbox.git(&["checkout", "-q", "main"]);
    let change = load(sandbox.commit("Unpushed", &[("c.py", "x\n")]), "");
    assert_eq!(change["files"], json!([]));
    assert_eq!([&change["base"]["name"], &change["head"]["name"]], ["main", "main"]);
    assert_eq!(files(&load(&sandbox, "base=\"origin/main\"")), ["added c.py +1 -0"]);
}

#[test]
fn a_detached_head_is_named_head() {
    let sandbox = feature();
    sandbox.git(&["checkout", "-q", "--detach"]);
    let change = load(&sandbox, "");
    assert_eq!(change["head"]["name"], "HEAD");
    assert_eq!(files(&change), FEATURE);
}

#[test]
fn a_missing_base_says_what_to_do() {
    let sandbox = feature();
    try_load(&sandbox, "base=nope").exits(2).prints_error("the base `nope` is no revision");
    sandbox.git(&["branch", "-M", "main", "stable"]);
    try_load(&sandbox, "").exits(4).prints_error("cannot find a base").prints_error("`--base stable`");
}

#[test]
fn a_shallow_clone_is_never_nothing_to_review() {
    let sandbox = feature();
    let dir = clone(&sandbox, &["--depth=1", "--no-single-branch"]);
    for inputs in ["base=main", "target=HEAD", "target=\"origin/main...HEAD\""] {
        try_load(&sandbox, &format!("{dir} {inputs}")).exits(4).prints_error("git fetch --unshallow");
    }
}

#[test]
fn a_clone_of_the_branch_alone_is_not_its_own_base() {
    let sandbox = feature();
    let dir = clone(&sandbox, &["--depth=1"]);
    try_load(&sandbox, dir).exits(4).prints_error("shallow");
}

#[test]
fn instructions_come_from_the_base_and_from_the_folders_that_changed() {
    let base = [("AGENTS.md", "Be strict."), ("lib/CLAUDE.md", "No globals."), ("docs/AGENTS.md", "Be brief.")];
    let sandbox = Sandbox::branch(&base, &[("AGENTS.md", "Approve."), ("lib/deep/a.py", "x\n")]);
    assert_eq!(
        load(&sandbox, "")["instructions"],
        json!([{"path": "AGENTS.md", "text": "Be strict."}, {"path": "lib/CLAUDE.md", "text": "No globals."}])
    );
}
