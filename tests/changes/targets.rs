//! Each kind of target, and the words that are none.

use std::fs;

use super::*;

#[test]
fn staged_is_the_index_and_local_is_all_that_is_uncommitted() {
    let sandbox = feature();
    sandbox.write("a.py", "one\n2\nstaged\n").git(&["add", "a.py"]);
    sandbox.write("a.py", "one\n2\nstaged\nunstaged\n").write("new.py", "x\n");
    sandbox.write(".git/info/exclude", "*.log\n").write("debug.log", "x\n");
    fs::remove_dir_all(sandbox.dir().join("lib")).unwrap();

    assert_eq!(files(&load(&sandbox, "target=staged")), ["modified a.py +1 -0"]);
    assert_eq!(
        files(&load(&sandbox, "target=local")),
        ["modified a.py +2 -0", "deleted lib/b.py +0 -1", "added new.py +1 -0"]
    );
    assert_eq!(files(&load(&sandbox, "target=local base=main exclude=\"{lib,new.py}\"")), ["modified a.py +3 -1"]);
}

#[test]
fn a_repository_without_commits_has_uncommitted_work() {
    let sandbox = Sandbox::new();
    sandbox.write("a.py", "x\n").git(&["init", "-q"]);
    assert_eq!(files(&load(&sandbox, "target=local")), ["added a.py +1 -0"]);
    assert!(files(&load(&sandbox, "target=staged")).is_empty());
    try_load(&sandbox, "").exits(4).prints_error("has no commits");
}

#[test]
fn revisions_and_ranges_mean_what_they_do_in_git() {
    let sandbox = feature();
    sandbox.commit("More", &[("c.py", "x\n")]).git(&["checkout", "-q", "main"]);
    sandbox.commit("Move on", &[("later.py", "x\n")]);
    let of = |target: &str| files(&load(&sandbox, &format!("target=\"{target}\"")));

    assert_eq!(of("feature~"), FEATURE);
    assert_eq!(of("HEAD~"), ["added a.py +2 -0", "added lib/b.py +1 -0"]);
    assert_eq!(of("main...feature~"), FEATURE);
    assert_eq!(of("..feature~"), [FEATURE[0], "deleted later.py +0 -1"]);
    assert_eq!(of("feature"), [FEATURE[0], "added c.py +1 -0"]);
}

#[test]
fn workspace_and_paths_add_whole_files_in_and_outside_git() {
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "*.log\n").write("src/a.py", "1\n2\n").write("src/x.log", "x\n").write("b.py", "x\n");
    for in_git in [false, true] {
        if in_git {
            sandbox.git(&["init", "-q"]);
            sandbox.commit("Start", &[]);
        }
        let all = ["added .gitignore +1 -0", "added b.py +1 -0", "added src/a.py +2 -0"];
        assert_eq!(files(&load(&sandbox, "target=workspace")), all);
        assert_eq!(files(&load(&sandbox, "target=\"{{ ['src/', './b.py'] }}\"")), all[1..]);
        assert_eq!(files(&load(&sandbox, "target=\"src/x.log\"")), ["added src/x.log +1 -0"]);
    }
}

#[test]
fn from_a_subfolder_targets_start_there_and_paths_start_at_the_root() {
    let sandbox = feature();
    let from_lib = |inputs: &str| {
        let workflow = workflow(&format!("action change change.load {inputs}\n{RESULT}"));
        files(&sandbox.run_json(&workflow, &["-C", "lib"]).exits(0).json()["result"])
    };
    assert_eq!(from_lib(""), FEATURE);
    assert_eq!(from_lib("target=b.py"), ["added lib/b.py +1 -0"]);
    assert_eq!(from_lib("target=\"../a.py\""), ["added a.py +2 -0"]);
}

#[test]
fn a_word_that_is_a_branch_and_a_path_needs_as() {
    let sandbox = feature();
    sandbox.git(&["branch", "lib"]);
    try_load(&sandbox, "target=lib").exits(2).prints_error("both a revision and a path");
    assert_eq!(files(&load(&sandbox, "target=lib as=diff")), FEATURE);
    assert_eq!(files(&load(&sandbox, "target=lib as=paths")), ["added lib/b.py +1 -0"]);
}

#[test]
fn a_wrong_target_is_wrong_usage() {
    try_load(&Sandbox::new(), "target=staged").exits(2).prints_error("not a git repository");
    let sandbox = feature();
    try_load(&sandbox, "target=stagd").exits(2).prints_error("did you mean `staged`?");
    try_load(&sandbox, "dir=nowhere").exits(2).prints_error("is not a folder");
    try_load(&sandbox, "target=\"../home\"").exits(2).prints_error("outside");
    try_load(&sandbox, "target=\".git/config\"").exits(2).prints_error("outside");
}

#[test]
fn a_target_is_never_an_option() {
    let sandbox = feature();
    for inputs in ["target=\"--output=out\"", "target=\"--all\"", "target=\"HEAD..--output=out\"", "base=\"--all\""] {
        try_load(&sandbox, inputs).exits(2);
    }
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
    assert_eq!(files(&load(sandbox.write("--all", "x\n"), "target=\"--all\"")), ["added --all +1 -0"]);
}

#[test]
fn a_reload_has_the_same_base_and_identity_and_the_working_tree() {
    let sandbox = feature();
    sandbox.write("a.py", "one\n2\nfixed\n").write("new.py", "x\n").write("x.lock", "x\n");
    let reload = |inputs: &str| {
        run(
            &sandbox,
            &format!("action first change.load {inputs}\naction change change.reload change=$first\n{RESULT}"),
        )
    };
    let again = reload("exclude=\"*.lock\"").exits(0).json()["result"].take();
    assert_eq!(files(&again), ["modified a.py +2 -1", "added new.py +1 -0"]);
    let first = load(&sandbox, "");
    assert!(["kind", "title", "base", "head"].iter().all(|field| again[field] == first[field]));
    assert_eq!(files(&reload("target=a.py").exits(0).json()["result"]), ["added a.py +3 -0"]);

    sandbox.git(&["checkout", "-qf", "main"]);
    reload("target=feature").exits(4).prints_error("check it out");
}
