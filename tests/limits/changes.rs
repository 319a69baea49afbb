use std::io::Write;
use std::process::Stdio;

use super::*;

fn load(sandbox: &Sandbox, target: &str) -> RunResult {
    capped(sandbox, &steps(target))
}

fn steps(target: &str) -> String {
    format!(
        r#"action c change.load target="{target}"; each f in=$c.files {{ print "{{{{ item.path }}}} +{{{{ item.additions }}}}" }}"#
    )
}

fn blob(sandbox: &Sandbox, file: &str) -> String {
    sandbox.git(&["-c", "core.bigFileThreshold=1m", "-c", "pack.compression=1", "hash-object", "-w", file])
}

fn tree(sandbox: &Sandbox, entries: impl IntoIterator<Item = String>) -> String {
    sandbox.write("../entries", entries.into_iter().map(|entry| entry + "\n").collect::<String>());
    let entries = File::open(sandbox.dir().join("../entries")).unwrap();
    RunResult::from(sandbox.program("git").arg("mktree").stdin(entries).output().unwrap()).exits(0).stdout.trim().into()
}

/// A commit on `parent` that has one text in every file of every folder, and so is small on disk.
fn repeating(sandbox: &Sandbox, parent: &str, text: &str, folders: usize, files: usize) -> String {
    let blob = blob(sandbox.write("../text", text), "../text");
    let folder = tree(sandbox, (0..files).map(|n| format!("100644 blob {blob}\tf{n}")));
    let root = tree(sandbox, (0..folders).map(|n| format!("040000 tree {folder}\td{n}")));
    sandbox.git(&["commit-tree", &root, "-p", parent, "-m", "Repeat"])
}

fn mebibytes(count: usize, letter: &str) -> String {
    (letter.repeat(4095) + "\n").repeat(count << 8)
}

#[test]
fn a_change_may_have_a_hundred_thousand_files() {
    let sandbox = Sandbox::branch(&[], &[]);
    let commit = repeating(&sandbox, "HEAD", "x\n", 101, 1_000);
    load(&sandbox, &commit)
        .exits(4)
        .prints_error("limit of 100000 files")
        .prints_error("set MOOT_LIMIT_CHANGE_FILES above");
}

#[test]
fn every_kind_of_target_counts_its_files() {
    let files = [("a", "1\n"), ("b", "2\n"), ("c", "3\n")];
    let repository = Sandbox::branch(&[], &files);
    let folder = Sandbox::new();
    repository.write("../all.patch", repository.git(&["diff", "main"]) + "\n").git(&["reset", "--soft", "main"]);
    files.iter().for_each(|(name, text)| _ = folder.write(name, text));
    for (mut sandbox, targets) in [(repository, &["staged", "local", "../all.patch"][..]), (folder, &["workspace"])] {
        for target in targets {
            sandbox = sandbox.env("MOOT_LIMIT_CHANGE_FILES", "2");
            load(&sandbox, target).exits(4).prints_error("limit of 2 files");
            sandbox = sandbox.env("MOOT_LIMIT_CHANGE_FILES", "3");
            load(&sandbox, target).exits(0).prints("c +1");
        }
    }
}

#[test]
fn a_commit_or_an_index_may_have_a_gibibyte() {
    let sandbox = Sandbox::branch(&[], &[]);
    let commit = repeating(&sandbox, "HEAD", &mebibytes(20, "a"), 1, 52);
    sandbox.git(&["read-tree", &commit]);
    for target in [&commit, "staged"] {
        load(&sandbox, target)
            .exits(4)
            .prints_error("limit of 1 GiB")
            .prints_error("set MOOT_LIMIT_CHANGE_MIB above 1024");
    }
}

#[test]
fn it_is_the_diff_that_counts_and_not_the_files() {
    let sandbox = Sandbox::branch(&[], &[]).env("MOOT_LIMIT_CHANGE_MIB", "1");
    let text = mebibytes(17, "a");
    let first = repeating(&sandbox, "HEAD", &text, 1, 2);
    let grown = repeating(&sandbox, &first, &(text + "more\n"), 1, 2);
    assert_eq!(load(&sandbox, &grown).exits(0).stdout, "d0/f0 +1\nd0/f1 +1\n");
    load(&sandbox, &repeating(&sandbox, &first, &mebibytes(17, "b"), 1, 2)).exits(4).prints_error("limit of 1 MiB");
}

#[test]
fn files_on_disk_are_measured_before_they_are_read() {
    for (sandbox, target) in [(Sandbox::branch(&[], &[]), "local"), (Sandbox::new(), "workspace")] {
        (0..9).for_each(|n| sparse(&sandbox, &format!("f{n}"), 120));
        load(&sandbox, target).exits(4).prints_error("limit of 1 GiB");
    }
    let sandbox = Sandbox::new();
    sparse(&sandbox, "huge.patch", 1025);
    load(&sandbox, "huge.patch").exits(4).prints_error("limit of 1 GiB");
}

#[test]
fn a_pipe_without_end_is_not_held_in_memory() {
    let sandbox = Sandbox::new().env("MOOT_LIMIT_CHANGE_MIB", "300");
    let mut command = under_cap(&sandbox, &["run", &sandbox.workflow(&format!("workflow w {{ {} }}", steps("-")))]);
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut pipe = child.stdin.take().unwrap();
    let piece = mebibytes(1, "+");
    while pipe.write_all(piece.as_bytes()).is_ok() {}
    RunResult::from(child.wait_with_output().unwrap()).exits(4).prints_error("limit of 300 MiB");
}

#[test]
fn a_file_over_the_limit_is_a_gap_and_the_others_are_read() {
    let repository = Sandbox::branch(&[], &[]);
    let folder = Sandbox::new();
    for sandbox in [&repository, &folder] {
        sparse(sandbox.write("a", "1\n").write("z", "1\n2\n"), "huge", 260);
    }
    let root = tree(&repository, ["a", "huge", "z"].map(|it| format!("100644 blob {}\t{it}", blob(&repository, it))));
    let commit = repository.git(&["commit-tree", &root, "-p", "HEAD", "-m", "Add"]);
    for (sandbox, target) in [(&repository, &*commit), (&repository, "local"), (&folder, "workspace")] {
        let ran = load(sandbox, target).exits(0).prints("a +1\nhuge +0\nz +2\n");
        assert!(ran.to_string().contains("limit of 128 MiB a file; set MOOT_LIMIT_FILE_MIB above 128"), "{ran}");
    }
}
