use super::*;

fn kind(project: &Sandbox) -> Value {
    project.moot(&["doctor", "--format", "json"]).json()["sandbox"][0].take()
}

/// Like a bubblewrap that is installed where user namespaces are refused.
pub fn refusing_namespaces(project: Sandbox) -> Sandbox {
    let bin = project.home().join("bin");
    script(&project, &bin.join("bwrap"), "echo 'bwrap: no namespaces' >&2; exit 1");
    with_on_path(project, &bin)
}

#[test]
fn where_bubblewrap_cannot_start_landlock_applies() {
    assert_eq!(kind(&project())["value"], kinds().next().unwrap());
    let project = refusing_namespaces(project());
    assert_eq!(kind(&project), json!({"name": "kind", "value": "landlock", "why": "bubblewrap: bwrap: no namespaces"}));
    succeeds(&shown(&project, ["cat a.txt"])[0], "two\n");
}

#[test]
fn where_none_starts_nothing_runs_until_the_user_opts_out() {
    let project = refusing_namespaces(project()).configured("sandbox bubblewrap");
    let marker = project.home().join("marker");
    let touch = format!("touch {} new", marker.display());
    let [result] = shown(&project, [&touch]);
    assert!(result.starts_with("Not run: no sandbox can start") && !marker.exists(), "{result}");
    project.moot(&["doctor"]).prints("warning: no sandbox can start (bubblewrap: bwrap: no namespaces)");

    let project = project.configured("sandbox none");
    succeeds(&shown(&project, [&touch])[0], "");
    assert!(marker.exists() && !project.dir().join("new").exists());
    assert_eq!(kind(&project)["why"], "commands run with your rights");
}

#[test]
fn a_repository_cannot_open_the_walls_and_mistakes_are_named() {
    let theirs = Sandbox::branch(&[(".moot/config.kdl", "sandbox none")], &[("a.txt", "")]);
    theirs.run(WORKFLOW, &[]).exits(2).prints_error("cannot change the sandbox");
    let mine = project().configured(r#"sandbox landlok { read "data"; open "/" }"#);
    mine.run(WORKFLOW, &[]).exits(2).prints_error("`landlock`").prints_error("not absolute").prints_error("`open`");
}
