//! A resumed run sees what it saw before.

use super::*;

#[test]
fn sources_arguments_model_and_options_are_pinned() {
    let model = Model::saying("said");
    let sandbox = Sandbox::new().model(&model);
    let main = r#"
    import "parts/who.kdl"
    workflow w {
        arg word
        flag count int default=1
        flag who persona default=critic
        print "{{ run.id }} {{ run.started }} {{ run.can_ask }}"
        confirm go ask="Go?"
        confirm more ask="More?"
        agent a persona=$args.who { prompt file="parts/prompt.md" }
        gate verdict { case block when="more and args.count == 2"; case pass }
        result verdict=$verdict
    }"#;
    sandbox.write("flow/main.kdl", main).write("flow/parts/who.kdl", r#"persona critic { prompt "Be harsh." }"#);
    sandbox.write("flow/parts/prompt.md", "Say {{ args.word }}.");
    let args = ["run", "flow/main.kdl", "friend", "--count", "2", "--yes", "more", "--fail-on", "block"];
    let before = sandbox.moot(&args).exits(3).stdout;

    fs::remove_dir_all(sandbox.dir().join("flow")).unwrap();
    // With no key either, so that a lost address is an error and never the provider's public one.
    let sandbox = sandbox.env("MOOT_MODEL", "openai/other").env("OPENAI_BASE_URL", "").env("OPENAI_API_KEY", "");
    let mut command = sandbox.command(&["resume", "last", "--approve", "go"]);
    let ran = RunResult::from(command.current_dir(sandbox.home()).output().unwrap()).exits(1);
    let asked = model.asked().remove(0);
    assert_eq!((ran.stdout, &asked.body["model"]), (before, &json!("mock")));
    assert!(asked.text().contains("Be harsh.") && asked.text().contains("Say friend."), "{}", asked.text());
}

#[test]
fn credentials_come_from_the_current_environment() {
    let server = crate::support::Server::start(|_| answer("said"));
    let sandbox = Sandbox::new().env("MOOT_MODEL", "openai/mock").env("OPENAI_BASE_URL", server.url());
    let sandbox = sandbox.env("OPENAI_API_KEY", "the-first-key");
    sandbox.run(PAUSED, &[]).exits(3);
    resume(&sandbox.env("OPENAI_API_KEY", "the-second-key"), &["--approve", "go"]).exits(0);
    assert_eq!(server.requests()[1].header("authorization"), Some("Bearer the-second-key"));
}

#[test]
fn the_snapshot_outlasts_the_working_tree_and_stdin() {
    let kdl = r#"
    workflow w {
        arg target
        action change change.load target=$args.target
        action parts change.split change=$change by=file
        agent before change="{{ parts[0] }}" { prompt "First." }
        confirm go ask="Go?"
        agent after change=$change tools=read { prompt "Second." }
    }"#;
    let patch = "--- /dev/null\n+++ b/src/db.py\n@@ -0,0 +1 @@\n+as reviewed\n";
    for (target, stdin) in [("local", ""), ("-", patch)] {
        let model = in_turn([answer("one"), calls(&[("read_file", json!({"path": "src/db.py"}))]), answer("two")]);
        let sandbox = project(&model);
        sandbox.write("src/db.py", "as reviewed\n");
        sandbox.moot_with_stdin(&["run", &sandbox.workflow(kdl), target], stdin).exits(3);
        sandbox.commit("Move on", &[("src/db.py", "later\n")]);
        resume(&sandbox, &["--approve", "go"]).exits(0);
        assert_eq!(model.steps(), ["after", "after", "before"]);
        assert!(
            tool_results(&model.asked()[2])[0].contains("as reviewed") && !model.asked()[2].text().contains("later")
        );
    }
}

#[test]
fn a_budget_survives_resuming_and_can_be_raised() {
    let model = Model::saying("said");
    // A call costs $0.10, and may cost $1.
    let sandbox = Sandbox::new().model(&model).configured(r#"model "openai/mock" input=0 output=10000 answer=100"#);
    sandbox.run(PAUSED, &["--budget", "1.05"]).exits(3);
    resume(&sandbox, &["--approve", "go"]).exits(4).prints_error("$0.1000 is spent");
    let report = resume(&sandbox, &["--budget", "1.15", "--format", "json"]).exits(0).json();
    assert!((report["usage"]["cost"].as_f64().unwrap() - 0.2).abs() < 1e-9, "{report}");
}

#[test]
fn secrets_reach_no_store_and_requests_stay_the_same() {
    let own = "moots-own-key-for-the-model";
    let theirs = format!("ghp_{}", "a1B2c3D4".repeat(5));
    let key_line = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj";
    let kdl = format!(
        r#"
        lane all paths="*.py" {{ prompt "All." }}
        workflow w {{
            arg note
            action change change.load target=local
            action parts change.split change=$change
            action file files.read path="keys.py" change=$change
            agent echo {{ prompt "Echo." }}
            agent before change=$change lane=$lanes.all {{ evidence $file; prompt "First {theirs}." }}
            print "{{{{ args.note }}}} {{{{ file }}}}"
            confirm go ask="Go with {{{{ args.note }}}}?"
            agent after change="{{{{ parts[0] }}}}" {{ prompt "Second." }}
        }}"#
    );
    let model = {
        let echoed = theirs.clone();
        Model::start(move |asked| answer(if asked.step == "echo" { &echoed } else { "Fine." }))
    };
    let sandbox = project(&model).env("OPENAI_API_KEY", own);
    let text = format!("a = '{theirs}'\nb = '{own}'\n-----BEGIN PRIVATE KEY-----\n{key_line}\n");
    sandbox.write("keys.py", text).write("other.txt", "More.\n");
    sandbox.run(&kdl, &[own, "--yes", "go", "--no-cache"]).exits(0);
    let printed = sandbox.run(&kdl, &[own, "--no-cache"]).exits(3).stdout;
    sandbox.write("keys.py", "gone");
    assert_eq!(resume(&sandbox, &["--approve", "go"]).exits(0).stdout, printed);

    let asked = model.asked();
    assert_eq!((asked.len(), &asked[5].body), (6, &asked[2].body));
    let stored = String::from_utf8_lossy(&fs::read(store_file(&sandbox)).unwrap()).into_owned();
    assert!(stored.contains("[SECRET:") && [own, &theirs, key_line].iter().all(|secret| !stored.contains(secret)));
}

#[test]
#[cfg(unix)]
fn a_secret_neither_repeats_an_effect_nor_spoils_a_patch() {
    let kdl = r#"
    workflow w {
        action change change.load target=local
        action file files.read path="keys.py" change=$change
        action logged command.run argv="{{ ['sh', '-c', 'echo ran >> log', file or ''] }}"
        confirm edit ask="Edit?"
        agent editor change=$change tools=edit { prompt "Add an example." }
        confirm apply ask=$editor.patch.diff { action applied patch.apply patch=$editor.patch }
    }"#;
    let [real, made_up] = ["a1B2c3D4", "e5F6g7H8"].map(|piece| format!("ghp_{}", piece.repeat(5)));
    let edit = json!({"path": "keys.py", "old": "example = None", "new": format!("example = '{made_up}'")});
    let model = in_turn([calls(&[("replace", edit)]), answer("Done.")]);
    let sandbox = project(&model);
    sandbox.write("keys.py", format!("key = '{real}'\nexample = None\n"));
    sandbox.run(kdl, &[]).exits(3);
    resume(&sandbox, &["--approve", "edit"]).exits(3);
    resume(&sandbox, &["--approve", "apply"]).exits(0);
    assert_eq!(sandbox.read("keys.py"), format!("key = '{real}'\nexample = '{made_up}'\n"));
    assert_eq!(sandbox.read("log"), "ran\n");
}

#[test]
fn a_run_resumes_though_it_imports_a_formation_that_it_never_calls() {
    let sandbox = Sandbox::new();
    sandbox.write("parts.kdl", r#"formation unused { text note file="note.md" }"#).write("note.md", "Hello.");
    sandbox.write("main.kdl", "import \"parts.kdl\"\nworkflow w { confirm go { print \"Went.\" } }");
    sandbox.moot(&["run", "main.kdl"]).exits(3);
    sandbox.moot(&["resume", "last", "--approve", "go"]).exits(0).prints("Went.");
}
