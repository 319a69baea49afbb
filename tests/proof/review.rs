//! `moot run --prove`.

use super::*;
use crate::agents::{calls, tool_results};
use crate::support::{Forge, github};

fn finding() -> Value {
    claim("cart.py", QUOTE, "Drops the first item.")
}

/// The prover gives these attempts in turn.
fn team(attempts: Vec<Value>, verdict: &'static str) -> Model {
    Model::start(move |asked| match role(asked) {
        "reviewer" => answer(json!({ "findings": [finding()] })),
        "prover" => answer(&attempts[usize::from(asked.step.contains("tries[2]"))]),
        "judge" => ruling(verdict),
        _ => answer(json!({ "choice": "STANDS", "reason": "It does." })),
    })
}

fn count(model: &Model, wanted: &str) -> usize {
    model.asked().iter().filter(|asked| role(asked) == wanted).count()
}

#[track_caller]
fn review(project: &Sandbox, args: &[&str]) -> Value {
    project.moot(&[&["run", "--format", "json", "--no-cache"], args].concat()).exits(0).json()
}

#[test]
fn a_proved_finding_shows_its_proof_skips_the_jury_and_is_remembered() {
    let token = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6");
    let prints = format!("print('gh' + '{}')\nprint('```')\n{HONEST}", &token[2..]);
    let model = team(vec![test(&prints)], "DEFECT");
    let project = shop().model(&model);
    let shown = project.moot(&["run", "--prove"]).exits(0).prints("Proved").prints("test_proof.py");
    let shown = shown.prints("assert total([1, 2]) == 6").prints(&format!("$ {RUN}")).prints("AssertionError: 4");
    assert!(shown.stdout.contains("[SECRET:") && !shown.stdout.contains(&token), "{shown}");
    let judged = model.asked().into_iter().find(|asked| role(asked) == "judge").unwrap().text();
    assert!(["Add the feature", "AssertionError: 4", "Drops the first item."].iter().all(|it| judged.contains(it)));

    project.commit("More", &[("tax.py", "rate = 19\n")]);
    let later = review(&project, &["--prove"]);
    assert_eq!(later["findings"][0]["proof"]["command"], RUN);
    assert_eq!([count(&model, "prover"), count(&model, "judge"), count(&model, "juror")], [1, 1, 0]);
}

#[test]
fn an_intended_change_is_not_proved_and_goes_to_the_jury() {
    for verdict in ["INTENDED", "UNSOUND"] {
        let model = team(vec![test(HONEST)], verdict);
        let project = shop().model(&model);
        let found = review(&project, &["--prove"])["findings"][0].take();
        assert!(found["proof"].is_null() && found["unproved"].as_str().unwrap().contains("So it is."), "{found}");
        assert!(count(&model, "juror") > 0);
        review(&project, &["--prove"]);
        assert_eq!(count(&model, "prover"), 1);
    }
}

#[test]
fn a_flawed_test_goes_back_once() {
    let model = team(vec![test("assert False"), test(HONEST)], "DEFECT");
    assert_eq!(review(&shop().model(&model), &["--prove"])["findings"][0]["proof"]["control"], "base");

    let model = team(vec![test("assert False"), test("assert True")], "DEFECT");
    let report = review(&shop().model(&model), &["--prove"]);
    assert_eq!(report["findings"][0]["unproved"], "on the change it passes");
    assert_eq!((&report["verdict"], count(&model, "prover"), count(&model, "judge")), (&json!("block"), 2, 0));
}

#[test]
fn a_finding_that_is_open_already_is_proved_later_under_its_id() {
    let model = team(vec![test(HONEST)], "DEFECT");
    let project = shop().model(&model);
    let first = review(&project, &[]);
    assert_eq!(count(&model, "prover"), 0);
    let project = project.configured("workflow review { prove #true }");
    let later = review(&project, &[])["findings"].take();
    assert_eq!((&later[0]["id"], &later[0]["proof"]["command"]), (&first["findings"][0]["id"], &json!(RUN)));
    assert_eq!(later.as_array().unwrap().len(), 1);
}

#[test]
fn a_reviewer_cannot_bring_its_own_proof() {
    let mut boasting = finding();
    boasting["proof"] = json!({ "files": [], "command": "true", "output": "Failed.", "control": "base" });
    let model = Model::start(move |asked| match role(asked) {
        "reviewer" => answer(json!({ "findings": [boasting] })),
        _ => answer(json!({ "choice": "STANDS", "reason": "It does." })),
    });
    let found = review(&shop().model(&model), &[])["findings"][0].take();
    assert!(found["message"].is_string() && found["proof"].is_null(), "{found}");
}

#[test]
fn a_repository_cannot_turn_it_on() {
    let project = Sandbox::branch(&[(".moot/config.kdl", "workflow review { prove #true }")], &[("a.txt", "")]);
    project.moot(&["run"]).exits(2).prints_error("a repository cannot set `prove`");
}

#[test]
fn without_a_sandbox_no_prover_is_asked_and_the_review_says_why() {
    let model = team(Vec::new(), "DEFECT");
    let ran = shop().model(&model).configured("sandbox seatbelt").moot(&["run", "--prove"]).exits(0);
    assert_eq!(format!("{ran}").matches("no sandbox can start").count(), 1, "{ran}");
    assert!(count(&model, "prover") == 0 && count(&model, "juror") > 0);
}

#[test]
fn on_a_request_the_flag_is_the_yes_and_the_comment_has_the_proof() {
    let forge = github(shop());
    let model = team(vec![test(HONEST)], "DEFECT");
    let clone = || {
        let clone = forge.log_in(Sandbox::new()).model(&model);
        let origin = forge.state().repository.dir();
        clone.git(&["clone", "-q", origin.to_str().unwrap(), "."]);
        clone.git(&["remote", "set-url", "origin", forge.url().split("/pull/").next().unwrap()]);
        clone
    };
    clone().moot(&["run", WORKFLOW, &forge.url()]).exits(3).prints_error("run_commands");
    clone().moot(&["run", &forge.url(), "--prove", "--deny", "run_commands"]).exits(0).prints("declined");
    assert_eq!(count(&model, "prover"), 0);

    for _ in 0..2 {
        let report = review(&clone(), &[&forge.url(), "--prove", "--post"]);
        assert_eq!((&report["findings"][0]["proof"]["command"], count(&model, "prover")), (&json!(RUN), 1));
    }
    let comment = forge.posted().into_iter().find(|note| note.place.is_some()).unwrap().body;
    assert!([HONEST, RUN, "AssertionError: 4"].iter().all(|part| comment.contains(part)), "{comment}");
}

#[test]
fn the_prover_can_run_its_test_first() {
    let model = Model::start(|asked| match (role(asked), tool_results(asked).first()) {
        ("reviewer", _) => answer(json!({ "findings": [finding()] })),
        (_, None) => {
            calls(&[("run", json!({ "command": format!("{PYTHON} -c 'import cart; print(cart.total([5]))'") }))])
        }
        (_, Some(result)) => answer(json!({ "files": [], "obstacle": result })),
    });
    let report = shop().model(&model).moot(&["run", WORKFLOW, "--format", "json"]).exits(0).json();
    assert_eq!(report["result"]["unproved"][0]["unproved"], "no test was written: Exit code 0.\n0\n");
}

#[test]
fn the_host_can_be_prover_and_judge() {
    let project = shop();
    project.moot(&["run", WORKFLOW, "--model", "host"]).exits(3);
    let ruling = json!({ "verdict": "DEFECT", "reason": "So it is." });
    let mut ran = Vec::new();
    for (task, said) in [("t1", json!({ "findings": [finding()] })), ("t2", test(HONEST)), ("t3", ruling)] {
        project.moot_with_stdin(&["task", "last", task, "--answer", "-"], said.to_string()).exits(0);
        ran.push(project.moot(&["resume", "last", "--format", "json"]));
    }
    assert_eq!(ran.pop().unwrap().exits(0).json()["result"]["proved"][0]["proof"]["command"], RUN);
}

#[test]
fn a_proof_can_be_run_again_on_other_code() {
    let workflow = format!(
        r#"workflow again {{
            action change change.load
            let files {{ - path="test_proof.py" content={HONEST:?} }}
            action again test.run $change $files command={RUN:?}
            result $again
        }}"#
    );
    let project = shop();
    let again = || project.run_json(&workflow, &[]).exits(0).json()["result"]["again"].take();
    assert_eq!((&again()["ok"], &again()["reason"]), (&json!(false), &json!("it fails an assertion")));
    project.commit("Mend it", &[("cart.py", &AFTER.replace("[1:]", ""))]);
    assert_eq!(again()["ok"], true);
}

#[test]
fn a_proof_does_not_show_where_the_checkout_lies() {
    let project = shop();
    project.write(".git/info/exclude", "vendor\n").write("vendor/lib.txt", "");
    let attempt = test(&format!("import os\nprint('at', os.path.realpath('vendor/lib.txt'))\n{HONEST}"));
    let [(finding, _)] = outcomes(project, ("cart.py", QUOTE), &[attempt]).try_into().unwrap();
    assert!(finding["proof"]["output"].as_str().unwrap().contains("at vendor/lib.txt"), "{finding}");
}
