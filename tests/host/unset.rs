//! When no model is set.

use super::*;

#[test]
fn the_error_comes_alone_before_any_work_and_offers_the_assistant_first() {
    let sandbox = project();
    let commands: [&[&str]; 7] = [
        &["review"],
        &["plain"],
        &["mithrandir"],
        &["review-council"],
        &["mx-team-review", "main..feature"],
        &["lotc", "council", "review", "src"],
        &["diffwarden", "review", "workspace"],
    ];
    for words in commands {
        let ran = sandbox.moot(&[&["run"], words].concat()).exits(2);
        assert!(ran.stderr.starts_with("error: no model is set") && ran.stdout.is_empty(), "{words:?}: {ran}");
        assert!(ran.stderr.find("moot skill install").unwrap() < ran.stderr.find("API_KEY").unwrap());
        assert!(ran.stderr.contains("MOOT_MODEL:\n    - your coding assistant"), "the hint's list is indented: {ran}");
    }
    let effects_first = r#"workflow w {
        action note files.write path="note.txt" text="x"
        confirm go { agent one { prompt "Hello." } }
    }"#;
    sandbox.run(effects_first, &[]).exits(2).prints_error("no model is set");
    assert!(!sandbox.dir().join("note.txt").exists());
    assert_eq!(sandbox.moot(&["runs", "--format", "json"]).json(), json!([]));
}

#[test]
fn a_run_that_asks_no_model_needs_none() {
    let sandbox = project();
    sandbox.moot(&["run", "review", "local"]).exits(0).prints("Nothing to review");
    sandbox.moot(&["run", "diffwarden", "help"]).exits(0);
    sandbox.run(r#"workflow w { confirm go { agent one { prompt "Hello." } } }"#, &["--deny", "go"]).exits(0);
    let only_on_failure = r#"workflow w {
        action check command.run argv="{{ ['true'] }}"
        stop "Fine." when=check.ok
        agent one { prompt "Why did it fail?" }
    }"#;
    sandbox.run(only_on_failure, &[]).exits(0).prints("Fine.");
}
