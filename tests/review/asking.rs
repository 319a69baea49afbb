//! `moot ask`.

use super::*;
use crate::support::{Forge, github};

fn answering() -> Model {
    Model::start(|asked| match asked.step.ends_with("answerer") {
        true => answer(json!({
            "text": "The caller's text is run.",
            "quotes": [{ "path": "cart.py", "quote": "eval(items)" }, { "path": "cart.py", "quote": "sanitize(items)" }],
        })),
        false => reply(&[injection()], asked),
    })
}

fn last_question(model: &Model) -> String {
    model.asked().iter().rfind(|asked| asked.step.ends_with("answerer")).unwrap().text()
}

#[test]
fn an_answer_shows_only_the_quotes_that_are_real() {
    let model = answering();
    let ran = shop().model(&model).moot(&["ask", "Is", "this safe?"]).exits(0);
    let ran = ran.prints("The caller's text is run.").prints("`cart.py:2`\n```\nitems = eval(items)\n```");
    assert!(!ran.stdout.contains("sanitize"), "{ran}");
    assert!(last_question(&model).contains("Is this safe?"));
}

#[test]
fn a_question_can_be_about_a_finding_of_a_branch_or_of_uncommitted_work() {
    let model = answering();
    let uncommitted = Sandbox::branch(&[("cart.py", BASE)], &[]);
    uncommitted.write("cart.py", FAULTY);
    for (sandbox, target) in [(shop().model(&model), "branch"), (uncommitted.model(&model), "local")] {
        let (report, _) = review(&sandbox, &model, &["review", target]);
        let id = report["findings"][0]["id"].as_str().unwrap();
        sandbox.moot(&["ask", "--target", target, "--finding", id, "Why?"]).exits(0);
        assert!(last_question(&model).contains("Runs its input."));
        sandbox.moot(&["ask", "--target", target, "--finding", "ffff", "Why?"]).exits(2).prints_error("No finding");
    }
}

#[test]
fn a_finding_that_another_account_posted_is_found_by_its_thread() {
    let mock = github(shop());
    let model = answering();
    let (report, _) = review(&mock.log_in(Sandbox::new()).model(&model), &model, &[&mock.url(), "--post"]);
    mock.state().notes.iter_mut().for_each(|note| note.author = "ci".into());
    let words = ["ask", "--target", &mock.url(), "--finding", report["findings"][0]["id"].as_str().unwrap(), "Why?"];
    mock.log_in(Sandbox::new()).model(&model).moot(&words).exits(0);
    assert!(last_question(&model).contains("Runs its input."));
}

#[test]
fn only_a_built_in_workflow_is_a_command() {
    let sandbox = shop();
    sandbox.moot(&["--help"]).exits(0).prints("ask, diffwarden");
    sandbox.moot(&["ask", "--help"]).exits(0).prints("--finding");
    sandbox.moot(&["lnit"]).exits(2).prints_error("lint");
}
