use super::*;
use crate::support::{Forge, github};

const PUSH: &str = r#"action report files.write path=report.md text=Fine
    action saved git.commit paths=$report.path message="Add the report"
    confirm go { action sent git.push change=$change commit=$saved.sha }
    result sent=$sent"#;

fn with_remote() -> Sandbox {
    let project = project();
    project.git(&["init", "-q", "--bare", "-b", "main", "../remote"]);
    project.git(&["remote", "add", "origin", "../remote"]);
    project.git(&["push", "-q", "origin", "main"]);
    project
}

fn remote_refs(project: &Sandbox) -> String {
    project.git(&["ls-remote", "origin"])
}

#[test]
fn a_push_is_shown_waits_for_a_yes_and_happens_once() {
    let project = with_remote();
    let before = remote_refs(&project);
    let asked = project.run(&workflow(PUSH), &[]).exits(3).to_string();
    assert!(asked.contains("branch `feature`") && asked.contains("Add the report"), "{asked}");
    assert_eq!(remote_refs(&project), before);
    for pushed in [true, false] {
        let sha = project.git(&["rev-parse", "HEAD"]);
        let expected = json!({"pushed": pushed, "sha": sha, "remote": "origin", "branch": "feature"});
        assert_eq!(result(project.run_json(&workflow(PUSH), &["--yes", "go"]))["sent"], expected);
        assert!(remote_refs(&project).contains(&format!("{sha}\trefs/heads/feature")));
    }
}

#[test]
fn a_push_is_never_forced() {
    let project = with_remote();
    project.commit("Theirs", &[]).git(&["push", "-q", "origin", "feature"]);
    project.git(&["reset", "-q", "--hard", "HEAD^"]);
    project.git(&["config", "remote.origin.push", "+refs/heads/*:refs/heads/*"]);
    let before = remote_refs(&project);
    project.run(&workflow(PUSH), &["--yes", "go"]).exits(4).prints_error("git push failed");
    assert_eq!(remote_refs(&project), before);
}

#[test]
fn nothing_is_pushed_to_the_default_branch_whatever_its_name() {
    let project = with_remote();
    project.git(&["push", "-q", "origin", "feature"]);
    project.git(&["-C", "../remote", "symbolic-ref", "HEAD", "refs/heads/feature"]);
    let before = remote_refs(&project);
    for branch in ["feature", "main"] {
        project.git(&["checkout", "-q", branch]);
        project
            .run(&workflow(PUSH), &["--yes", "go"])
            .exits(4)
            .prints_error(&format!("`{branch}` is the default branch"));
    }
    assert_eq!(remote_refs(&project), before);
}

#[test]
fn a_request_takes_a_push_only_on_the_reviewed_head_and_a_comment_after_it() {
    let forge = github(project());
    forge.state().repository.git(&["checkout", "-q", "main"]);
    let clone = forge.git_clone(&["--branch", "feature"]);
    let steps = workflow(&format!("{PUSH}\nconfirm post {{ action said forge.comment change=$change body=Done }}"));
    let run = || clone.run(&steps, &[&forge.url(), "--yes", "go"]);

    clone.git(&["init", "-q", "--bare", "../fork"]);
    clone.git(&["push", "-q", "../fork", "origin/main:refs/heads/feature"]);
    clone.git(&["config", "remote.origin.pushurl", "../fork"]);
    run().exits(4).prints_error("has moved from");

    clone.git(&["config", "--unset", "remote.origin.pushurl"]);
    run().exits(3);
    clone.moot(&["resume", "last", "--approve", "post"]).exits(0);
    assert_eq!(forge.state().repository.git(&["rev-parse", "feature"]), clone.git(&["rev-parse", "HEAD"]));
    assert_eq!(forge.posted().len(), 1);
}
