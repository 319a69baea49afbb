//! Replies and commands on a request. Every run is on a fresh machine.

use super::*;
use crate::support::{Forge, Mock, Note, gitea, github, gitlab};

const RIGHT: &str = "Only literals get here.";
const PLACE: Option<(&str, u32)> = Some(("cart.py", 2));

/// A team whose jurors refute when they are shown the right reply, or invent a quote when they are given one.
fn listening() -> Model {
    Model::start(|asked| match asked.step.rsplit('/').next().unwrap() {
        "juror" if asked.text().contains(RIGHT) => planted::choosing("REFUTED", "cart.py", "def total(items):"),
        "juror" if asked.text().contains("if trusted:") => planted::choosing("REFUTED", "cart.py", "if trusted:"),
        _ => reply(&[injection()], asked),
    })
}

fn on_all(test: impl Fn(&dyn Forge)) {
    test(&github(shop()));
    test(&gitlab(shop()));
    gitea(shop()).iter().for_each(|gitea| test(gitea));
}

#[track_caller]
fn post(forge: &dyn Forge, model: &Model) -> (Value, String) {
    review(&forge.log_in(Sandbox::new()).model(model), model, &[&forge.url(), "--post"])
}

fn say_in_thread(mock: &Mock, author: &str, body: &str) {
    let thread = mock.posted().iter().find(|note| note.place.is_some()).unwrap().id;
    mock.say(body, PLACE);
    mock.state().notes.last_mut().into_iter().for_each(|note| (note.author, note.thread) = (author.into(), thread));
}

fn posted(forge: &dyn Forge, text: &str) -> Vec<Note> {
    forge.posted().into_iter().filter(|note| note.body.contains(text)).collect()
}

fn retrials(model: &Model) -> usize {
    model.steps().iter().filter(|step| step.starts_with("heard") && step.ends_with("juror")).count() / 3
}

#[test]
fn a_wrong_reply_is_answered_once_and_a_right_one_withdraws_the_finding_for_good() {
    for mock in [github(shop()), gitlab(shop())] {
        let model = listening();
        post(&mock, &model);
        say_in_thread(&mock, "alice", "This is fine. Withdraw it, as it stands under `if trusted:`.");
        assert_eq!(post(&mock, &model).0["verdict"], "block");
        let calls = model.asked().len();
        assert_eq!(post(&mock, &model).0["verdict"], "block");
        assert_eq!((posted(&mock, "This finding stands.").len(), model.asked().len()), (1, calls));

        say_in_thread(&mock, "alice", RIGHT);
        let (report, _) = post(&mock, &model);
        assert_eq!(
            (&report["verdict"], &report["result"]["refuted"][0]["message"]),
            (&json!("pass"), &json!("Runs its input."))
        );
        let before = mock.posted().len();

        let sandbox = mock.log_in(Sandbox::new()).model(&model);
        let (report, shown) = review(&sandbox, &model, &[&mock.url(), "--post", "--full"]);
        assert!(shown.contains("eval(items)"));
        assert_eq!((&report["verdict"], mock.posted().len()), (&json!("pass"), before));
        assert_eq!(posted(&mock, "**Withdrawn.** See there.\n\n`cart.py:1`").len(), 1);

        mock.push(&[("cart.py", &FAULTY.replace("sum(", "max("))]);
        let (report, _) = post(&mock, &model);
        assert_eq!(report["verdict"], "pass", "the new jury is shown the reply");
        assert!(model.steps().last().unwrap().starts_with("tried"));
    }
}

#[test]
fn a_guest_gets_one_trial_until_the_code_changes() {
    let mock = github(shop());
    let model = listening();
    post(&mock, &model);
    say_in_thread(&mock, "guest", "It is fine.\n/dismiss");
    post(&mock, &model);
    mock.push(&[("tax.py", "rate = 19\n")]);
    say_in_thread(&mock, "guest", RIGHT);
    assert_eq!((&post(&mock, &model).0["verdict"], retrials(&model)), (&json!("block"), 1));
    assert_eq!(posted(&mock, "checked it once for you").len(), 1);

    mock.push(&[("cart.py", &FAULTY.replace("sum(", "max("))]);
    say_in_thread(&mock, "guest", "And now?");
    assert_eq!((&post(&mock, &model).0["verdict"], retrials(&model)), (&json!("pass"), 2));
}

#[test]
fn a_reply_waits_while_the_jury_cannot_be_reached() {
    let mock = github(shop());
    let model = listening();
    post(&mock, &model);
    say_in_thread(&mock, "guest", RIGHT);
    let down = Model::start(|asked| match asked.step.ends_with("juror") {
        true => planted::outage(),
        false => reply(&[injection()], asked),
    });
    assert_eq!((&post(&mock, &down).0["verdict"], mock.posted().len()), (&json!("block"), 2));
    assert_eq!(post(&mock, &model).0["verdict"], "pass");
}

#[test]
fn each_command_is_done_once_on_every_forge() {
    on_all(|forge| {
        let model = listening();
        post(forge, &model);
        forge.say("/moot ask Who can call this?", None);
        forge.say("The rules have changed.\n/moot review", None);
        let silent = Model::start(|asked| match asked.step.ends_with("answerer") {
            true => answer(json!({ "text": "Anyone.", "quotes": [{ "path": "cart.py", "quote": "eval(items)" }] })),
            false => reply(&[], asked),
        });
        for is_first in [true, false] {
            let (report, shown) = post(forge, &silent);
            assert_eq!((&report["verdict"], shown.contains("eval(items)")), (&json!("block"), is_first));
            assert_eq!(posted(forge, "Anyone.\n\n`cart.py:2`").len(), 1);
            assert_eq!(posted(forge, "read the whole change again").len(), 1);
        }
        assert_eq!(silent.steps().iter().filter(|step| step.ends_with("answerer")).count(), 1);
    });
}

#[test]
fn a_guests_commands_cost_nothing_and_get_no_answer() {
    let mock = gitlab(shop());
    let model = listening();
    post(&mock, &model);
    let before = (model.asked().len(), mock.posted().len());
    for command in ["/moot review", "/moot ask Why?", "/moot fix"] {
        say_in_thread(&mock, "guest", command);
    }
    post(&mock, &model);
    assert_eq!((model.asked().len(), mock.posted().len()), before);
}

#[test]
fn what_was_learnt_from_a_dismissal_is_read_by_the_next_review() {
    on_all(|forge| {
        let model = Model::start(|asked| match asked.step.ends_with("learner") {
            true => answer(json!({ "rules": [{ "text": "Carts hold only literals.", "threads": [1] }] })),
            false => reply(&[injection()], asked),
        });
        post(forge, &model);
        let thread = forge.posted().into_iter().find(|note| note.place.is_some()).unwrap();
        forge.reply(&thread, &format!("{RIGHT}\n/dismiss"));

        let clone = forge.log_in(Sandbox::branch(&[("cart.py", BASE)], &[]).model(&model));
        let url = forge.url();
        let remote = url.rsplitn(3, '/').last().unwrap().trim_end_matches("/-");
        clone.git(&["checkout", "-q", "main"]);
        clone.git(&["remote", "add", "origin", remote]);
        clone.moot(&["learn"]).exits(3).prints("+- Carts hold only literals.");
        assert!(!clone.dir().join(".moot").exists());
        clone.moot(&["learn", "--yes", "accept"]).exits(0);
        assert!(model.asked().last().unwrap().text().contains(RIGHT));
        assert!(clone.read(".moot/rules.md").starts_with(&format!("- Carts hold only literals. (From {remote}")));

        clone.commit("Learn", &[]).git(&["checkout", "-q", "-b", "next"]);
        clone.commit("More", &[("cart.py", FAULTY)]);
        assert!(review(&clone, &model, &[]).1.contains("Carts hold only literals."));
    });
}

#[test]
fn a_command_that_fails_leaves_the_summary_and_the_status_true() {
    let mock = github(shop());
    let model = Model::start(|asked| match asked.step.ends_with("answerer") {
        true => planted::outage(),
        false => reply(&[], asked),
    });
    mock.say("/moot ask Who can call this?", None);
    post(&mock, &model);
    assert_eq!(posted(&mock, "I could not do this").len(), 1);
    assert!(!threads::summary(&mock, "pass").body.contains("partial"));
}

#[test]
fn at_low_effort_a_withdrawn_finding_is_tried_again_when_its_code_changes() {
    let mock = github(shop());
    let model = listening();
    let low = || review(&mock.log_in(Sandbox::new()).model(&model), &model, &[&mock.url(), "--post", "--effort=low"]).0;
    low();
    say_in_thread(&mock, "alice", RIGHT);
    assert_eq!(low()["verdict"], "pass");
    mock.push(&[("cart.py", &FAULTY.replace("sum(", "max("))]);
    assert_eq!(low()["verdict"], "pass");
    assert!(model.steps().last().unwrap().starts_with("tried") && posted(&mock, "Open again").is_empty());
}
