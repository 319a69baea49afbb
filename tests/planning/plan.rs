//! What a plan says, and what it leaves alone.

use serde_json::json;

use super::shop;
use crate::support::{Forge, Model, RunResult, Sandbox, github};

fn plan(sandbox: &Sandbox, kdl: &str, words: &[&str]) -> RunResult {
    sandbox.moot(&[&["plan", &sandbox.workflow(kdl)], words].concat())
}

const JURY: &str = r#"
    shape review { findings "[finding]"; mood string }
    workflow jury {
        action change change.load
        agent look change=$change returns=review { prompt "Find the bugs in {{ change.files | length }} files." }
        vote jury on=$look.findings as=finding {
            options STANDS REFUTED
            voter one { prompt "The reviewer felt {{ look.mood }} about {{ change.head.name }}." }
            voter two { prompt "Really?" }
        }
    }"#;

#[test]
fn what_is_unbounded_is_named_with_the_cost_of_each_item() {
    let sandbox = shop().env("MOOT_MODEL", "openai/mock");
    plan(&sandbox, JURY, &[]).exits(0).prints("0 or more").prints("`jury` grows with `look.findings`");
    let open = &plan(&sandbox, JURY, &["--format", "json"]).json()["unbounded"][0];
    assert_eq!(open["each_item"]["first_turns"]["calls"], json!({"least": 2, "most": 2}));
    assert_eq!(open["each_item"]["first_turns"]["cost"]["most"], 0.66);
}

#[test]
fn a_prompt_is_the_one_that_a_run_sends_with_placeholders_for_answers() {
    let model = Model::saying(json!({"findings": [], "mood": "calm"}));
    let sandbox = shop().model(&model);
    let prompts = plan(&sandbox, JURY, &["--prompts"]).exits(0);
    let prompts =
        prompts.prints("The reviewer felt ‹look.mood› about feature.").prints("message: ‹look.findings.message›");
    sandbox.run(JURY, &[]).exits(0);
    let _ =
        model.asked()[0].messages().iter().fold(prompts, |shown, sent| shown.prints(sent["content"].as_str().unwrap()));
}

#[test]
fn it_needs_no_model_and_changes_nothing() {
    let kdl = r#"
        workflow busy {
            arg target
            action change change.load target=$args.target
            agent words change=$change { prompt "Sum up." }
            action saved files.write path="out.md" text=$words
            action ran command.run argv="{{ ['touch', 'ran'] }}"
            confirm post ask="Post on {{ change.head.name }}?" { action posted forge.comment change=$change body=$words }
        }"#;
    let mock = github(shop());
    let sandbox = mock.log_in(Sandbox::new());
    let json =
        |words: &[&str]| plan(&sandbox, kdl, &[&[&*mock.url(), "--format", "json"], words].concat()).exits(0).json();
    let once = json!({"least": 1, "most": 1});
    let maybe = json!({"least": 0, "most": 1});
    let open = json(&[]);
    assert_eq!(open["total"]["all_turns"]["cost"], json!(null));
    let effects = json!([
        {"step": "saved", "action": "files.write", "effect": "edit", "times": once},
        {"step": "ran", "action": "command.run", "effect": "run", "times": once},
        {"step": "posted", "action": "forge.comment", "effect": "publish", "times": maybe},
    ]);
    assert_eq!(open["effects"], effects);
    assert_eq!(open["questions"][0]["step"], "run_commands");
    assert_eq!(open["questions"][1], json!({"step": "post", "ask": "Post on feature?", "times": once, "answer": null}));
    assert_eq!(json(&["--yes", "post", "--yes", "run_commands"])["effects"][2]["times"], once);
    assert_eq!(json(&["--deny", "post"])["effects"][2], json!(null));

    assert!(mock.writes().is_empty());
    assert_eq!([sandbox.dir(), sandbox.home()].map(|folder| folder.read_dir().unwrap().count()), [0, 0]);
}

#[test]
fn what_is_read_after_an_edit_is_not_taken_from_the_files_as_they_are() {
    let kdl = r#"
        workflow again {
            action change change.load
            action saved files.write path="new.py" text="x = 1"
            action now change.reload change=$change
            each before in=$change.files { agent read { prompt "Read." } }
            each after in=$now.files { agent read { prompt "Read." } }
        }"#;
    let steps = &plan(&shop(), kdl, &["--format", "json"]).exits(0).json()["steps"];
    assert_eq!([&steps[0]["agents"]["most"], &steps[1]["agents"]["most"]], [&json!(2), &json!(null)]);
}

#[test]
fn an_end_that_no_answer_can_avoid_is_told() {
    let sandbox = shop();
    sandbox.moot(&["plan", "mithrandir", "--plain", "--lore"]).exits(2).prints_error("cannot stand together");
    sandbox.moot(&["plan", "review-council", "no-such-branch"]).exits(2).prints_error("no-such-branch");
    sandbox.moot(&["plan", "mithrandir", "--format", "sarif"]).exits(2).prints_error("--format json");
    sandbox.moot(&["plan", "--help"]).exits(0).prints("moot plan").prints("--prompts").prints("text or json");
    sandbox.git(&["checkout", "-q", "main"]);
    sandbox.moot(&["plan", "mithrandir"]).exits(0).prints("No model is asked.").prints("(stop): Nothing to review");
}
