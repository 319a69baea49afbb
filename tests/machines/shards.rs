//! `--shard` and `moot merge`.

use serde_json::json;

use super::{outcome, project, reviewing};
use crate::support::{Model, Response, RunResult, Sandbox};

/// A reader for each file, a vote on what that reader found, a vote on all of it, and an edit.
const PIPELINE: &str = r#"
shape seen { findings "[finding]" }
workflow pipeline {
    flag focus string default=bugs
    action change change.load
    stop "Nothing to review." when="args.focus == 'nothing'"
    action parts change.split change=$change by=file
    each reads in=$parts as=part {
        agent reader change=$part returns=seen on-fail=continue { prompt "Look for {{ args.focus }}." }
        vote check on="{{ [reader] | pluck('findings') }}" as=finding {
            options STANDS REFUTED
            voter doubter { prompt "Is it so?" }
            drop when="doubter == 'REFUTED'"
        }
    }
    agent lead change=$change returns=seen tools=read { evidence "{{ reads | pluck('kept') }}"; prompt "Sum up." }
    gate verdict { case block when=lead.findings; case pass }
    print "Kept: {{ reads | pluck('kept.path') | join(' ') }}"
    action saved files.write path="review.txt" text=$verdict
    result findings=$lead.findings verdict=$verdict
}"#;

fn shard(sandbox: &Sandbox, which: &str, args: &[&str]) -> RunResult {
    sandbox.run(PIPELINE, &[&["--shard", which], args].concat())
}

fn merge(sandbox: &Sandbox, bundles: &[&str], args: &[&str]) -> RunResult {
    let files = (0..bundles.len()).map(|at| sandbox.home().join(format!("{at}.json")).to_str().unwrap().to_owned());
    let files: Vec<String> = files.zip(bundles).map(|(file, text)| (sandbox.write(&file, text), file).1).collect();
    sandbox.moot(&[&["merge"], &files.iter().map(String::as_str).collect::<Vec<_>>()[..], args].concat())
}

#[test]
fn shards_and_their_merge_ask_and_report_what_one_machine_would() {
    let alone = Model::start(reviewing);
    let expected = outcome(project().model(&alone).run_json(PIPELINE, &[]).exits(0).json());
    assert_eq!(expected["output"], "Kept: f1.py f2.py f3.py f4.py f5.py\n");

    for (count, calls) in [(1, vec![13]), (3, vec![4, 4, 4]), (7, vec![2, 2, 2, 2, 2, 2, 0])] {
        let model = Model::start(reviewing);
        let mut asked = Vec::new();
        let mut job = |index| {
            let sandbox = project().model(&model);
            let before = model.asked().len();
            let bundle = shard(&sandbox, &format!("{index}/{count}"), &[]).exits(0).stdout;
            assert!(!sandbox.dir().join("review.txt").exists());
            asked.push(model.asked().len() - before);
            bundle
        };
        let bundles: Vec<String> = (1..=count).map(&mut job).collect();
        assert_eq!(asked, calls);

        let last = project().model(&model);
        let bundles = Vec::from_iter(bundles.iter().rev().map(String::as_str));
        assert_eq!(
            outcome(merge(&last, &bundles, &["--format", "json", "--fail-on", "block"]).exits(1).json()),
            expected
        );
        assert_eq!((model.steps(), last.read("review.txt").trim()), (alone.steps(), "block"));
    }
}

#[test]
fn a_built_in_review_divides_as_it_is() {
    let large =
        |n| (0..250).fold(format!("value_{n} = compute(item, {n})\n"), |all, it| all + &format!("a{it} = {n}\n"));
    let job = |model: &Model| {
        let sandbox = project().model(model);
        sandbox.commit("Grow", &[("f0.py", &large(0)), ("f1.py", &large(1))]);
        sandbox
    };
    let alone = Model::start(reviewing);
    let model = Model::start(reviewing);
    let expected = outcome(job(&alone).moot(&["run", "--effort", "high", "--format", "json"]).exits(0).json());
    let one = job(&model).moot(&["run", "--effort", "high", "--shard", "1/2"]).exits(0).stdout;
    let share = model.asked().len();
    let two = job(&model).moot(&["run", "--effort", "high", "--shard", "2/2"]).exits(0).stdout;
    assert!(share > 0 && model.asked().len() == 2 * share);
    assert_eq!(outcome(merge(&job(&model), &[&one, &two], &["--format", "json"]).exits(0).json()), expected);
    assert_eq!(model.steps(), alone.steps());
}

#[test]
fn a_shards_gap_stays_a_gap_and_its_failure_is_tried_again() {
    let model = Model::start(reviewing);
    let first = shard(&project().model(&model), "1/2", &[]).exits(0).stdout;

    let refusing = Model::start(|_| Response::json(400, json!({"error": {"message": "Never."}})));
    let second = shard(&project().model(&refusing), "2/2", &[]).exits(0).stdout;
    let report = merge(&project().model(&model), &[&first, &second], &["--format", "json"]).exits(0).json();
    assert_eq!((report["status"].as_str(), report["gaps"].as_array().unwrap().len()), (Some("partial"), 3));

    let second = shard(&project().model(&model), "2/2", &["--max-calls", "1"]).exits(4).stdout;
    merge(&project().model(&model), &[&first, &second], &[]).exits(0).prints("Kept: f1.py f2.py f3.py f4.py f5.py");
}

#[test]
fn a_run_that_stops_before_any_agent_stops_in_the_merge() {
    let bundles = ["1/2", "2/2"].map(|which| shard(&project(), which, &["--focus", "nothing"]).exits(0).stdout);
    merge(&project(), &[&bundles[0], &bundles[1]], &[]).exits(0).prints("Nothing to review.");
}

#[test]
fn shards_that_make_no_whole_are_refused_by_name() {
    let model = Model::start(reviewing);
    let sandbox = project().model(&model);
    let moved = project().model(&model);
    moved.commit("More", &[("f0.py", "other = 1\n")]);
    let of = |sandbox, which, args| shard(sandbox, which, args).exits(0).stdout;
    let [first, of_four] = ["1/2", "2/4"].map(|which| of(&sandbox, which, &[]));
    let other_words = of(&sandbox, "2/2", &["--focus", "style"]);
    let other_change = of(&moved, "2/2", &[]);
    let asked = model.asked().len();
    for (bundles, why) in [
        (vec![&*first], "shard 2/2 is missing"),
        (vec![&of_four], "shards 1/4, 3/4, 4/4 are missing"),
        (vec![&first, &first], "are both shard 1/2"),
        (vec![&first, &of_four], "is shard 2/4, but"),
        (vec![&first, &other_words], "1.json` has another command line"),
        (vec![&first, &other_change], "1.json` has another change"),
        (vec![&first, &first[..first.len() / 2]], "1.json` is no bundle"),
        (vec![&first, ""], "check that its job ended"),
    ] {
        merge(&sandbox, &bundles, &[]).exits(2).prints_error(why);
    }
    assert_eq!(model.asked().len(), asked);
    ["0/2", "3/2", "2", "a/b"]
        .into_iter()
        .for_each(|it| _ = shard(&sandbox, it, &[]).exits(2).prints_error("such as 2/4"));
}
