//! Promise 7: secrets reach no model and no report. The secrets here are put together from pieces, for scanners' sake.

use serde_json::json;

use crate::agents::{calls, findings, in_turn, project, reviewing, tool_results};
use crate::support::{Model, Sandbox};

fn token() -> String {
    format!("gh{}_{}", 'p', "a1B2c3".repeat(6))
}

fn key_line(number: usize) -> String {
    format!("Kq{number:02}").repeat(16)
}

fn key_file(lines: impl Iterator<Item = usize>) -> String {
    let marker = |which| format!("-----{which} {} KEY-----\n", "PRIVATE");
    format!("{}{}{}", marker("BEGIN"), lines.map(|number| key_line(number) + "\n").collect::<String>(), marker("END"))
}

fn sent(model: &Model) -> String {
    model.asked().iter().map(|asked| asked.body.to_string()).collect()
}

#[test]
fn promise_7_a_secret_in_the_change_is_reviewed_as_a_placeholder() {
    let model = Model::start(|asked| {
        let quote = asked.text().lines().find(|line| line.contains("client(")).unwrap().to_owned();
        findings([json!({"severity": "error", "message": "A token in the source", "quote": quote})])
    });
    let project = project(&model);
    project.commit("Connect", &[("api.py", &format!("import api\nclient(\"{}\")\n", token()))]);
    let ran = project.run_json(&reviewing(""), &[]).exits(0);

    let found = &ran.json()["findings"][0];
    assert_eq!((&found["path"], &found["line"]), (&json!("api.py"), &json!(2)));
    assert!(found["quote"].as_str().unwrap().starts_with("client(\"[SECRET:"), "{found}");
    assert!(!format!("{ran}{}", sent(&model)).contains(&token()));
}

#[test]
fn promise_7_a_hunk_in_the_middle_of_a_private_key_does_not_leak_it() {
    let model = in_turn([findings([])]);
    let edited = key_file((0..20).map(|number| if number == 10 { 99 } else { number }));
    let project = Sandbox::branch(&[("id.pem", &key_file(0..20))], &[("id.pem", &edited)]).model(&model);
    project.run(&reviewing(""), &[]).exits(0);
    assert!(sent(&model).contains("  12 + [SECRET:") && !sent(&model).contains("Kq"), "{}", sent(&model));
}

#[test]
fn promise_7_tools_neither_show_nor_confirm_a_secret() {
    let wanted = [
        ("read_file", json!({"path": "id.pem", "start": 5, "end": 5})),
        ("search", json!({"pattern": "_a1B2"})),
        ("search", json!({"pattern": "TOKEN"})),
    ];
    let model = in_turn([calls(&wanted), findings([])]);
    let base = [("id.pem", &*key_file(0..9)), (".env", &format!("TOKEN={}\n", token()))];
    Sandbox::branch(&base, &[("a.txt", "new\n")]).model(&model).run(&reviewing("tools=read"), &[]).exits(0);

    let asked = model.asked();
    let results = tool_results(&asked[1]);
    assert!(results[0].starts_with("=== id.pem\n   5   [SECRET:"), "{results:?}");
    assert_eq!(results[1], "(No matches.)");
    assert!(results[2].starts_with(".env:1: TOKEN=[SECRET:"), "{results:?}");
}

#[test]
fn promise_7_moots_own_key_is_hidden_in_evidence_and_prompts() {
    let (model, key) = (Model::saying("Read."), "just-some-words");
    let workflow =
        r#"workflow test { arg text; agent read { evidence $args.text; prompt "Is {{ args.text }} safe?" }; }"#;
    Sandbox::new().model(&model).env("OPENAI_API_KEY", key).run(workflow, &[key]).exits(0);
    assert_eq!((sent(&model).matches("[SECRET:").count(), sent(&model).contains(key)), (2, false));
}
