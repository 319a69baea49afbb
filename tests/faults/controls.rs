//! That the scenarios do what they are there for, and that each oracle can fail.

use std::time::Duration;

use serde_json::json;

use super::chaos::{Plan, Subject};
use super::fault::Fault;
use super::oracles::{self, Verdict};
use super::project::MARK;
use super::reviewer::Temper;
use super::scenarios::{Place, SCENARIOS};
use super::side_by_side;
use super::trial::{Binary, Trial};

fn calm(words: &str, temper: Temper) -> Trial {
    let scenario = SCENARIOS.iter().find(|scenario| scenario.words.starts_with(words)).unwrap();
    let mut trial = Trial::new(scenario, Plan::calm(temper), Binary::chosen());
    trial.run().unwrap();
    trial
}

#[track_caller]
fn objects(verdict: Verdict, promise: &str) {
    assert!(verdict.as_ref().is_err_and(|complaint| complaint.starts_with(promise)), "{verdict:?}");
}

#[test]
fn undisturbed_each_scenario_posts_edits_or_says_that_all_is_well() {
    side_by_side(0..SCENARIOS.len() as u64, |index| {
        let scenario = &SCENARIOS[index as usize];
        let temper = if scenario.edits { Temper::Stern } else { Temper::Content };
        let mut trial = Trial::new(scenario, Plan::calm(temper), Binary::chosen());
        let (verdict, (verdicts, words)) = (trial.run(), scenario.clean());
        let facts = [
            verdict.is_ok() && trial.report["status"] == "done",
            oracles::posts(&trial).is_empty() != scenario.posts,
            trial.project.text("cart.py").contains(MARK) == scenario.edits,
            scenario.edits || verdicts.iter().any(|verdict| trial.report["verdict"] == *verdict),
            scenario.edits || words.is_empty() || words.iter().any(|word| oracles::published(&trial).contains(word)),
            scenario.place != Place::Unopened || trial.project.forge.as_ref().unwrap().state().state == "open",
        ];
        assert_eq!(facts, [true; 6], "{}: {verdict:?}\n{:#}", scenario.words, trial.report);
    });
}

#[test]
fn a_hang_a_panic_and_a_crash_are_noticed() {
    for (script, promise) in [("exec sleep 60", "hang"), ("echo panicked >&2", "panic"), ("kill -ABRT $$", "panic")] {
        let mut trial = Trial::new(&SCENARIOS[0], Plan::calm(Temper::Content), Binary::chosen());
        // In place of `moot run`, `sh run` reads this file.
        trial.project.sandbox.write("run", script);
        trial.binary.path = "sh".into();
        if promise == "hang" {
            trial.binary.patience = Duration::from_millis(100);
        }
        objects(trial.run(), promise);
    }
}

#[test]
fn a_hidden_failure_a_clean_verdict_and_a_second_post_are_noticed() {
    let mut trial = calm("review URL", Temper::Content);
    let judge = |trial: &Trial, code| oracles::no_clean_verdict_over_a_failure(trial, Some(code));
    trial.chaos().record.unrecovered.insert(Subject::Step("reviewer".into()), Fault::Cut);
    objects(judge(&trial, 0), "hidden failure: no gap");
    trial.report["gaps"] = json!([{"step": "reviewer"}]);
    objects(judge(&trial, 0), "hidden failure: exit 0");
    objects(judge(&trial, 4), "clean verdict: Some(\"pass\")");
    (trial.report["verdict"], trial.report["output"]) = (json!("incomplete"), json!(""));
    objects(judge(&trial, 4), "clean verdict: Some(\"no open findings.\")");

    let summary = oracles::posts(&trial).remove(0);
    trial.project.forge.as_ref().unwrap().state().notes.push(summary);
    objects(oracles::no_second_post(&trial), "second post");
}

#[test]
fn a_lost_edit_and_a_torn_patch_are_noticed() {
    let trial = calm("diffwarden loop local", Temper::Stern);
    let sandbox = &trial.project.sandbox;
    let mended = trial.project.text("stock.py");
    sandbox.write("stock.py", mended.replace(MARK, "#"));
    objects(oracles::edits_are_whole(&trial), "torn patch");
    sandbox.write("stock.py", mended).git(&["reset", "-q"]);
    objects(oracles::edits_are_whole(&trial), "lost edit: the user's files");
    sandbox.git(&["checkout", "plans.txt"]);
    objects(oracles::edits_are_whole(&trial), "lost edit: plans.txt");
}
