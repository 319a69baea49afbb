//! What holds with no option given: nothing happens unasked, and nothing goes wrong unsaid.

use serde_json::json;

use crate::support::{Forge, Model, Response, RunResult, Sandbox, github};

#[test]
fn always_ask_holds_while_a_run_is_recorded() {
    let kdl = r#"workflow w {
        flag write
        confirm go assume=$args.write { action saved files.write path=note.txt text=Hello }
    }"#;
    let sandbox = Sandbox::new();
    sandbox.run(kdl, &["--write", "--always-ask", "--record", "../w.test.kdl"]).exits(3);
    assert!(!sandbox.dir().join("note.txt").exists());
    sandbox.run(kdl, &["--write"]).exits(0);
    assert_eq!(sandbox.read("note.txt").trim(), "Hello");
}

#[test]
fn an_answer_in_advance_that_answers_nothing_is_said() {
    let sandbox = Sandbox::new();
    let always = r#"workflow w { confirm go always-ask=#true { print went } }"#;
    sandbox.run(always, &["--yes", "go"]).exits(3).prints("`--yes` does not answer `go`, which is always asked");
    sandbox.run(always, &["--answer", "go=yes"]).exits(3).prints("`--answer` does not answer `go`");
    let pick = r#"workflow w { confirm side pick=one from="{{ ['left', 'right'] }}" PRESET; print "[{{ side }}]" }"#;
    sandbox.run(&pick.replace("PRESET", ""), &["--yes", "side"]).exits(0).prints("`--answer side=VALUE`");
    assert_eq!(sandbox.run(&pick.replace("PRESET", "preset=left"), &["--yes", "side"]).stdout, "[left]\n");
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_an_error() {
    let sandbox = Sandbox::new();
    let workflow = sandbox.workflow("workflow w { print Hello }");
    let into_full_disk = |words: &[&str]| {
        let full = std::fs::File::create("/dev/full").unwrap();
        RunResult::from(sandbox.command(words).stdout(full).output().unwrap())
            .exits(4)
            .prints_error("cannot write to standard");
    };
    for format in ["text", "json", "html", "sarif", "github", "gitlab"] {
        into_full_disk(&["run", &workflow, "--format", format]);
        into_full_disk(&["show", "last", "--format", format]);
    }
    for words in [&["plan", &workflow][..], &["graph", &workflow], &["resume", "last"], &["runs"], &["list"], &["-h"]] {
        into_full_disk(words);
    }
    sandbox.moot(&["show", "last"]).exits(0).prints("Hello");
}

#[test]
fn a_failure_that_becomes_a_gap_says_once_what_to_do() {
    let model = Model::start(|_| Response::json(401, json!({"error": {"message": "Incorrect API key provided"}})));
    let sandbox = Sandbox::new().model(&model);
    let kdl = r#"workflow w {
        agent one on-fail=continue { prompt One }
        print first
        agent two on-fail=continue { prompt Two }
        print second
    }"#;
    let report = sandbox.run_json(kdl, &[]).json();
    let hint = report["gaps"][1]["hint"].as_str().unwrap();
    assert!(hint.contains("OPENAI_API_KEY"), "{report:#}");
    for format in ["text", "sarif"] {
        let ran = sandbox.moot(&["show", "last", "--format", format]);
        assert_eq!(ran.stdout.matches(hint).count(), 1, "{ran}");
    }
}

#[test]
fn a_model_s_text_stays_text_in_a_comment_and_on_the_page() {
    let github = github(Sandbox::branch(&[], &[("a.py", "a = 1\n")]));
    let model = Model::saying("A <details> tag in __init__ is never closed.");
    let sandbox = github.log_in(Sandbox::new().model(&model));
    let kdl = r#"workflow w {
        arg target
        action change change.load target=$args.target
        agent said { prompt Look }
        print $said
        confirm post { action sent forge.comment change=$change body="{{ said }}\n\n**The end.**" }
    }"#;
    let ran = sandbox.run(kdl, &[&github.url(), "--yes", "post", "--format", "html"]).exits(0);
    let posted = github.writes()[0].json()["body"].as_str().unwrap().to_owned();
    assert!(posted.starts_with("A &lt;details> tag in \\_\\_init\\_\\_ is never closed.\n\n**The end.**"), "{posted}");
    ran.prints(r#"["p","A \u003cdetails> tag in __init__ is never closed."]"#);
}
