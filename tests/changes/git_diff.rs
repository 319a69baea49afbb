//! `as=git-diff`, compared with git itself.

use super::*;

/// `develop` has moved on since `feature` left it, and there are staged, unstaged and untracked edits.
fn busy() -> Sandbox {
    let sandbox = Sandbox::branch(&[("a.py", "a\n"), ("lib/b.py", "b\n"), ("lib/c.md", "c\n")], &[("d.py", "d\n")]);
    sandbox.git(&["checkout", "-q", "-b", "develop"]);
    sandbox.commit("Theirs", &[("theirs.py", "t\n")]).git(&["checkout", "-q", "feature"]);
    sandbox.commit("Mine", &[("a.py", "a\nmine\n"), ("lib/c.md", "c\nmine\n")]);
    sandbox.write("lib/b.py", "b\nstaged\n").git(&["add", "-A"]);
    sandbox.write("lib/b.py", "b\nstaged\nunstaged\ntoo\n").write("untracked.py", "u\n");
    sandbox
}

fn inputs(words: &str) -> String {
    format!("as=git-diff target=\"{{{{ '{words}' | split | list }}}}\"")
}

#[test]
fn words_mean_what_they_do_to_git() {
    let sandbox = busy();
    for words in [
        "develop",
        "--staged",
        "--cached develop",
        "HEAD~1 -- lib",
        "main HEAD *.md",
        "main -- **/*.py",
        "main -- *[[:alpha:]].p?",
        "develop...HEAD",
        "main :!lib",
        "main -- :(glob)**/*.py",
        "main -- :(glob)*.py",
        "main -- :(icase,top)LIB",
        "main -- :(literal)*.py",
        "main -- lib :(exclude,glob)**/*.md",
        "main -- :/!lib",
        "HEAD^!",
        "--merge-base develop",
        "--merge-base --cached develop",
        "--merge-base develop HEAD",
        "lib/b.py",
        "--cached a.py",
    ] {
        let line =
            |file: &Value| format!("{}\t{}\t{}", file["additions"], file["deletions"], file["path"].as_str().unwrap());
        let ours: Vec<_> = load(&sandbox, &inputs(words))["files"].as_array().unwrap().iter().map(line).collect();
        let arguments: Vec<_> = ["diff", "--numstat"].into_iter().chain(words.split(' ')).collect();
        assert_eq!(ours.join("\n"), sandbox.git(&arguments), "{words}");
    }
}

#[test]
fn a_final_slash_matches_only_a_folder_or_a_submodule() {
    let sandbox = busy();
    let head = sandbox.git(&["rev-parse", "HEAD"]);
    sandbox.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{head},module")]);
    for spec in ["lib/", "lib/.", "./", "module/", ":/a.py/", ":!a.py/", ":!a.py/.", ":!module/", "*.py/", "*/"] {
        let files = load(&sandbox, &inputs(&format!("--cached main -- {spec}")))["files"].clone();
        let ours: Vec<_> = files.as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap()).collect();
        assert_eq!(ours.join("\n"), sandbox.git(&["diff", "--name-only", "--cached", "main", "--", spec]), "{spec}");
    }
    try_load(&sandbox, &inputs("main a.py/")).exits(2).prints_error("`a.py/` is no revision and no path");
}

#[test]
fn a_rename_across_a_pathspec_is_an_addition_or_a_deletion() {
    let sandbox = Sandbox::branch(&[("vendor/a.py", "a\n")], &[("src/b.py", "b\n")]);
    sandbox.git(&["mv", "vendor/a.py", "src/a.py"]);
    let line = |file: &Value| format!("{} {}", file["status"].as_str().unwrap(), file["path"].as_str().unwrap());
    for (words, expected) in [
        ("--cached", "renamed src/a.py"),
        ("--cached :!vendor", "added src/a.py"),
        ("--cached src", "added src/a.py"),
        ("--cached :!src", "deleted vendor/a.py"),
        ("--cached src/[yz].py", ""),
    ] {
        let files: Vec<_> = load(&sandbox, &inputs(words))["files"].as_array().unwrap().iter().map(line).collect();
        assert_eq!(files.join("\n"), expected, "{words}");
    }
}

#[test]
fn other_targets_keep_their_meaning_and_a_slip_is_refused() {
    let sandbox = busy();
    sandbox.write("../fix", sandbox.git(&["diff", "main", "HEAD"]) + "\n");
    for (word, kind) in [("local", "local"), ("branch", "branch"), ("../fix", "patch")] {
        assert_eq!(load(&sandbox, &inputs(word))["kind"], kind);
    }
    try_load(&sandbox, &inputs("devleop")).exits(2).prints_error("`devleop` is no revision and no path");
    try_load(&sandbox, &inputs("main :(attr:text)lib")).exits(2).prints_error("the magic `attr:text`");
    try_load(&sandbox, &inputs("main:a.py HEAD:a.py")).exits(2).prints_error("no revision and no path");
    try_load(&sandbox, &inputs("--merge-base lib")).exits(2).prints_error("one commit or two");
    try_load(&sandbox, &inputs("--cached main HEAD")).exits(2).prints_error("one commit");
}
