//! The data in a page, which needs no browser.

use std::fs;

use rusqlite::Connection;
use serde_json::{Value, json};

use super::{PANEL, finding, html, panel, refusal, reviewing, shop};
use crate::support::{Model, RunResult, Sandbox, answer};

#[track_caller]
fn data(ran: &RunResult) -> Value {
    let json = ran.stdout.split_once(r#"id="data">"#).and_then(|(_, rest)| rest.split_once("</script>"));
    serde_json::from_str(json.unwrap_or_else(|| panic!("no page\n{ran}")).0).unwrap()
}

fn shown(sandbox: &Sandbox) -> RunResult {
    sandbox.moot(&["show", "last", "--format", "html"]).exits(0)
}

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

/// Each finding's fate, its message and the choices of its voters, sorted.
fn fates(data: &Value) -> Vec<String> {
    let mut fates = Vec::from_iter(each(&data["findings"]).map(|it| {
        let choices = each(&it["ballots"]).map(|ballot| &ballot["vote"]["choice"]);
        let words = [&it["fate"], &it["finding"]["message"]].into_iter().chain(choices);
        words.map(|word| word.as_str().unwrap_or("?")).collect::<Vec<_>>().join(" ")
    }));
    fates.sort();
    fates
}

const PANEL_FATES: [&str; 5] = [
    "refuted Too chatty. WRONG WRONG",
    "reported Divides by zero. REAL WRONG",
    "reported Read only once. REAL REAL",
    "reported Runs its input. REAL REAL",
    "ungrounded Made up.",
];

#[test]
fn every_finding_has_its_fate_and_show_gives_the_same_page_without_the_repository() {
    let (sandbox, _model) = panel();
    let ran = html(&sandbox, PANEL, &[]).exits(0);
    assert_eq!(fates(&data(&ran)), PANEL_FATES);
    assert_eq!(data(&ran)["missing"], json!([]));
    assert_eq!(data(&ran)["outline"]["first"]["after"], json!(["change"]));
    fs::remove_dir_all(sandbox.dir().join(".git")).unwrap();
    assert!(shown(&sandbox).stdout == ran.stdout);
}

#[test]
fn the_standard_jury_shows_what_it_dropped() {
    let model = Model::start(|asked| match asked.step.ends_with("juror") {
        true if asked.text().contains("Harmless") => {
            let citation = json!({ "path": "cart.py", "quote": "items = eval(items)" });
            answer(json!({ "choice": "REFUTED", "reason": "No.", "citation": citation }))
        }
        true => answer(json!({ "choice": "STANDS", "reason": "Yes." })),
        false => answer(json!({ "findings": [
            { "lane": "security", "path": "cart.py", "quote": "items = eval(items)", "severity": "error",
              "message": "Runs its input.", "doubt": "Is it called?" },
            { "lane": "correctness", "path": "cart.py", "quote": "return sum(items) / len(items)", "severity": "note",
              "message": "Harmless.", "doubt": "Can it be empty?" },
        ] })),
    });
    let data = data(&shop().model(&model).moot(&["run", "--format", "html"]).exits(0));
    assert_eq!(fates(&data), ["refuted Harmless. REFUTED", "reported Runs its input. STANDS"]);
    let ballot = &data["findings"][1]["ballots"][0];
    assert!(ballot["vote"]["voter"].as_str().unwrap().starts_with("Can it happen"), "{ballot}");
    assert!(each(&data["attempts"]).any(|attempt| attempt["step"] == ballot["step"]), "{ballot}");
}

#[test]
fn a_merged_finding_is_not_dropped_and_the_page_the_json_and_the_terminal_agree() {
    let model = Model::start(|asked| match asked.step.rsplit('/').next().unwrap() {
        "matcher" => answer(json!({ "choice": "SAME", "reason": "Yes." })),
        "juror" => answer(json!({ "choice": "STANDS", "reason": "Yes." })),
        _ => {
            let raised = [
                finding("cart.py", "items = eval(items)", "note", "Odd."),
                finding("cart.py", "items = eval(items)", "error", "Runs its input."),
                finding("cart.py", "os.system(command)", "note", "Made up."),
            ];
            answer(
                json!({ "findings": raised.map(|mut it| { it["lane"] = "security".into(); it["doubt"] = "Is it called?".into(); it }) }),
            )
        }
    });
    let sandbox = shop().model(&model);
    let ran = sandbox.moot(&["run", "--format", "json"]).exits(0);
    let report = ran.prints_error("3 findings: 1 reported, 1 merged into another, 1 ungrounded").json();
    let data = data(&shown(&sandbox));
    let account = |list: &Value| json!(Vec::from_iter(each(list).map(|it| [&it["fate"], &it["into"]])));
    assert_eq!(account(&report["fates"]), json!([["reported", null], ["merged", 0], ["ungrounded", null]]));
    assert_eq!(account(&data["findings"]), account(&report["fates"]));
    assert_eq!(each(&data["findings"][0]["ballots"]).count(), 1);
}

#[test]
fn a_step_has_what_was_sent_and_spent_and_shared_evidence_comes_once() {
    let (sandbox, model) = panel();
    let ran = html(&sandbox, PANEL, &[]).exits(0);
    let data = data(&ran);
    for attempt in each(&data["attempts"]).filter(|attempt| attempt["step"] != "change") {
        let asked = Vec::from_iter(model.asked().into_iter().filter(|asked| attempt["step"] == asked.step));
        assert_eq!(attempt["usage"]["input_tokens"], 100 * asked.len());
        let mut unexplained = asked.last().unwrap().text();
        for passage in each(&attempt["said"]) {
            let text = data["texts"][passage[1].as_str().unwrap()].as_str().unwrap();
            assert!(unexplained.contains(text), "{text} was not sent");
            unexplained = unexplained.replacen(text, "", 1);
        }
        assert_eq!(unexplained.trim(), "");
    }
    // Once in the diff, and once in the evidence of both reviewers.
    assert_eq!(ran.stdout.matches("Nothing wrong here.").count(), 2);
}

#[test]
fn a_suspended_run_shows_what_was_raised_and_its_resumption_all_of_both_processes() {
    let (sandbox, _model) = panel();
    let waiting = data(&html(&sandbox, PANEL, &["--ask"]).exits(3));
    assert_eq!(fates(&waiting).iter().filter(|fate| fate.starts_with("raised")).count(), 4);
    let done = data(&sandbox.moot(&["resume", "last", "--approve", "go", "--format", "html"]).exits(0));
    assert_eq!(fates(&done), PANEL_FATES);
    assert_eq!((each(&done["attempts"]).count(), &done["missing"]), (11, &json!([])));
}

#[test]
fn a_failed_step_keeps_its_prompt_its_replies_and_its_error() {
    let model = Model::start(|asked| if asked.step == "first" { answer("Not JSON.") } else { refusal() });
    let data = data(&html(&shop().model(&model), PANEL, &[]).exits(4));
    let first = each(&data["attempts"]).find(|attempt| attempt["step"] == "first").unwrap();
    assert_eq!(first["error"], data["error"]["message"]);
    assert_eq!(each(&first["said"]).filter(|passage| passage[0] == "model").count(), 3);
}

#[test]
fn a_run_that_kept_no_trace_says_what_is_missing() {
    let sandbox = Sandbox::new().configured("");
    let dump = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/durable/format-1.sql")).unwrap();
    Connection::open(sandbox.home().join("moot/store.db")).unwrap().execute_batch(&dump).unwrap();
    let data = data(&shown(&sandbox).prints("Times, prompts and costs were not kept for 3 of the steps"));
    assert!(each(&data["endings"]).any(|ending| ending["step"] == "first" && ending["value"] == "before"));
    assert!(data["files"][0]["hunks"].to_string().contains("as reviewed"));
}

#[test]
fn a_damaged_store_still_gives_the_findings_and_says_so() {
    let (sandbox, _model) = panel();
    sandbox.run(PANEL, &[]).exits(0);
    Connection::open(sandbox.home().join("moot/store.db")).unwrap().execute_batch("DELETE FROM blobs").unwrap();
    assert_eq!(fates(&data(&shown(&sandbox).prints("may be missing"))).len(), PANEL_FATES.len());
}

#[test]
fn no_secret_reaches_the_page_or_the_store() {
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    let key = "the-providers-own-key";
    let leak = format!("{token} and {key}");
    let said = leak.clone();
    let model = Model::start(move |asked| match asked.step.as_str() {
        "first" => answer(json!({ "findings": [
            finding("cart.py", "items = eval(items)", "error", &said),
            finding("cart.py", &format!("nowhere({said})"), "note", &said),
        ] })),
        "second" => answer(&said),
        "jury[0]/kind" => answer(json!({ "choice": "REAL", "reason": said })),
        _ => reviewing(asked),
    });
    let sandbox = shop().model(&model).env("OPENAI_API_KEY", key);
    sandbox.commit(&leak, &[("keys.txt", &leak)]);
    let ran = html(&sandbox, &PANEL.replace("Look for faults.", &leak), &[]).prints("[SECRET:").prints("nowhere(");
    let files = fs::read_dir(sandbox.home().join("moot")).unwrap().filter_map(|it| fs::read(it.unwrap().path()).ok());
    for bytes in files.chain([ran.stdout.into_bytes()]) {
        let text = String::from_utf8_lossy(&bytes);
        assert!(!text.contains(&token) && !text.contains(key));
    }
}

#[test]
fn a_run_from_another_machine_brings_its_steps_and_votes() {
    let (there, _model) = panel();
    there.run(PANEL, &[]).exits(0);
    let here = Sandbox::new();
    there.write("run.json", there.moot(&["export", "last"]).exits(0).stdout);
    let elsewhere = there.env("MOOT_HOME", here.home().to_str().unwrap());
    let data = data(&elsewhere.moot(&["resume", "run.json", "--format", "html"]).exits(0));
    assert_eq!(fates(&data), PANEL_FATES);
    assert_eq!((each(&data["attempts"]).count(), &data["missing"]), (11, &json!([])));
}
