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
    let model = Model::saying("Read.");
    let key = "just-some-words";
    let workflow =
        r#"workflow test { arg text; agent read { evidence $args.text; prompt "Is {{ args.text }} safe?" }; }"#;
    Sandbox::new().model(&model).env("OPENAI_API_KEY", key).run(workflow, &[key]).exits(0);
    assert_eq!((sent(&model).matches("[SECRET:").count(), sent(&model).contains(key)), (2, false));
}

#[test]
fn a_model_is_told_what_a_placeholder_is_when_it_gets_one() {
    let is_told = |text: &str| text.contains("hides a value that looks like a credential");
    let model = in_turn([calls(&[("read_file", json!({"path": ".env"}))]), findings([]), findings([])]);
    let project = Sandbox::branch(&[(".env", "DB_PASSWORD=sunshine\n")], &[("a.txt", "new\n")]).model(&model);
    project.run(&reviewing("tools=read"), &[]).exits(0);
    project.commit("Connect", &[("a.txt", "API_KEY=sunshine\n")]).run(&reviewing(""), &[]).exits(0);
    let told: Vec<_> = model.asked().iter().map(|asked| is_told(&asked.text())).collect();
    assert_eq!(told, [false, true, true]);
    assert!(!sent(&model).contains("sunshine"));
}

#[test]
fn a_secret_is_known_by_the_lines_around_it_in_a_diff() {
    let pod = |password: &str| {
        let env = format!("env:\n- value: {password}\n  name: DB_PASSWORD\n- value: visible\n  name: USER\n");
        format!("{env}args:\n- --password\n- {password}\napi_key: >-\n  {password}\n")
    };
    let model = in_turn([findings([])]);
    let code = "struct Peer {\n    private_key: Ed25519PrivateKey,\n}\nlet secret = String::from(\"moonlight\");\n";
    let edits = [("peer.rs", code), ("pod.yaml", &pod("moonlight"))];
    Sandbox::branch(&[("pod.yaml", &pod("sunshine"))], &edits).model(&model).run(&reviewing(""), &[]).exits(0);
    let sent = sent(&model);
    assert!(!sent.contains("sunshine") && !sent.contains("moonlight"), "{sent}");
    assert!(sent.contains("value: visible") && sent.contains("Ed25519PrivateKey"), "{sent}");
}

#[test]
fn no_cut_lets_the_start_of_a_secret_through() {
    let workflow = r#"workflow test {
        action change change.load
        action around code.definitions change=$change
        action callers code.callers change=$change
        agent read { evidence $change; evidence $around; evidence $callers; prompt "Read." }
    }"#;
    let model = Model::saying("Read.");
    let own_key = "Zq".repeat(20);
    let long = |secret: &str| format!("    greet('{}', '{secret}')\n", "x ".repeat(135));
    let app = |last: &str| {
        let first = format!("def greet(name, {}key='{}'):\n", "a, ".repeat(13), token());
        format!("{first}{}{}{}    return {last}\n", long(&token()), long(&own_key), "    pass\n".repeat(9))
    };
    let base = [("app.py", &*app("1")), ("use.py", &(long(&token()) + &long(&own_key)))];
    let project = Sandbox::branch(&base, &[("app.py", &app("2"))]).model(&model).env("OPENAI_API_KEY", &own_key);
    project.run(workflow, &[]).exits(0);
    let stored = String::from_utf8_lossy(&std::fs::read(project.home().join("moot/store.db")).unwrap()).into_owned();
    assert!(sent(&model).contains("use.py") && sent(&model).contains("x x x"), "{}", sent(&model));
    for text in [sent(&model), stored] {
        assert!(!text.contains("a1B2c3") && !text.contains("ZqZq"), "{}", sent(&model));
    }
}

#[cfg(unix)]
#[test]
fn a_command_gets_no_credential_and_no_placeholder_for_one() {
    let sandbox = Sandbox::new().env("PGPASSWORD", "abc").env("DB_PASS", "abc").env("DB_USER", "app");
    let listing = r#"workflow w { action ran command.run argv="{{ ['env'] }}"; print $ran.output }"#;
    let ran = sandbox.run(listing, &[]).prints("DB_USER=app");
    assert!(!ran.stdout.contains("PASS"), "{ran}");

    let waiting = r#"workflow w { arg url; confirm go { action ran command.run argv="{{ ['touch', args.url] }}" } }"#;
    sandbox.run(waiting, &["DB_PASSWORD=sunshine"]).exits(3);
    sandbox.moot(&["resume", "last", "--approve", "go"]).exits(2).prints_error("start a new run");
    assert_eq!(sandbox.dir().read_dir().unwrap().count(), 0);
}

#[test]
fn promise_7_a_workflow_s_own_cut_leaves_no_piece_of_a_secret_and_garbles_no_file() {
    let password = "x7Kp2mQ9vLw4Rt8z";
    let pair = "Zr5nB8cV3jHs6Dq1";
    let text = format!("client(\"{}\")\nDB_PASSWORD = {password}\n- name: API_SECRET\n  value: {pair}\n", token());
    let cuts = [
        "text[:30]",
        "text[20:]",
        "(text | lines)[3:] | join",
        "(text | split('= '))[1]",
        "text | replace('DB_PASSWORD', 'x')",
        "[text] | map('split') | first | last",
        "change.files[0].hunks[0].lines[3].text",
        "change.files | pluck('hunks.lines.text') | last",
        "change.description[:20]",
    ];
    for cut in cuts {
        let model = Model::saying("ok");
        let project = Sandbox::branch(&[], &[]).model(&model);
        project.commit(&format!("Connect\n\n{}", token()), &[("app.yaml", &text)]);
        let kdl = format!(
            r#"workflow w {{
                action change change.load target=HEAD
                action read files.read path="app.yaml"
                let text "read or ''"
                let piece "{cut}"
                agent a {{ evidence $piece; prompt "Is the password in {{{{ piece }}}}?" }}
                print "{{{{ piece }}}}"
                action saved files.write path="copy.yaml" text="{{{{ text[:30] }}}}{{{{ text[30:] }}}}"
            }}"#
        );
        let ran = project.run(&kdl, &[]).exits(0).prints("[SECRET:");
        let seen = format!("{ran}{}", sent(&model));
        assert!(["a1B2c3a1", &password[..8], &pair[..8]].iter().all(|piece| !seen.contains(piece)), "{cut}: {seen}");
        assert!(seen.contains("Is the password in"));
        assert_eq!(project.read("copy.yaml"), text);
    }
}

#[test]
fn promise_7_a_plan_shows_no_piece_of_a_secret_that_the_workflow_cuts() {
    let steps = [
        r#"agent b { prompt "{{ change.description[:20] }}" }"#,
        r#"agent b { prompt "{{ a }} and {{ change.description[:20] }}" }"#,
        r#"let both "{'answer': a, 'piece': change.description[:20]}"; agent b { evidence $both; prompt "Well?" }"#,
        r#"confirm go ask="Show {{ change.description[:20] }}?" { print "Yes" }"#,
        r#"stop "It was {{ change.description[:20] }}""#,
    ];
    let project = Sandbox::branch(&[], &[]).env("MOOT_MODEL", "openai/mock");
    project.commit(&format!("Connect\n\n{}", token()), &[("app.yaml", "name: app\n")]);
    for step in steps {
        let kdl =
            format!(r#"workflow w {{ action change change.load target=HEAD; agent a {{ prompt "Hi" }}; {step} }}"#);
        let planned = project.moot(&["plan", &project.workflow(&kdl), "--prompts"]).prints("[SECRET:");
        assert!(!planned.stdout.contains("a1B2c3a1"), "{planned}");
    }
}

#[test]
fn promise_7_a_kubernetes_secret_is_hidden_and_the_config_map_beside_it_is_not() {
    let manifest = "apiVersion: v1\ndata:\n  db: aHVudGVyMg==\nkind: Secret\nmetadata:\n  name: shop-logins\nstringData:\n  \
        smtp: \"sunshine\"\n  other: {{ .Values.other }}\n---\nkind: ConfigMap\ndata:\n  colour: turquoise\n";
    let model = in_turn([findings([])]);
    Sandbox::branch(&[], &[("shop.yaml", manifest)]).model(&model).run(&reviewing(""), &[]).exits(0);
    let sent = sent(&model);
    assert!(!sent.contains("aHVudGVy") && !sent.contains("sunshine"), "{sent}");
    assert!(["shop-logins", ".Values.other", "turquoise"].iter().all(|kept| sent.contains(kept)), "{sent}");
}

#[test]
fn promise_7_a_kubernetes_secret_is_hidden_however_it_is_written_and_where_a_hunk_lacks_its_kind() {
    let long = |kind: &str, section: &str, last: &str| {
        let entries = "  a: 1\n  b: 2\n  c: 3\n  d: 4\n";
        format!("kind: {kind}\nmetadata:\n  name: shop\n{section}:\n{entries}  url: {last}\n")
    };
    let short = |last: &str| format!("kind: Secret\nmetadata:\n  a: 1\n  b: 2\n  c: 3\ndata:\n  url: {last}\n");
    let [base, edits] = [["b2xkLW9uZQ==", "first", "red"], ["bGVha2VkLW9uZQ==", "leakedtwo", "turquoise"]].map(
        |[encoded, text, colour]| {
            [
                ("far.yaml", long("Secret", "data", encoded)),
                ("near.yaml", short(encoded)),
                ("text.yaml", long("Secret", "stringData", text)),
                ("map.yaml", long("ConfigMap", "data", colour)),
            ]
        },
    );
    let styles = "kind: \"Secret\" # live\ndata: # all\n  a: leakedthree\n  b: >-\n    leakedfour\n";
    let json =
        r#"[{"data": {"a": "leakedfive"}, "kind": "Secret"}, {"x": 1, "kind": "ConfigMap", "data": {"a": "magenta"}}]"#;
    let mut edits = Vec::from_iter(edits.iter().map(|(path, text)| (*path, text.as_str())));
    edits.extend([("styles.yaml", styles), ("list.json", json)]);
    let base = Vec::from_iter(base.iter().map(|(path, text)| (*path, text.as_str())));

    let model = in_turn([findings([])]);
    let project = Sandbox::branch(&base, &edits).model(&model);
    project.run(&reviewing(""), &[]).exits(0);
    let sent = sent(&model);
    let stored = stored(&project);
    for secret in ["leaked", "bGVha2Vk", "b2xkLW9u"] {
        assert!(!sent.contains(secret) && !stored.contains(secret), "{secret} in {sent}");
    }
    assert!(sent.contains("turquoise") && sent.contains("magenta") && stored.contains("turquoise"), "{sent}");
}

fn stored(project: &Sandbox) -> String {
    let files = ["store.db", "store.db-wal"]
        .map(|name| std::fs::read(project.home().join("moot").join(name)).unwrap_or_default());
    String::from_utf8_lossy(&files.concat()).into_owned()
}
