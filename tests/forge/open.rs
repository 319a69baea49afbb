//! `forge.open` and `forge.pull`.

use serde_json::{Value, json};

use super::{mocks, refusal, result, shop};
use crate::support::{Forge, RunResult, Sandbox, gitea, github};

const PULL: &str = "workflow find { action pull forge.pull; result pull=$pull; }";

fn open(sandbox: &Sandbox, body: &str) -> RunResult {
    let action = format!("action opened forge.open title=\"Greet @all\" body=\"{body}\" draft=#true");
    sandbox.run_json(
        &format!("workflow open {{ confirm post ask=Open {{ {action}; }}; result opened=$opened; }}"),
        &["--yes", "post"],
    )
}

#[test]
fn a_request_is_opened_once_and_then_found() {
    for mock in mocks(shop) {
        mock.state().state = "none";
        let clone = mock.git_clone(&[]);
        assert_eq!(result(clone.run_json(PULL, &[]))["pull"], Value::Null);
        for existed in [false, true] {
            let expected = json!({ "url": mock.url(), "number": 7, "forge": mock.name(), "discussion": null, "existed": existed, "superseded": false });
            assert_eq!(result(open(&clone, "/merge"))["opened"], expected);
        }
        let found = result(clone.run_json(PULL, &[]))["pull"].clone();
        assert_eq!(
            [&found["url"], &found["draft"], &found["base"]],
            [&json!(mock.url()), &json!(true), &json!("main")]
        );
        assert!(mock.writes().len() == 1 && found["title"].as_str().unwrap().ends_with("Greet @\u{200b}all"));
    }
}

#[test]
fn on_gitea_a_draft_is_opened_by_its_title() {
    let Some(gitea) = gitea(shop()) else { return };
    let clone = gitea.log_in(Sandbox::new()).env("GITEA_TOKEN", gitea.token("alice"));
    clone.git(&["clone", "-q", "--branch=feature", &gitea.remote("alice", &gitea.path), "."]);
    assert_eq!(result(open(&clone, "Why"))["opened"]["existed"], true);
    clone.git(&["checkout", "-q", "-b", "more/work"]);
    open(&clone, "Why").exits(4).prints_error("push the branch first");
    clone.git(&["push", "-q", "origin", "more/work"]);
    assert_eq!(result(open(&clone, "Why"))["opened"]["number"], 2);
    assert_eq!(result(clone.run_json(PULL, &[]))["pull"]["draft"], true);
}

#[test]
fn nothing_is_opened_from_a_branch_that_is_not_pushed() {
    for mock in mocks(shop) {
        mock.state().state = "none";
        let clone = mock.git_clone(&[]);
        open(clone.commit("Local", &[("local.py", "")]), "Why").exits(4).prints_error("push the branch first");
        assert!(mock.writes().is_empty());
    }
    open(&shop(), "Why").exits(4).prints_error("no branch to open a request from");
    assert_eq!(result(shop().run_json(PULL, &[]))["pull"], Value::Null);
}

#[test]
fn a_long_description_goes_on_in_a_comment_even_when_the_answer_is_lost() {
    let github = github(shop());
    github.state().state = "none";
    github.fault(|request, forge| {
        let answer = forge();
        if request.method == "POST" { refusal(502, "Bad gateway") } else { answer }
    });
    let clone = github.git_clone(&[]);
    for _ in 0..2 {
        open(&clone, "{{ 'word ' * 14000 }}").exits(0);
    }
    let words = github.state().description.matches("word").count();
    assert_eq!((words + github.posted()[0].body.matches("word").count(), github.writes().len()), (14000, 2));
}

#[test]
fn an_optional_request_is_none_where_the_forge_refuses() {
    let github = github(shop());
    github.fault(|_, _| refusal(401, "Bad credentials"));
    let clone = github.git_clone(&[]);
    clone.run(PULL, &[]).prints_error("Bad credentials");
    let optional = r#"workflow find { action pull forge.pull optional=#true; print "found {{ pull }}"; }"#;
    clone.run(optional, &[]).exits(0).prints("found none").prints_error("as if this branch had no request");
}

#[test]
fn a_request_that_cannot_be_shown_fails_alone_under_on_fail_continue() {
    let workflow = r#"workflow open {
        confirm post { action opened forge.open title=Greet body=Why on-fail=continue; }
        print "By hand, since {{ errors.opened }}"
    }"#;
    shop().run(workflow, &["--yes", "post"]).exits(0).prints("By hand, since there is no branch");
}
