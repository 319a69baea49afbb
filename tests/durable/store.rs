//! The database itself.

use rusqlite::Connection;

use super::*;

const HELLO: &str = "workflow w { print hello }";

#[test]
fn a_newer_or_foreign_store_is_refused_untouched() {
    let newer = Sandbox::new();
    let foreign = Sandbox::new().configured("");
    let text = Sandbox::new();
    newer.run(HELLO, &[]).exits(0);
    Connection::open(store_file(&newer)).unwrap().execute_batch("PRAGMA user_version = 2").unwrap();
    Connection::open(store_file(&foreign)).unwrap().execute_batch("CREATE TABLE recipes (name)").unwrap();
    text.write(store_file(&text), "Not a database, but somebody's notes.");
    for (sandbox, why) in [(newer, "newer moot"), (foreign, "not a store"), (text, "not a store")] {
        let before = fs::read(store_file(&sandbox)).unwrap();
        assert_eq!(sandbox.run(HELLO, &[]).exits(2).prints_error(why).stdout, "");
        sandbox.moot(&["runs"]).exits(2).prints_error(why);
        assert!(fs::read(store_file(&sandbox)).unwrap() == before);
    }
}

#[test]
fn runs_that_start_together_make_one_store_and_share_it() {
    let model = Model::saying("said");
    let sandbox = Sandbox::new().model(&model);
    let workflow = sandbox.workflow(PAUSED);
    let start =
        |_| sandbox.command(&["run", &workflow, "--yes", "go"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    for child in Vec::from_iter((0..8).map(start)) {
        RunResult::from(child.unwrap().wait_with_output().unwrap()).exits(0).prints("said true said");
    }
    assert_eq!(statuses(&sandbox), ["done"; 8]);
}

#[test]
fn a_home_that_cannot_be_written_is_a_clear_error() {
    let sandbox = Sandbox::new();
    let home = sandbox.write("file", "").dir().join("file/moot");
    sandbox
        .env("MOOT_HOME", home.to_str().unwrap())
        .run(HELLO, &[])
        .exits(2)
        .prints_error("file/moot")
        .prints_error("MOOT_HOME");
}

#[test]
#[cfg(unix)]
fn a_full_disk_is_a_clear_error_and_the_run_can_be_resumed() {
    let sandbox = Sandbox::new();
    sandbox.write("large.txt", "A line of text.\n".repeat(20_000));
    let kdl = "workflow w { action change change.load target=large.txt on-fail=continue; print loaded }";
    // With the signal ignored, a write past the limit fails as one to a full disk does.
    let script = r#"trap '' XFSZ; ulimit -f 600; exec "$0" run "$1""#;
    let mut shell = sandbox.program("sh");
    let output = shell.args(["-c", script, env!("CARGO_BIN_EXE_moot"), &sandbox.workflow(kdl)]).output();
    RunResult::from(output.unwrap()).exits(4).prints_error("store.db").prints_error("disk may be full");
    resume(&sandbox, &[]).exits(0).prints("loaded");
}

#[test]
#[cfg(unix)]
fn the_store_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::new();
    sandbox.run(HELLO, &[]).exits(0);
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(sandbox.home().join("moot")), mode(store_file(&sandbox))), (0o700, 0o600));
}

#[test]
fn the_least_recently_used_goes_first_and_never_a_suspended_run() {
    let model = Model::saying("word ".repeat(30_000));
    let sandbox = Sandbox::new().model(&model).configured("cache-mib 1");
    let is_cached = |word: &str| {
        let kdl = format!("workflow w {{ agent a {{ prompt {word} }}; result {word}=1 }}");
        sandbox.run_json(&kdl, &[]).exits(0).json()["usage"]["cached_calls"] == 1
    };
    let waiting = r#"workflow w { action change change.load target=notes.txt; confirm go; print $change }"#;
    let suspended = sandbox.write("notes.txt", "kept").run_json(waiting, &[]).exits(3).json()["run"].clone();
    let order = ["often", "once", "often", "other", "often", "another", "often", "once"];
    assert_eq!(order.map(is_cached), [false, false, true, false, true, false, true, false]);
    assert!(fs::metadata(store_file(&sandbox)).unwrap().len() <= 1 << 20);
    sandbox.write("notes.txt", "changed");
    sandbox.moot(&["resume", suspended.as_str().unwrap(), "--approve", "go"]).exits(0).prints("kept");
}

/// The dump is of a released format: never make it anew.
#[test]
fn a_run_suspended_in_format_1_still_resumes() {
    let model = Model::saying("after");
    let sandbox = Sandbox::new().model(&model).configured("");
    let dump = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/durable/format-1.sql")).unwrap();
    Connection::open(store_file(&sandbox)).unwrap().execute_batch(&dump).unwrap();
    sandbox.moot(&["show", "last"]).exits(0).prints_error("Go on?");
    resume(&sandbox, &["--approve", "go"]).exits(0).prints("before after");
    assert_eq!(model.steps(), ["second"]);
    assert!(model.asked()[0].text().contains("as reviewed"));
}
