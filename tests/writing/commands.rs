use super::*;

fn running(script: &str, properties: &str) -> String {
    let argv = format!("{{{{ ['sh', '-c', {script:?}] }}}}");
    workflow(&format!("action ran command.run argv={argv:?} {properties}\nresult ran=$ran"))
}

fn ran(project: &Sandbox, script: &str, properties: &str) -> Value {
    result(project.run_json(&running(script, properties), &[]))["ran"].take()
}

/// Starts a grandchild, and notes its id once it runs.
const SPAWN: &str = "sleep 300 & echo $! > id; mv id grandchild";

fn wait_for_the_grandchild_to_end(project: &Sandbox) {
    let id = project.read("grandchild");
    let is_alive = || {
        let state = project.program("ps").args(["-o", "stat=", "-p", id.trim()]).output().map(|ps| ps.stdout);
        let state = state.map(|state| String::from_utf8(state).unwrap());
        let listed = || fs::read_to_string(format!("/proc/{}/stat", id.trim())).unwrap_or_default();
        state.unwrap_or_else(|_| listed()).contains(['S', 'R'])
    };
    wait_until(|| !is_alive());
}

#[test]
fn a_failing_command_is_a_value() {
    let expected = json!({"ok": false, "ran": true, "code": 3, "output": "out\nerr\n", "timed_out": false,
        "sandboxed": null, "blocked": null,
        "command": "sh -c 'echo out; echo err >&2; exit 3'"});
    assert_eq!(ran(&project(), "echo out; echo err >&2; exit 3", ""), expected);
}

#[test]
fn no_shell_reads_the_arguments_and_a_missing_program_is_data() {
    let steps = r#"action said command.run argv="{{ ['echo', '$HOME; *'] }}"
        action absent command.run argv=no-such-program
        result said=$said.output ran=$absent.ran"#;
    assert_eq!(result(project().run_json(&workflow(steps), &[])), json!({"said": "$HOME; *\n", "ran": false}));
}

#[test]
fn a_command_gets_no_credential_and_its_output_shows_none() {
    let project = project().env("GH_TOKEN", "the-forge-token").env("COPY", "x the-forge-token").env("PLAIN", "kept");
    project.write("leak", "the-forge-token");
    let output = ran(&project, "echo [$GH_TOKEN$COPY$PLAIN]; cat leak", "")["output"].take();
    assert!(output.as_str().unwrap().starts_with("[kept]\n[SECRET:"), "{output}");
}

#[test]
fn a_command_that_ends_or_times_out_leaves_no_grandchild() {
    for (script, timed_out) in [(SPAWN.to_owned(), false), (format!("{SPAWN}; wait"), true)] {
        let project = project();
        let ran = ran(&project, &script, if timed_out { "seconds=2" } else { "" });
        assert_eq!(json!([ran["timed_out"], ran["ok"]]), json!([timed_out, !timed_out]));
        wait_for_the_grandchild_to_end(&project);
    }
}

#[test]
fn a_run_that_is_cancelled_or_killed_leaves_no_grandchild() {
    use rustix::process::{Pid, Signal, kill_process};
    for signal in [Signal::INT, Signal::KILL] {
        let project = project();
        let mut moot = project.command(&["run", &project.workflow(&running(&format!("{SPAWN}; wait"), ""))]);
        let mut moot = moot.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until(|| project.dir().join("grandchild").exists());
        kill_process(Pid::from_child(&moot), signal).unwrap();
        moot.wait().unwrap();
        wait_for_the_grandchild_to_end(&project);
    }
}

#[test]
fn a_command_is_ended_even_if_moot_is_killed_as_it_starts() {
    // Whether the command runs before moot goes on is up to the scheduler, so one try would show little.
    let project = project();
    let workflow = project.workflow(&running("echo $$ > grandchild; kill -9 $PPID; exec sleep 300", ""));
    for _ in 0..60 {
        let status = project.command(&["run", &workflow]).stderr(Stdio::null()).status().unwrap();
        assert_eq!(status.code(), None);
        wait_for_the_grandchild_to_end(&project);
    }
}

#[test]
fn endless_output_is_stopped_at_the_limit() {
    let ran = ran(&project(), "yes", "");
    let output = ran["output"].as_str().unwrap();
    assert!(ran["ok"] == false && output.len() < 70_000 && output.contains("limit of 16 MiB"));
    project().run(&running("true", "seconds=3601"), &[]).exits(2).prints_error("limit of 3600");
}

#[test]
fn someone_else_s_change_runs_nothing_without_a_yes() {
    let project = project();
    project.write("../their.diff", project.git(&["diff", "main"]) + "\n");
    let steps = running("touch marker", "");
    project.run(&steps, &["../their.diff"]).exits(3).prints_error("--approve run_commands");
    let declined = result(project.run_json(&steps, &["../their.diff", "--deny", "run_commands"]));
    assert!(declined["ran"]["ran"] == false && !project.dir().join("marker").exists());
    project.run(&steps, &["../their.diff", "--yes", "run_commands"]).exits(0);
    assert!(project.dir().join("marker").exists());
}

#[test]
fn a_command_for_a_change_runs_only_where_that_is_checked_out() {
    let project = project();
    project.git(&["checkout", "-q", "main"]);
    let ran = result(project.run_json(&running("true", "change=$change"), &["feature"]))["ran"].take();
    assert_eq!(ran["output"], "Not run: the change is not checked out.");
}

#[test]
fn the_question_is_asked_once_in_a_run() {
    let project = project();
    project.write("../their.diff", project.git(&["diff", "main"]) + "\n");
    let steps =
        workflow("action one command.run argv=pwd\nconfirm pause\naction two command.run argv=pwd\nprint $two.ok");
    project.run(&steps, &["../their.diff"]).exits(3);
    project.moot(&["resume", "last", "--approve", "run_commands"]).exits(3).prints_error("--approve pause");
    project.moot(&["resume", "last", "--approve", "pause"]).exits(0).prints("true");
}

#[test]
fn an_interrupted_command_runs_again_only_when_told_to() {
    for (properties, answer, runs) in [("", "--approve", 2), ("", "--deny", 1), ("rerun=#true", "", 2)] {
        let project = project();
        let script = "echo x >> count; test -e begun || { touch begun; sleep 300; }";
        kill_when(&project, &running(script, properties), || project.dir().join("begun").exists());
        if answer.is_empty() {
            project.moot(&["resume", "last"]).exits(0);
        } else {
            project.moot(&["resume", "last"]).exits(3).prints_error("was interrupted");
            project.moot(&["resume", "last", answer, "run_again"]).exits(0);
        }
        assert_eq!(project.read("count").lines().count(), runs);
    }
}
