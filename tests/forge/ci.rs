//! Inside a job for a request, nothing needs to be named.

use serde_json::json;

use super::{COMMENT, publishing, refusal, result, shop, workflow};
use crate::support::{Forge, JOB_TOKEN, Mock, Sandbox, TOKEN, gitea, github, gitlab};

const FACTS: &str = "result kind=$change.kind added=$change.additions searchable=$change.searchable";

/// A detached checkout, with no host or token named by the user.
pub fn checkout(mock: &Mock, options: &[&str]) -> Sandbox {
    let clone = mock.git_clone(options);
    clone.git(&["checkout", "-q", "--detach"]);
    clone.git(&["branch", "-q", "-D", "feature"]);
    ["GH_HOST", "GH_TOKEN", "GITLAB_HOST", "GITLAB_TOKEN"].into_iter().fold(clone, |clone, name| clone.env(name, ""))
}

pub fn actions(sandbox: Sandbox, site: &str, repository: &str, git_ref: &str) -> Sandbox {
    let sandbox =
        sandbox.env("GITHUB_ACTIONS", "true").env("GITHUB_SERVER_URL", site).env("GITHUB_REPOSITORY", repository);
    sandbox.env("GITHUB_REF", git_ref).env("GITHUB_HEAD_REF", "feature").env("GITHUB_BASE_REF", "main")
}

#[test]
fn github_actions_reviews_its_request_from_a_shallow_checkout_and_posts_once() {
    let github = github(shop());
    github.state().is_app = true;
    let job = actions(checkout(&github, &["--depth=1"]), &github.site(), github.path, "refs/pull/7/merge")
        .env("GITHUB_TOKEN", TOKEN);
    assert_eq!(result(job.run_json(&workflow(FACTS), &[])), json!({ "kind": "pull", "added": 5, "searchable": true }));
    for existed in [false, true] {
        assert_eq!(result(job.run_json(&publishing("", COMMENT), &["--yes", "post"]))["posted"]["existed"], existed);
    }
    assert_eq!(github.posted().len(), 1);
    assert_eq!(result(job.run_json(&workflow(FACTS), &["workspace"]))["kind"], "workspace");
}

#[test]
fn a_job_on_the_base_branch_finds_its_request_in_the_event() {
    let github = github(shop());
    let job =
        actions(Sandbox::new(), &github.site(), github.path, "refs/heads/main").env("GITHUB_EVENT_PATH", "event.json");
    for event in [json!({ "pull_request": { "number": 7 } }), json!({ "issue": { "number": 7, "pull_request": {} } })] {
        job.write("event.json", event.to_string());
        assert_eq!(result(job.run_json(&workflow(FACTS), &[]))["kind"], "pull");
    }
}

#[test]
fn a_job_that_cannot_read_its_request_uses_the_checkout_or_says_what_to_fetch() {
    let github = github(shop());
    github.fault(|_, _| refusal(404, "Not Found"));
    let job = |options| actions(checkout(&github, options), &github.site(), github.path, "refs/pull/7/merge");
    job(&["--depth=1"]).run(&workflow(FACTS), &[]).exits(4).prints_error("GITHUB_TOKEN").prints_error("fetch-depth: 0");
    let on_base = job(&[]);
    on_base.git(&["checkout", "-q", "main"]);
    on_base.run(&workflow(FACTS), &[]).exits(4).prints_error("GITHUB_TOKEN");
    assert_eq!(
        result(job(&[]).run_json(&workflow(FACTS), &[])),
        json!({ "kind": "branch", "added": 5, "searchable": true })
    );
}

#[test]
fn gitlab_ci_reviews_with_the_job_token_and_posts_with_a_real_one() {
    let gitlab = gitlab(shop());
    let job = checkout(&gitlab, &["--depth=1"]).env("GITLAB_CI", "true").env("CI_SERVER_URL", gitlab.site());
    let job = job
        .env("CI_MERGE_REQUEST_PROJECT_PATH", gitlab.path)
        .env("CI_MERGE_REQUEST_IID", "7")
        .env("CI_JOB_TOKEN", JOB_TOKEN);
    let report = job.run_json(&workflow(FACTS), &[]).exits(0).json();
    assert_eq!((&report["status"], &report["result"]["added"]), (&json!("done"), &json!(5)));
    job.run(&publishing("", COMMENT), &["--yes", "post"]).exits(4).prints_error("the scope `api`");
    job.env("GITLAB_TOKEN", TOKEN).run(&publishing("", COMMENT), &["--yes", "post"]).exits(0);
    assert_eq!(gitlab.posted().len(), 1);
}

#[test]
fn gitea_actions_is_told_from_github_s() {
    let Some(gitea) = gitea(shop()) else { return };
    let site = gitea.url().replace(&format!("/{}/pulls/1", gitea.path), "");
    let job = actions(gitea.log_in(Sandbox::new()), &site, &gitea.path, "refs/pull/1/head")
        .env("GITEA_HOST", "")
        .env("GITEA_ACTIONS", "true");
    job.git(&["clone", "-q", "--depth=1", "--branch=feature", &gitea.remote("bot", &gitea.path), "."]);
    assert_eq!(result(job.run_json(&workflow(FACTS), &[])), json!({ "kind": "pull", "added": 5, "searchable": true }));
    job.run(&publishing("", COMMENT), &["--yes", "post"]).exits(0);
    assert_eq!(gitea.posted().len(), 1);
}
