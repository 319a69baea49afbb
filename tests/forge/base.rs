//! For a request, `.moot/` is the base's: the request cannot steer its own review.

use super::ci::{actions, checkout};
use super::{mocks, refusal};
use crate::support::{Forge, JOB_TOKEN, RunResult, Sandbox, TOKEN, gitea, github, gitlab};

const TEAM: &str = r#"import "parts/shared.kdl"
workflow team {
    arg target default=branch
    flag tone string default=unset
    call said shared
    text rules file="../docs/rules.md"
    print file="report.md"
}"#;

/// The request rewrites every file that the workflow `team` is made of, and adds two workflows.
pub fn steered() -> Sandbox {
    let files = |who: &str| {
        [
            (".moot/team.kdl", TEAM.replace("unset", &format!("unset-by-{who}"))),
            (".moot/parts/shared.kdl", format!("formation shared {{ result word={who} }}")),
            (".moot/report.md", format!("{who} {{{{ said.word }}}} {{{{ rules }}}} {{{{ args.tone }}}}")),
            (".moot/config.kdl", format!("workflow team {{ tone {who} }}")),
            ("docs/rules.md", who.into()),
        ]
    };
    let base = files("base");
    let head = files("head");
    let added = [".moot/added.kdl", ".moot/mithrandir.kdl"].map(|path| (path, "workflow added { print head }"));
    let base: Vec<_> = base.iter().map(|(path, text)| (*path, text.as_str())).collect();
    Sandbox::branch(&base, &head.iter().map(|(path, text)| (*path, text.as_str())).chain(added).collect::<Vec<_>>())
}

#[track_caller]
pub fn is_by(who: &str, ran: RunResult) -> RunResult {
    let ran = ran.exits(0);
    assert_eq!(ran.stdout.split_whitespace().collect::<Vec<_>>(), [who; 4], "{ran}");
    ran
}

#[test]
fn a_request_cannot_steer_its_review_through_a_workflow_its_parts_or_the_configuration() {
    for mock in mocks(steered) {
        let clone = mock.git_clone(&[]);
        for (workflow, target) in [("team", &*mock.url()), ("team", "#7"), ("./docs/../.moot/team.kdl", "#7")] {
            is_by("base", clone.moot(&["run", workflow, target]))
                .prints_error("team.kdl: for a request, .moot/ is read");
        }
        is_by("base", clone.moot(&["run", "-C", "docs", "team", "#7"]));
        is_by("base", mock.log_in(Sandbox::new()).moot(&["run", "team", &mock.url()]));
    }
    let Some(gitea) = gitea(steered()) else { return };
    is_by("base", gitea.log_in(Sandbox::new()).moot(&["run", "team", &gitea.url()]));
}

#[test]
fn a_workflow_that_a_request_adds_neither_runs_nor_shadows_a_built_in_one() {
    let github = github(steered());
    let clone = github.git_clone(&[]);
    for called in ["added", ".moot/added.kdl"] {
        let ran = clone.moot(&["run", called, "#7"]).exits(2).prints_error("there is no workflow");
        let ran = ran.prints_error("read from its base").prints_error("`moot run .moot/added.kdl`");
        assert!(ran.stderr.starts_with("error:") && !ran.stderr.contains("give a path"), "{ran}");
    }
    clone.moot(&["run", "mithrandir", "#7", "--help"]).exits(0).prints("bless");
}

#[test]
fn a_workflow_kept_elsewhere_gets_the_base_s_configuration_whichever_word_is_the_target() {
    let github = github(steered());
    let kdl = "workflow team { flag pull string?; flag model string?; flag tone string; print $args.tone }";
    for words in [&["--pull", "#7"][..], &["--pull=#7"], &["--model", "#7"]] {
        assert_eq!(github.git_clone(&[]).run(kdl, words).exits(0).stdout, "base\n");
    }
}

#[test]
fn a_checkout_of_a_fork_or_without_remotes_is_no_more_trusted() {
    let github = github(steered());
    let clone = github.git_clone(&[]);
    clone.git(&["remote", "set-url", "origin", &format!("{}/fork-of-{}.git", github.site(), github.path)]);
    is_by("base", clone.moot(&["run", "team", &github.url()]));
    clone.git(&["remote", "remove", "origin"]);
    is_by("base", clone.moot(&["run", "team", &github.url()]));
}

#[test]
fn outside_its_repository_a_request_s_base_replaces_no_workflow_of_the_user_s() {
    let github = github(Sandbox::branch(
        &[".moot/mine.kdl", ".moot/mithrandir.kdl"].map(|path| (path, "workflow theirs { arg target; print theirs }")),
        &[("a.py", "a = 1\n")],
    ));
    let elsewhere = github.log_in(Sandbox::new());
    elsewhere.write(".moot/mine.kdl", "workflow mine { arg target; print mine }");
    elsewhere.moot(&["run", "mine", &github.url()]).exits(0).prints("mine");
    elsewhere.moot(&["run", "mithrandir", &github.url(), "--help"]).exits(0).prints("bless");
    github
        .git_clone(&[])
        .moot(&["run", "mithrandir", "#7"])
        .exits(0)
        .prints("theirs")
        .prints_error("`moot:mithrandir`");
}

#[cfg(unix)]
#[test]
fn only_the_base_s_links_are_followed() {
    use std::os::unix::fs::symlink;
    let repository = Sandbox::branch(&[("ci/team.kdl", "workflow team { arg target; print base }")], &[]);
    for (branch, folder) in [("main", "ci"), ("feature", "other")] {
        repository.git(&["checkout", "-q", branch]);
        symlink(folder, repository.dir().join(".moot")).unwrap();
        repository.commit("Link", &[("other/team.kdl", "workflow team { arg target; print head }")]);
    }
    let github = github(repository);
    assert_eq!(github.git_clone(&[]).moot(&["run", "team", "#7"]).exits(0).stdout, "base\n");
}

#[test]
fn a_local_run_reads_the_default_branch_and_asks_no_forge() {
    let github = github(steered());
    let clone = github.git_clone(&[]);
    clone.git(&["remote", "set-head", "origin", "main"]);
    is_by("base", clone.moot(&["run", "team"]));
    assert_eq!(github.requests().len(), 0);
}

#[test]
fn a_ci_job_reads_the_base_from_a_shallow_checkout_whatever_the_target() {
    let github = github(steered());
    let gitlab = gitlab(steered());
    let on_github = actions(checkout(&github, &["--depth=1"]), &github.site(), github.path, "refs/pull/7/merge");
    let on_gitlab = checkout(&gitlab, &["--depth=1"]).env("GITLAB_CI", "true").env("CI_SERVER_URL", gitlab.site());
    let on_gitlab = on_gitlab.env("CI_PROJECT_PATH", gitlab.path).env("CI_MERGE_REQUEST_IID", "7");
    for job in [on_github.env("GITHUB_TOKEN", TOKEN), on_gitlab.env("CI_JOB_TOKEN", JOB_TOKEN)] {
        is_by("base", job.moot(&["run", "team"]));
        is_by("base", job.moot(&["run", "team", "workspace"]));
    }
}

#[test]
fn a_job_that_cannot_read_its_request_uses_the_fetched_base_and_never_the_checkout() {
    let github = github(steered());
    github.fault(|_, _| refusal(404, "Not Found"));
    let job = |options| actions(checkout(&github, options), &github.site(), github.path, "refs/pull/7/merge");
    is_by("base", job(&[]).moot(&["run", "team"]));
    let shallow = job(&["--depth=1"]);
    shallow.moot(&["run", "team"]).exits(2).prints_error("GITHUB_TOKEN").prints_error("fetch-depth: 0");
    let kdl = "workflow team { flag tone string default=unset; print $args.tone }";
    shallow.run(kdl, &[]).exits(0).prints("unset").prints_error("going on without .moot/config.kdl");
}
