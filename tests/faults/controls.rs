//! Checks the fault test itself: each scenario does what it is there for, and each oracle can fail.

use std::time::Duration;

use serde_json::json;

use super::chaos::{Endpoint, Plan};
use super::fault::Fault;
use super::in_parallel;
use super::model::{Behavior, RIGGED_TEST};
use super::oracles::{self, Outcome};
use super::process::Binary;
use super::project::{BUGS, EDIT_PREFIX};
use super::scenarios::{Location, SCENARIOS, Scenario, Setup};
use super::trial::Trial;

fn scenario(args: &str) -> &'static Scenario {
    SCENARIOS.iter().find(|scenario| scenario.args.starts_with(args)).unwrap()
}

/// Runs a scenario without faults, and checks that it does its work.
fn run_without_faults(scenario: &'static Scenario) -> Trial {
    let needs_findings = scenario.edits || scenario.setup == Setup::Discussion;
    let behavior = if needs_findings { Behavior::FindsBugs } else { Behavior::FindsNothing };
    let mut trial = Trial::new(scenario, Plan::without_faults(behavior), Binary::from_env());
    let outcome = trial.run();
    let observed = trial.observed();
    let tally = trial.tally();
    let context =
        format!("{}: {outcome:?}\n{tally}{}\n{:#}", scenario.args, observed.record.log.join("\n"), trial.report);

    assert!(outcome.is_ok() && trial.report["status"] == "done", "{context}");
    assert_eq!(!observed.posts().is_empty(), scenario.posts, "{context}");
    assert_eq!(trial.project.text("cart.py").contains(EDIT_PREFIX), scenario.edits, "{context}");
    for (name, count) in scenario.reaches {
        assert!(tally.get(name) >= *count, "expected {count} {name}\n{context}");
    }
    if !needs_findings {
        let phrases = scenario.clean_phrases();
        let text = observed.published_text();
        assert!(scenario.clean_verdicts().iter().any(|verdict| trial.report["verdict"] == *verdict), "{context}");
        assert!(phrases.is_empty() || phrases.iter().any(|phrase| text.contains(phrase)), "{context}");
    }
    if scenario.location == Location::CloneWithoutRequest {
        assert_eq!(trial.project.forge.as_ref().unwrap().state().state, "open", "{context}");
    }
    trial
}

#[track_caller]
fn assert_violates(outcome: Outcome, promise: &str) {
    assert!(outcome.as_ref().is_err_and(|violation| violation.starts_with(promise)), "{outcome:?}");
}

/// The scenarios that have counts to reach are run by the tests of their own oracles, below.
#[test]
fn without_faults_each_scenario_posts_edits_or_says_that_all_is_well() {
    in_parallel(0..SCENARIOS.len() as u64, |index| {
        let scenario = &SCENARIOS[index as usize];
        if scenario.reaches.is_empty() && scenario.is_selected() {
            run_without_faults(scenario);
        }
    });
}

#[test]
fn a_hang_a_panic_and_a_crash_are_noticed() {
    for (script, promise) in [("exec sleep 60", "hang"), ("echo panicked >&2", "panic"), ("kill -ABRT $$", "panic")] {
        let mut trial = Trial::new(&SCENARIOS[0], Plan::without_faults(Behavior::FindsNothing), Binary::from_env());
        // In place of `moot run`, `sh run` reads this file.
        trial.project.sandbox.write("run", script);
        trial.binary.path = "sh".into();
        if promise == "hang" {
            trial.binary.timeout = Duration::from_millis(100);
        }
        assert_violates(trial.run(), promise);
    }
}

#[test]
fn a_hidden_failure_a_clean_verdict_and_a_second_post_are_noticed() {
    let mut trial = run_without_faults(scenario("review URL"));
    let check = |trial: &Trial, code| oracles::no_clean_verdict_over_a_failure(&trial.observed(), Some(code));
    trial.chaos().record.unrecovered.insert(Endpoint::Step("reviewer".into()), Fault::Cut);
    assert_violates(check(&trial, 0), "hidden failure: no gap");
    trial.report["gaps"] = json!([{"step": "reviewer"}]);
    assert_violates(check(&trial, 0), "hidden failure: exit 0");
    assert_violates(check(&trial, 4), "clean verdict: Some(\"pass\")");
    trial.report["verdict"] = json!("incomplete");
    trial.report["output"] = json!("");
    assert_violates(check(&trial, 4), "clean verdict: Some(\"no open findings.\")");

    let summary = trial.observed().posts().remove(0);
    trial.project.forge.as_ref().unwrap().state().notes.push(summary);
    assert_violates(oracles::no_second_post(&trial.observed()), "second post");
}

#[test]
fn a_lost_edit_and_a_torn_patch_are_noticed() {
    let trial = run_without_faults(scenario("diffwarden loop local"));
    let sandbox = &trial.project.sandbox;
    let patched = trial.project.text("stock.py");
    sandbox.write("stock.py", patched.replace(EDIT_PREFIX, "#"));
    assert_violates(oracles::edits_are_intact(&trial.observed()), "torn patch");
    sandbox.write("stock.py", patched).git(&["reset", "-q"]);
    assert_violates(oracles::edits_are_intact(&trial.observed()), "lost edit: the user's files");
    sandbox.git(&["checkout", "plans.txt"]);
    assert_violates(oracles::edits_are_intact(&trial.observed()), "lost edit: plans.txt");
}

#[test]
fn a_task_that_is_open_again_is_noticed() {
    let trial = run_without_faults(scenario("review --model host --effort"));
    let report = json!({"tasks": [{"step": trial.answered.first().unwrap()}]});
    assert_violates(oracles::no_lost_answer(&report, &trial.answered), "lost answer");
}

#[test]
fn a_fix_that_breaks_a_check_is_noticed() {
    let trial = run_without_faults(scenario("review --model host --fix"));
    trial.chaos().plan.checks_reject_edits = true;
    assert_violates(oracles::no_unverified_fix(&trial.observed()), "unverified fix");
}

#[test]
fn a_false_proof_and_a_fix_that_fails_its_proof_are_noticed() {
    let mut trial = run_without_faults(scenario("review --prove"));
    trial.report["findings"][0]["proof"]["files"][0]["content"] = json!(RIGGED_TEST);
    assert_violates(oracles::no_false_proof(&trial.report), "false proof");

    let bug = BUGS[0];
    trial.project.sandbox.write(bug.path, trial.project.text(bug.path).replace(&format!("# {}", bug.line), bug.line));
    assert_violates(oracles::no_unverified_fix(&trial.observed()), "unverified fix");
}

#[test]
fn a_second_answer_and_an_unanswered_comment_are_noticed() {
    let trial = run_without_faults(scenario("review URL --post --deny"));
    let forge = trial.project.forge.as_ref().unwrap();
    let posts = trial.observed().posts();
    let answer = posts.last().unwrap();
    forge.state().notes.push(answer.clone());
    assert_violates(oracles::no_second_post(&trial.observed()), "second post: a reply");

    forge.state().notes.retain(|note| note.id != answer.id);
    assert_violates(oracles::no_unanswered_comment(&trial.observed()), "unanswered: a command");
    forge.state().notes.retain(|note| note.id == note.thread);
    assert_violates(oracles::no_unanswered_comment(&trial.observed()), "unanswered: the reply");
    forge.state().notes.retain(|note| note.id != posts[0].id);
    assert_violates(oracles::no_unanswered_comment(&trial.observed()), "unanswered: the push");
}
