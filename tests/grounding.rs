//! Promise 3: every finding quotes text that is really there, and its line is where the quote is.

use serde_json::{Value, json};

use crate::agents::{FAULTY, finding, findings, in_turn, last_message, messages_of, project, refusal, review};
use crate::support::{Model, answer};

fn real() -> Value {
    finding("warning", "Logs a name", "log(name)")
}

fn invented(severity: &str) -> Value {
    finding(severity, "Injection", "cursor.execute(name)")
}

fn gap_kinds(report: &Value) -> Vec<&str> {
    report["gaps"].as_array().unwrap().iter().map(|gap| gap["kind"].as_str().unwrap()).collect()
}

#[test]
fn promise_3_a_finding_stands_where_its_quote_is() {
    let quotes = ["5 + return db.run(SQL%name)", "db.run(SQL, [name])", "def find(name):\n  log(name)"];
    let mut claimed: Vec<_> = quotes.iter().map(|quote| finding("error", "Wrong", quote)).collect();
    claimed.push(json!({"severity": "note", "message": "Aside", "path": "db.py", "quote": "execute(query, args)"}));
    let report = review(&in_turn([findings(claimed)])).exits(0).json();

    let place =
        |found: &Value| json!(["path", "line", "end_line", "side", "in_diff", "quote"].map(|name| &found[name]));
    let places: Vec<_> = report["findings"].as_array().unwrap().iter().map(place).collect();
    let expected = [
        json!(["src/users.py", 5, 5, "new", true, FAULTY]),
        json!(["src/users.py", 4, 4, "old", true, "return db.run(SQL, [name])"]),
        json!(["src/users.py", 3, 4, "new", true, "def find(name):\n    log(name)"]),
        json!(["src/db.py", 2, 2, "new", false, "return execute(query, args)"]),
    ];
    assert_eq!(places, expected);
    assert_eq!((&report["findings"][0]["level"], &report["findings"][0]["by"]), (&json!("error"), &json!(["look"])));
}

#[test]
fn promise_3_an_invented_quote_goes_back_once_and_is_dropped() {
    let model = in_turn([findings([invented("error"), real(), finding("note", "Scrap", "'")])]);
    let ran = review(&model).exits(0);
    assert_eq!(messages_of(&ran.json()), ["Logs a name"]);
    assert_eq!((&ran.json()["status"], gap_kinds(&ran.json())), (&json!("partial"), vec!["ungrounded"]));
    assert!(!ran.stdout.contains("cursor.execute"));

    let asked = model.asked();
    assert_eq!(asked.len(), 2);
    assert!(last_message(&asked[1]).contains(r#"findings[0].quote: "cursor.execute(name)" is not in the evidence"#));
    assert!(last_message(&asked[1]).contains(r#"findings[2].quote: "'" is too short"#));
}

#[test]
fn a_dropped_warning_is_no_gap() {
    let report = review(&in_turn([findings([invented("warning")])])).exits(0).json();
    assert_eq!((&report["status"], &report["findings"]), (&json!("done"), &json!([])));
}

#[test]
fn a_corrected_quote_joins_the_findings_that_were_sound() {
    let model = in_turn([findings([real(), invented("error")]), findings([finding("error", "Reworded", FAULTY)])]);
    let report = review(&model).exits(0).json();
    assert_eq!((&report["status"], messages_of(&report)), (&json!("done"), vec!["Reworded", "Logs a name"]));
}

#[test]
fn promise_4_an_error_that_is_not_corrected_stays_a_gap() {
    let seconds = [findings([]), findings([real()]), findings([invented("note")]), answer("Sorry.")];
    for second in seconds {
        let report = review(&in_turn([findings([invented("error"), real()]), second])).exits(0).json();
        assert_eq!((messages_of(&report), gap_kinds(&report)), (vec!["Logs a name"], vec!["ungrounded"]));
    }
}

#[test]
fn a_failed_correction_keeps_the_first_answer_and_tells_why() {
    let model = in_turn([findings([invented("note"), real()]), refusal(402, "Your credit balance is too low")]);
    let report = review(&model).exits(0).prints("Your credit balance is too low").json();
    assert_eq!((&report["status"], messages_of(&report)), (&json!("partial"), vec!["Logs a name"]));
}

#[test]
fn repeats_of_one_finding_collapse() {
    let model = in_turn([findings([real(), real(), finding("warning", "Logs a name", "+ log(name)")])]);
    assert_eq!(messages_of(&review(&model).exits(0).json()), ["Logs a name"]);
}

#[test]
fn an_optional_citation_becomes_none_and_a_required_one_fails() {
    let model = Model::saying(json!({"proof": {"quote": "nothing like this"}}));
    let run = |ty: &str| {
        let workflow = r#"
            shape claim { proof TYPE }
            workflow test {
                agent look returns=claim { evidence "a log line"; prompt "Prove it." }
                result proof=$look.proof
            }"#;
        project(&model).run_json(&workflow.replace("TYPE", ty), &[])
    };
    assert_eq!(run("citation?").exits(0).json()["result"], json!({"proof": null}));
    assert_eq!(run("citation").exits(4).json()["status"], "failed");
}

#[test]
fn promise_3_a_vote_that_must_cite_counts_only_with_a_real_quote() {
    let workflow = r#"
        workflow test {
            action change change.load target=branch
            vote jury on="{{ [{'claim': 'unsafe'}] }}" as=item change=$change {
                options STANDS REFUTED cite=REFUTED
                voter judge { prompt "Judge." }
                drop when="count('REFUTED') == 1"
            }
            result kept="{{ jury.kept | length }}"
        }"#;
    let vote = |choice: &str, quote: &str| {
        let model = Model::saying(json!({"choice": choice, "reason": "So.", "citation": {"quote": quote}}));
        let report = project(&model).run_json(workflow, &[]).exits(0).json();
        json!([report["result"]["kept"], gap_kinds(&report), model.asked().len()])
    };
    assert_eq!(vote("REFUTED", "log(name)"), json!([0, [], 1]));
    assert_eq!(vote("REFUTED", "escape(name)"), json!([1, ["abstained"], 2]));
    assert_eq!(vote("STANDS", "escape(name)"), json!([1, [], 1]));
}
