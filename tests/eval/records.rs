//! Repeats, the cache, the budget, and going on.

use std::process::Stdio;
use std::sync::{Arc, Mutex, mpsc};

use super::*;

#[test]
fn repeats_are_new_samples_and_a_cached_review_shows_its_real_price() {
    let model = always_right();
    let sandbox = suite(&model, &["bad-1"]).configured(PRICED);
    let bought = evaluate(&sandbox, &["plain", "--repeats", "3"]);
    assert_eq!(model.asked().len(), 3);

    // Another folder has no records, so these are new runs, answered from the cache.
    let cached = evaluate(&sandbox, &["plain", "--repeats", "3", "--out", "elsewhere"]);
    assert_eq!(model.asked().len(), 3);
    assert_ne!(cached["reviews"][0]["run"], bought["reviews"][0]["run"]);
    for key in ["calls", "tokens", "cost"] {
        assert_eq!(cached["reviews"][2]["price"][key], bought["reviews"][2]["price"][key]);
    }
    evaluate(&sandbox, &["plain", "--no-cache"]);
    assert_eq!(model.asked().len(), 4);
}

#[test]
fn a_changed_case_or_workflow_is_reviewed_again_and_a_changed_label_is_not() {
    let model = always_right();
    let sandbox = suite(&model, &["bad-1"]);
    let reviewer = |prompt| {
        let agent = format!("agent look change=$change returns=review {{ prompt \"{prompt}\" }}");
        let steps = format!("action change change.load; {agent}; result findings=$look.findings");
        sandbox.workflow(&format!("shape review {{ findings \"[finding]\" }}\nworkflow own {{ {steps} }}"))
    };
    let found_and_asked =
        |prompt| json!([evaluate(&sandbox, &[&reviewer(prompt)])["scores"][0]["found"], model.asked().len()]);
    assert_eq!(found_and_asked("Look."), json!([1, 1]));
    sandbox.write("suite/suite.json", sandbox.read("suite/suite.json").replace(":5", ":10"));
    assert_eq!(found_and_asked("Look."), json!([0, 1]));
    assert_eq!(found_and_asked("Look hard."), json!([0, 2]));
    sandbox.write("suite/bad-1/after/more.py", "more = 1\n");
    assert_eq!(found_and_asked("Look hard."), json!([0, 3]));
}

#[test]
fn a_workflow_that_is_edited_during_an_evaluation_is_measured_as_it_started() {
    let reviewer = |prompt: &str| {
        let agent = format!("agent look change=$change returns=review {{ prompt \"{prompt}\" }}");
        let steps = format!("action change change.load; {agent}; result findings=$look.findings");
        format!("shape review {{ findings \"[finding]\" }}\nworkflow own {{ {steps} }}")
    };
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("own.kdl");
    std::fs::write(&file, reviewer("The first wording.")).unwrap();
    let edited = file.clone();
    let model = Model::start(move |asked| {
        std::fs::write(&edited, reviewer("The second wording.")).unwrap();
        pointing(asked, &[5])
    });
    evaluate(&suite(&model, &["bad-1", "bad-2"]), &[file.to_str().unwrap()]);
    assert_eq!(model.asked().iter().filter(|asked| asked.text().contains("The first wording.")).count(), 2);
}

#[test]
fn a_spent_budget_is_no_miss_and_the_same_command_goes_on() {
    let model = always_right();
    let sandbox = suite(&model, &["bad-1", "bad-2", "bad-3"]);
    let sandbox = sandbox.configured("model \"openai/mock\" input=0 output=10000 answer=10");
    let cut = sandbox.moot(&["eval", "suite", "plain", "--budget", "0.25", "--format", "json"]).exits(4);
    let cut = cut.prints_error("the same command goes on").json();
    assert_eq!((&cut["missing"], &cut["scores"][0]["failed"], model.asked().len()), (&json!(1), &json!(0), 2));

    let whole = evaluate(&sandbox, &["plain", "--budget", "0.25"]);
    assert_eq!((&whole["missing"], &whole["scores"][0]["found"], model.asked().len()), (&json!(0), &json!(3), 3));
}

#[test]
fn a_failure_stands_until_it_is_retried_unless_no_model_had_answered() {
    let script = Arc::new(Mutex::new(Some(Response::json(401, json!({"error": {"message": "Bad key."}})))));
    let next = script.clone();
    let model = Model::start(move |asked| next.lock().unwrap().clone().unwrap_or_else(|| pointing(asked, &[5])));
    let sandbox = suite(&model, &["bad-1"]);
    sandbox.moot(&["eval", "suite", "plain"]).exits(0).prints("Bad key.");
    *script.lock().unwrap() = Some(answer("Gibberish."));
    assert_eq!(evaluate(&sandbox, &["plain"])["reviews"][0]["price"]["tokens"], 330);
    *script.lock().unwrap() = None;
    assert_eq!(evaluate(&sandbox, &["plain"])["scores"][0]["failed"], 1);
    assert_eq!(evaluate(&sandbox, &["plain", "--retry-failed"])["scores"][0]["found"], 1);
}

#[test]
#[cfg(unix)]
fn an_interrupted_review_goes_on_from_the_cache_at_its_whole_price() {
    let ((reached, has_reached), (release, is_released)) = (mpsc::channel(), mpsc::channel::<()>());
    let is_released = Mutex::new(is_released);
    let model = Model::start(move |asked| {
        if asked.step == "second" {
            let _ = (reached.send(()), is_released.lock().unwrap().recv());
        }
        pointing(asked, &[5])
    });
    let sandbox = suite(&model, &["bad-1"]);
    let workflow = sandbox.workflow(
        r#"shape review { findings "[finding]" }
        workflow twice {
            action change change.load
            agent first change=$change returns=review { prompt "Look." }
            agent second change=$change returns=review { evidence $first; prompt "Look again." }
            result findings=$second.findings
        }"#,
    );
    let mut child = sandbox.command(&["eval", "suite", &workflow]).stderr(Stdio::null()).spawn().unwrap();
    has_reached.recv().unwrap();
    sandbox.program("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    drop(release);
    assert_eq!(evaluate(&sandbox, &[&workflow])["reviews"][0]["price"]["tokens"], 220);
    assert_eq!(model.steps(), ["first", "second", "second"]);
}

#[test]
fn wrong_configuration_ends_the_evaluation_and_scores_nothing() {
    let ran = suite(&always_right(), &["bad-1"]).moot(&["eval", "suite", "plain", "--budget", "1"]);
    assert_eq!(ran.exits(2).prints_error("the price of openai/mock is unknown").stdout, "");
}
