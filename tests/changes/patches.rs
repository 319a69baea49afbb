//! Patch files and standard input.

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::proptest;
use proptest::sample::select;
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::*;

const PATCH: &str = "--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n";

#[test]
fn a_patch_needs_no_repository() {
    let sandbox = Sandbox::new();
    let change = load(sandbox.write("fix.diff", PATCH), "target=fix.diff");
    assert_eq!(files(&change), FEATURE);
    assert_eq!((&change["kind"], &change["searchable"]), (&json!("patch"), &json!(false)));
    assert_eq!(files(&load(sandbox.write("fix.txt", PATCH), "target=fix.txt as=diff")), FEATURE);
}

#[test]
fn standard_input_can_be_loaded_twice() {
    let sandbox = Sandbox::new();
    let steps =
        "action a change.load target=\"-\"\naction b change.load target=\"-\"\nprint \"{{ a.lines }} {{ b.lines }}\"";
    sandbox.moot_with_stdin(&["run", &sandbox.workflow(&workflow(steps))], PATCH).exits(0).prints("2 2");
}

#[test]
fn a_mailed_patch_keeps_its_subject_author_and_message() {
    let sandbox = feature();
    sandbox.git(&["commit", "-q", "--amend", "--author=Zoë <z@example.test>", "-m", "Count à la carte", "-m", "- why"]);
    let name = sandbox.git(&["format-patch", "-1", "-o", "../mail"]);
    let change = load(&sandbox, &format!("target=\"{name}\""));
    assert_eq!(files(&change), FEATURE);
    assert_eq!([&change["title"], &change["author"], &change["description"]], ["Count à la carte", "Zoë", "- why"]);
}

#[test]
fn a_patch_gets_the_tree_of_a_checkout_that_it_fits_applied_or_not() {
    let sandbox = feature();
    sandbox.write("../fix.patch", PATCH);
    let steps = "action c change.load target=\"../fix.patch\"
                 action old files.read change=$c path=a.py side=old
                 action new files.read change=$c path=a.py
                 action other files.read change=$c path=\"lib/b.py\"
                 let it \"[old, new, other]\"";
    for branch in ["feature", "main"] {
        sandbox.git(&["checkout", "-q", branch]);
        assert_eq!(value(&sandbox, steps), json!(["one\ntwo\n", "one\n2\n", "kept\n"]));
    }
    assert_eq!(value(sandbox.write("a.py", "something else\n"), steps), json!([null, null, null]));
}

#[test]
fn a_patch_that_cannot_be_read_is_never_an_empty_change() {
    let sandbox = Sandbox::new();
    for (text, words) in [("<h1>Sign in</h1>\n", "not a unified diff"), (PATCH.trim_end_matches("+2\n"), "line 5")] {
        try_load(sandbox.write("fix.patch", text), "target=fix.patch").exits(2).prints_error(words);
    }
}

/// Numbered lines, and some that repeat, look like a diff's own lines, or are too long for a heading.
fn text() -> impl Strategy<Value = String> {
    let long = format!("def {}\n", "long_name ".repeat(9));
    let odd = ["\n", "-- x\n", "++ y\n", "@@ z\r\n", "\\ é\n", "  }\n", &long].map(String::from).to_vec();
    (vec(weighted(0.1, select(odd)), 0..40), select(&["", "end"][..])).prop_map(|(lines, end)| {
        let line = |(number, odd): (usize, Option<String>)| odd.unwrap_or(format!("line {number}\n"));
        lines.into_iter().enumerate().map(line).collect::<String>() + end
    })
}

proptest! {
    // A case runs git and moot several times, so one case has many files.
    #![proptest_config(Config {
        cases: 1,
        max_shrink_iters: 50,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn gits_own_diff_of_a_branch_reads_as_the_branch_does(versions in [vec(text(), 60), vec(text(), 60)]) {
        let sandbox = Sandbox::branch(&[], &[]);
        for texts in versions {
            (0..).zip(texts).for_each(|(number, text)| _ = sandbox.write(format!("á {number}.txt"), text));
            sandbox.commit("Edit", &[]);
        }
        sandbox.git(&["diff", "HEAD~", "--output=../all.patch"]);
        let patch = load(&sandbox, "target=\"../all.patch\"");
        assert_eq!(patch["files"], load(&sandbox, "target=HEAD")["files"]);
        assert_eq!(patch["searchable"], true);
    }
}
