//! Every kind of repository that git makes, and what reading one must not do.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::*;
use crate::support::skip;

/// Loads the branch and an uncommitted edit of `feature()`, or of a checkout like it.
#[track_caller]
fn assert_reads(sandbox: &Sandbox, dir: &str) {
    assert_eq!(files(&load(sandbox, &format!("dir=\"{dir}\" base=main"))), FEATURE);
    sandbox.write(Path::new(dir).join("a.py"), "one\n2\nthree\n");
    assert_eq!(files(&load(sandbox, &format!("dir=\"{dir}\" target=local"))), ["modified a.py +1 -0"]);
    let steps =
        format!("action c change.load dir=\"{dir}\" target=local\naction it files.read change=$c path=\"lib/b.py\"");
    assert_eq!(value(sandbox, &steps), "kept\n");
}

/// Each file under `dir`, with its bytes.
fn contents(dir: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let read =
        |path: PathBuf| if path.is_dir() { contents(&path) } else { [(path.clone(), fs::read(path).unwrap())].into() };
    paths.flat_map(read).collect()
}

#[test]
fn reftable_and_sha256_repositories_are_read() {
    for format in ["--ref-format=reftable", "--object-format=sha256"] {
        let sandbox = Sandbox::new();
        if !sandbox.program("git").args(["init", "-q", "-b", "main", format]).status().unwrap().success() {
            skip(&format!("this git has no {format}"));
            continue;
        }
        sandbox.commit("Start", &[("a.py", "one\ntwo\n"), ("lib/b.py", "kept\n")]).git(&["checkout", "-qb", "feature"]);
        assert_reads(sandbox.commit("Edit", &[("a.py", "one\n2\n")]), ".");
    }
}

#[test]
fn every_kind_of_index_is_read_and_left_as_it_is() {
    for setup in [
        &["update-index", "--split-index"][..],
        &["update-index", "--index-version=4"],
        &["sparse-checkout", "set", "--no-sparse-index", "other"],
        &["sparse-checkout", "set", "--sparse-index", "other"],
    ] {
        let sandbox = feature();
        sandbox.git(setup);
        let before = contents(&sandbox.dir().join(".git"));
        assert_reads(&sandbox, ".");
        assert_eq!(value(&sandbox, "action repo repo.info\nlet it repo.dirty"), serde_json::json!(["a.py"]));
        assert!(before == contents(&sandbox.dir().join(".git")), "{setup:?} was written to");
    }
}

#[test]
fn partial_clones_are_read_and_left_as_they_are() {
    for filter in ["--filter=blob:none", "--filter=tree:0"] {
        let sandbox = feature();
        sandbox.git(&["config", "uploadpack.allowFilter", "true"]);
        clone(&sandbox, &[filter]);
        let before = contents(&sandbox.dir().join("../copy/.git"));
        assert_reads(&sandbox, "../copy");
        assert!(before == contents(&sandbox.dir().join("../copy/.git")), "{filter} was written to");
    }
}

#[test]
fn a_partial_clone_without_its_remote_has_gaps() {
    let sandbox = feature();
    sandbox.git(&["config", "uploadpack.allowFilter", "true"]);
    let dir = clone(&sandbox, &["--filter=blob:none"]);
    fs::remove_dir_all(sandbox.dir().join(".git")).unwrap();
    let report = try_load(&sandbox, &format!("{dir} base=main")).json();
    // Before 2.45, git cannot be told not to fetch, and the load fails.
    assert!(report["status"] == "failed" || report["gaps"][0]["kind"] == "unread", "{report}");
}

#[test]
fn a_linked_worktree_is_read() {
    let sandbox = feature();
    sandbox.git(&["worktree", "add", "-q", "-b", "linked", "../linked"]);
    assert_reads(&sandbox, "../linked");
    // As `git worktree add --relative-paths` writes it.
    sandbox.write("../linked/.git", "gitdir: ../project/.git/worktrees/linked\n");
    assert_reads(&sandbox, "../linked");
}

#[test]
fn a_bare_repository_has_revisions_and_no_working_tree() {
    let sandbox = feature();
    let dir = clone(&sandbox, &["--bare"]);
    assert_eq!(files(&load(&sandbox, dir)), FEATURE);
    try_load(&sandbox, &format!("{dir} target=local")).exits(2).prints_error("no working tree");
}

#[test]
fn a_file_that_is_only_intended_is_not_staged() {
    let sandbox = feature();
    sandbox.write("new.py", "x\n").git(&["add", "-N", "new.py"]);
    assert!(files(&load(&sandbox, "target=staged")).is_empty());
    assert_eq!(files(&load(&sandbox, "target=local")), ["added new.py +1 -0"]);
}

#[test]
fn the_working_tree_is_read_as_git_would_store_it() {
    let sandbox = feature();
    sandbox.git(&["config", "filter.upper.clean", "tr a-z A-Z"]);
    sandbox.commit("Filter", &[(".gitattributes", "*.dat filter=upper\n*.py text eol=crlf\n"), ("a.dat", "abc\n")]);
    sandbox.write("a.dat", "abc\n").write("a.py", "one\r\n2\r\nthree\r\n");
    assert_eq!(files(&load(&sandbox, "target=local")), ["modified a.py +1 -0"]);
}

#[test]
fn a_repository_inside_the_working_tree_is_no_part_of_it() {
    let sandbox = feature();
    sandbox.write("inner/a.py", "x\n").git(&["init", "-q", "inner"]);
    assert!(files(&load(&sandbox, "target=local")).is_empty());
}

#[test]
fn in_a_commit_hook_staged_is_what_is_being_committed() {
    let sandbox = feature();
    fs::copy(sandbox.dir().join(".git/index"), sandbox.dir().join(".git/next-index")).unwrap();
    let sandbox = sandbox.env("GIT_INDEX_FILE", ".git/next-index");
    sandbox.write("new.py", "x\n").git(&["add", "new.py"]);
    assert_eq!(files(&load(&sandbox, "target=staged")), ["added new.py +1 -0"]);
}

#[test]
#[cfg(unix)]
fn hooks_drivers_and_diff_settings_neither_run_nor_matter() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = feature();
    sandbox.write("a.py", "one\n2\nthree\n");
    let loads =
        |sandbox: &Sandbox| ["branch", "local", "workspace"].map(|word| load(sandbox, &format!("target={word}")));
    let expected = loads(&sandbox);

    let hook = sandbox.dir().join(".git/hooks/post-index-change");
    let mark = sandbox.home().join("ran");
    sandbox
        .write(&hook, format!("#!/bin/sh\ntouch {}\n", mark.display()))
        .write(".git/info/attributes", "* diff=own\n");
    fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
    let hook = hook.to_str().unwrap();
    for name in ["core.fsmonitor", "diff.external", "diff.own.command", "diff.own.textconv", "core.pager"] {
        sandbox.git(&["config", name, hook]);
    }
    for (name, setting) in
        [("diff.context", "0"), ("diff.noprefix", "true"), ("color.ui", "always"), ("diff.orderFile", "x")]
    {
        sandbox.git(&["config", name, setting]);
    }
    let sandbox = sandbox.env("GIT_EXTERNAL_DIFF", hook);
    assert_eq!(loads(&sandbox), expected);
    run(&sandbox, "action repo repo.info").exits(0);
    assert!(!mark.exists());
}
