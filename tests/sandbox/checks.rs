use std::net::TcpListener;

use super::*;

const CHECKS: &str = r#"import "moot:std/checks.kdl"
workflow w {
    arg target default=branch
    action change change.load $args.target
    EDIT
    call checks run-checks $change
    result $checks.runs $checks.checked failures="{{ checks.failures | pluck('name') }}"
}"#;

fn making(makefile: &str) -> Sandbox {
    Sandbox::branch(&[("Makefile", makefile)], &[("a.txt", "two\n")])
}

fn check(project: &Sandbox) -> (Value, String) {
    let ran = project.run_json(&CHECKS.replace("EDIT", ""), &[]).exits(0);
    (ran.json()["result"].take(), format!("{}{}", ran.json()["warnings"], ran.stderr))
}

#[test]
fn checks_share_a_copy_and_leave_nothing_behind() {
    for kind in kinds() {
        let project = making("build:\n\ttouch app.pyc\ntest:\n\trm app.pyc a.txt\n");
        let temporary = project.home().join("tmp");
        fs::create_dir(&temporary).unwrap();
        let project = project.configured(&format!("sandbox {kind}")).env("TMPDIR", temporary.to_str().unwrap());
        let (checks, _) = check(&project);
        assert_eq!(json!([checks["runs"][0]["ok"], checks["runs"][1]["ok"]]), json!([true, true]), "{checks}");
        assert_eq!(project.git(&["status", "--porcelain"]), "");
        assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);
    }
}

#[test]
fn a_check_sees_what_the_run_has_written() {
    let edit = r#"call before run-checks $change; action saved files.write path="a.txt" text=bad"#;
    let ran = making("test:\n\t! grep bad a.txt\n").run_json(&CHECKS.replace("EDIT", edit), &[]);
    assert_eq!(ran.exits(0).json()["result"]["failures"], json!(["make test"]));
}

#[test]
fn a_check_that_meets_a_wall_has_not_run_and_the_advice_opens_it() {
    let database = TcpListener::bind("127.0.0.1:0").unwrap();
    let connect =
        format!("perl -MIO::Socket -e 'IO::Socket::INET->new(\"{}\") or die $$!'", database.local_addr().unwrap());
    for kind in kinds() {
        let project = making(&format!("test:\n\t{connect}\n")).configured(&format!("sandbox {kind}"));
        let (checks, warnings) = check(&project);
        let run = &checks["runs"][0];
        assert_eq!(
            json!([run["ran"], run["blocked"], checks["checked"], checks["failures"]]),
            json!([false, true, false, []])
        );
        assert!(
            warnings.contains("`make test` has not run") && warnings.contains("sandbox network=#true"),
            "{warnings}"
        );
        assert_eq!(check(&project.configured(&format!("sandbox {kind} network=#true"))).0["runs"][0]["ok"], true);
    }
}

#[test]
fn a_failure_of_the_code_s_own_is_not_put_down_to_the_walls() {
    let recipes =
        ["cat missing.txt", "cat /no/such/file", "./a.txt", "echo Network is unreachable; echo AssertionError; false"];
    for recipe in recipes {
        let (checks, _) = check(&making(&format!("test:\n\t{recipe}\n")));
        assert_eq!(checks["failures"], json!(["make test"]), "{checks}");
    }
}

#[test]
fn an_ignored_file_is_in_the_copy_once_it_is_opened() {
    let project = making("test:\n\tcat generated/api.txt\n");
    project.commit("Ignore", &[(".gitignore", "generated\n")]).write("generated/api.txt", "");
    assert!(check(&project).1.contains("which git ignores"));
    let opening = format!("sandbox {{ read {:?} }}", project.dir().join("generated/api.txt"));
    assert_eq!(check(&project.configured(&opening)).0["runs"][0]["ok"], true);
}

#[test]
fn without_a_sandbox_no_check_runs_even_through_a_plain_command_run() {
    let project = choice::refusing_namespaces(making("test:\n\ttouch ~/ran\n")).configured("sandbox bubblewrap");
    let (checks, warnings) = check(&project);
    assert!(checks["checked"] == false && warnings.contains("no sandbox can start"), "{warnings}");
    let by_hand = r#"workflow w {
        action change change.load
        action known checks.discover $change
        each runs in=$known as=check { action ran command.run $check.argv }
        result $runs
    }"#;
    assert_eq!(project.run_json(by_hand, &[]).exits(0).json()["result"]["runs"][0]["ran"], false);
    assert!(!project.home().join("ran").exists());
}

#[test]
fn a_check_whose_tool_is_not_installed_has_not_run() {
    for recipe in ["no-such-linter .", "true && no-such-linter ."] {
        let (checks, warnings) = check(&making(&format!("lint:\n\t{recipe}\n")));
        assert_eq!(json!([checks["runs"][0]["ran"], checks["failures"]]), json!([false, []]), "{checks}");
        assert!(warnings.contains("`no-such-linter` is not installed"), "{warnings}");
    }
    assert_eq!(check(&making("lint:\n\t./deleted.sh\n")).0["failures"], json!(["make lint"]));
}
