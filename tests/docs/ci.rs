//! The GitHub Action, the CI templates and the pre-commit hooks. Their scripts run as they are written, against a
//! release on loopback. The build tools are stand-ins that install the binary under test.

use std::fs;
use std::process::Command;

use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::release::{Release, builds};
use super::{in_project, shell};
use crate::forge::ci::{actions, checkout};
use crate::support::{Forge, JOB_TOKEN, Mock, Model, RunResult, Sandbox, TOKEN, answer, github, gitlab, tool_path};

const UNUSED_FLAG: &str = "workflow team { flag idle; print Hello }\n";

/// Parses a file of this project with the YAML library that pre-commit brings.
pub fn yaml(path: &str) -> Option<Value> {
    let python = tool_path("MOOT_TEST_PRE_COMMIT_PYTHON")?;
    let script = "import json, sys, yaml; json.dump(yaml.safe_load(open(sys.argv[1])), sys.stdout)";
    let ran =
        RunResult::from(Command::new(python).env_clear().args(["-c", script]).arg(in_project(path)).output().unwrap());
    Some(ran.exits(0).json())
}

pub fn shop() -> Sandbox {
    Sandbox::branch(&[("cart.py", "total = 0\n")], &[("cart.py", "total = eval(text)\n")])
}

pub fn reviewer() -> Model {
    let finding = json!({
        "path": "cart.py", "quote": "eval(text)", "severity": "error", "message": "Runs its input.", "lane": "security",
    });
    Model::start(move |asked| match asked.step.ends_with("juror") {
        true => answer(json!({ "choice": "STANDS", "reason": "It does." })),
        false => answer(json!({ "findings": [finding] })),
    })
}

/// Runs the action's steps as a runner would, and returns the last script's result. The cache is a folder in `HOME`.
fn run_action(release: &Release, job: &Sandbox, inputs: Value) -> RunResult {
    let action = yaml("action.yml").unwrap();
    let temp = job.home().join("runner temp");
    let output = temp.join("output");
    job.write(&output, "");
    let expression = Regex::new(r"\$\{\{ (.+?) \}\}").unwrap();
    let input = |name: &str| inputs.get(name).unwrap_or(&action["inputs"][name]["default"]).as_str().unwrap();
    let evaluate = |found: &Captures| match &found[1] {
        "github.action_repository" => "acme/moot".to_owned(),
        other => input(other.strip_prefix("inputs.").unwrap()).replace("${{ github.token }}", TOKEN),
    };
    let mut is_cache_hit = false;
    let mut last = None::<RunResult>;
    for step in action["runs"]["steps"].as_array().unwrap() {
        let cache_key = job.read(&output).trim().replace("cache-key=", "");
        let holds = |condition| match condition {
            "steps.download.outputs.cache-key" => !cache_key.is_empty(),
            "steps.cache.outputs.cache-hit != 'true'" => !is_cache_hit,
            unknown => panic!("{unknown}"),
        };
        if !step["if"].as_str().is_none_or(|conditions| conditions.split(" && ").all(holds)) {
            continue;
        }
        let Some(script) = step["run"].as_str() else {
            let cached = job.home().join(&cache_key);
            let is_save = step["uses"].as_str().unwrap().starts_with("actions/cache/save@");
            let paths = if is_save { [temp.join("moot"), cached] } else { [cached, temp.join("moot")] };
            is_cache_hit = job.program("cp").arg("-RP").args(paths).output().unwrap().status.success();
            continue;
        };
        assert!(!script.contains("${{"), "an expression in a script could become code");
        let mut bash = job.program("bash");
        bash.args(["-eo", "pipefail", "-c", script]).env("RUNNER_TEMP", &temp);
        bash.env("GITHUB_ACTION_PATH", release.source.dir()).env("RUNNER_OS", "Linux").env("RUNNER_ARCH", "X64");
        bash.env("GITHUB_OUTPUT", &output).env("GITHUB_PATH", temp.join("path"));
        if step["id"] == "download" {
            // One server has the request and the release on GitHub. The tests have two.
            bash.env("GITHUB_SERVER_URL", release.site());
        }
        for (name, value) in step["env"].as_object().into_iter().flatten() {
            bash.env(name, &*expression.replace(value.as_str().unwrap(), evaluate));
        }
        if last.insert(bash.output().unwrap().into()).code != Some(0) {
            break;
        }
    }
    last.unwrap()
}

#[test]
fn the_action_builds_only_a_commit_without_a_release_and_only_once() {
    let Some(release) = Release::new() else { return };
    let job = release.connect(Sandbox::new());
    let install = || run_action(&release, &job, json!({ "command": "install" }));
    install().exits(0);
    release.tamper();
    install().exits(1).prints_error("wrong checksum");
    assert_eq!(builds(&job), 0);

    release.commit_after_release();
    for _ in 0..2 {
        install().exits(0);
        assert!(job.home().join("runner temp/moot/bin/moot").exists());
        assert_eq!(builds(&job), 1);
    }
}

#[test]
fn the_action_lints_with_its_inputs_as_text() {
    let Some(release) = Release::new() else { return };
    let job = release.connect(shop());
    job.write(".moot/team.kdl", UNUSED_FLAG).write("my $(touch ran) *.kdl", "workflow fine { print Hello }");
    run_action(&release, &job, json!({ "command": "lint" })).exits(0).prints("::warning file=.moot/team.kdl");
    run_action(&release, &job, json!({ "command": "lint", "args": "--deny\nwarnings\n" })).exits(1).prints("::error ");
    run_action(&release, &job, json!({ "command": "lint", "args": "my $(touch ran) *.kdl\r\n\n" })).exits(0);
    run_action(&release, &job, json!({ "command": "$(touch ran)" })).exits(2).prints("review, lint or install");
    assert!(!job.dir().join("ran").exists());
    assert_eq!(builds(&job), 0);
}

#[test]
fn the_action_reviews_its_request_and_posts_only_when_told() {
    let Some(release) = Release::new() else { return };
    let github = github(shop());
    let model = reviewer();
    let job = actions(checkout(&github, &["--depth=1"]), &github.site(), github.path, "refs/pull/7/merge");
    let job = release.connect(job.model(&model));
    run_action(&release, &job, json!({ "fail-on": "block" })).exits(1).prints("::error file=cart.py,line=1");
    assert!(github.posted().is_empty());
    run_action(&release, &job, json!({ "args": "--post" })).exits(0);
    assert!(!github.posted().is_empty());
}

#[test]
fn a_job_that_a_comment_starts_on_the_default_branch_reviews_the_request() {
    let Some(release) = Release::new() else { return };
    let file = yaml("examples/ci/github-post.yml").unwrap();
    let github = github(shop());
    let model = reviewer();
    let job =
        actions(github.git_clone(&["--depth=1", "--branch=main"]), &github.site(), github.path, "refs/heads/main");
    let event = job.home().join("event.json");
    job.write(&event, json!({ "issue": { "number": 7, "pull_request": {} } }).to_string());
    let job = release.connect(job.model(&model).env("GITHUB_EVENT_PATH", event.to_str().unwrap()));
    github.say("/moot review $(touch ran)", None);

    let args = file["jobs"]["review"]["steps"][2]["with"]["args"].as_str().unwrap().replace("--budget=5", "");
    let args = Regex::new(r"\$\{\{.*\}\}").unwrap().replace(&args, "--deny");
    run_action(&release, &job, json!({ "args": args })).exits(0).prints("::error file=cart.py,line=1");
    assert!(github.posted().iter().any(|note| note.body.contains("read the whole change again")));
}

#[test]
fn no_example_puts_an_expression_into_a_script() {
    for entry in fs::read_dir(in_project("examples/ci")).unwrap() {
        let Some(file) = yaml(&format!("examples/ci/{}", entry.unwrap().file_name().display())) else { return };
        let jobs = file["jobs"].as_object().into_iter().flat_map(|jobs| jobs.values());
        for step in jobs.flat_map(|job| job["steps"].as_array().unwrap()) {
            assert!(!step["run"].as_str().unwrap_or_default().contains("${{"), "{step}");
        }
    }
}

pub fn pipeline_job(gitlab: &Mock) -> Sandbox {
    (checkout(gitlab, &["--depth=1"]).env("GITLAB_CI", "true").env("CI_SERVER_URL", gitlab.site()))
        .env("CI_MERGE_REQUEST_PROJECT_PATH", gitlab.path)
        .env("CI_MERGE_REQUEST_PROJECT_URL", format!("{}/{}", gitlab.site(), gitlab.path))
        .env("CI_MERGE_REQUEST_IID", "7")
        .env("CI_JOB_TOKEN", JOB_TOKEN)
}

/// Runs a job of the GitLab template, and returns its Code Quality report too.
fn run_job(release: &Release, name: &str, job: &Sandbox) -> (RunResult, Value) {
    let template = yaml("examples/ci/gitlab.yml").unwrap();
    let shared = &template[".moot"];
    let own = &template[name];
    let lines = [&shared["before_script"], &own["script"]].into_iter().flat_map(|lines| lines.as_array().unwrap());
    let mut bash = job.program("bash");
    bash.args(["-eo", "pipefail", "-c", &lines.map(|line| line.as_str().unwrap()).collect::<Vec<_>>().join("\n")]);
    for (name, value) in template["variables"].as_object().unwrap() {
        bash.env(name, value.as_str().unwrap());
    }
    bash.env("MOOT_REPOSITORY", release.url()).env("MOOT_COMMIT", release.head());
    let ran = bash.env("CI_PROJECT_DIR", job.dir()).output().unwrap().into();
    let report = fs::read(job.dir().join(shared["artifacts"]["reports"]["codequality"].as_str().unwrap()));
    (ran, serde_json::from_slice(&report.unwrap_or_default()).unwrap_or_default())
}

#[test]
fn the_gitlab_jobs_leave_code_quality_reports() {
    let Some(release) = Release::new() else { return };
    let gitlab = gitlab(shop());
    let model = reviewer();
    let job = release.connect(pipeline_job(&gitlab).model(&model));
    job.write(".moot/team.kdl", UNUSED_FLAG);
    for (name, path) in [("moot-lint", ".moot/team.kdl"), ("moot-review", "cart.py")] {
        let (ran, report) = run_job(&release, name, &job);
        ran.exits(1);
        assert_eq!(report[0]["location"]["path"], path);
    }
    assert_eq!(builds(&job), 0);

    job.git(&["add", ".moot-bin"]);
    run_job(&release, "moot-review", &job).0.exits(2).prints("must not be committed");
}

#[test]
fn the_gitlab_jobs_build_only_a_commit_without_a_release_and_only_once() {
    let Some(release) = Release::new() else { return };
    let job = release.connect(shop());
    job.write(".moot/team.kdl", "workflow team { print Hello }\n");
    release.tamper();
    run_job(&release, "moot-lint", &job).0.exits(1).prints_error("wrong checksum");
    assert_eq!(builds(&job), 0);

    release.commit_after_release();
    for _ in 0..2 {
        run_job(&release, "moot-lint", &job).0.exits(0);
        assert_eq!(builds(&job), 1);
    }
}

#[test]
fn the_gitea_job_builds_only_a_commit_without_a_release() {
    let Some(release) = Release::new() else { return };
    let workflow = yaml("examples/ci/gitea-post.yml").unwrap();
    let job = release.connect(Sandbox::new());
    let install = || {
        let script = workflow["jobs"]["review"]["steps"][0]["run"].as_str().unwrap();
        let mut bash = job.program("bash");
        bash.args(["-eo", "pipefail", "-c", &format!("{script}\"$(tail -n 1 \"$GITHUB_PATH\")/moot\" --version")]);
        bash.env("MOOT_REPOSITORY", release.url()).env("MOOT_COMMIT", release.head());
        RunResult::from(bash.env("GITHUB_PATH", job.home().join("path")).output().unwrap())
    };
    install().exits(0).prints("moot ");
    release.tamper();
    install().exits(1).prints_error("wrong checksum");
    assert_eq!(builds(&job), 0);

    release.commit_after_release();
    install().exits(0).prints("moot ");
    assert_eq!(builds(&job), 1);
}

fn hooks_config(release: &Release, rev: &str, ids: &[&str]) -> String {
    let hooks: Value = ids.iter().map(|id| json!({ "id": id })).collect();
    json!({ "repos": [{ "repo": release.url(), "rev": rev, "hooks": hooks }] }).to_string()
}

#[test]
fn the_hooks_build_only_a_commit_without_a_release() {
    let Some(release) = Release::new() else { return };
    let project = release.connect(Sandbox::branch(&[(".moot/team.kdl", UNUSED_FLAG)], &[]));
    let project = project.env("PYTHON", &release.python);
    let lint_at = |rev: &str| {
        project.write(".pre-commit-config.yaml", hooks_config(&release, rev, &["moot-lint"]));
        shell(&project, r#""$PYTHON" -m pre_commit run --all-files"#)
    };
    release.tamper();
    lint_at("v1.2.3").exits(3).prints("wrong checksum");
    assert_eq!(builds(&project), 0);

    release.commit_after_release();
    lint_at(&release.head()).exits(1).prints("unused-argument");
    assert_eq!(builds(&project), 1);
}

#[test]
fn the_hooks_hold_back_a_commit() {
    let Some(release) = Release::new() else { return };
    let config = hooks_config(&release, "v1.2.3", &["moot-lint", "moot-fmt", "moot-test", "moot-review"]);
    let files = [(".pre-commit-config.yaml", &*config), ("cart.py", "total = 0\n")];
    let model = reviewer();
    let project = release.connect(Sandbox::branch(&files, &[]).model(&model)).env("PYTHON", &release.python);
    let commit =
        |options: &str| RunResult::from(project.program("git").args(["commit", options, "More"]).output().unwrap());
    shell(&project, r#""$PYTHON" -m pre_commit install"#).exits(0);

    project.write("cart.py", "total = eval(text)\n");
    commit("-am").exits(1).prints_error("Runs its input.");

    project.git(&["checkout", "cart.py"]);
    project.write(".moot/team.kdl", UNUSED_FLAG.replace("; ", ";   "));
    project.write(".moot/team.test.kdl", "test greets { output Goodbye }\n").git(&["add", "."]);
    commit("-m").exits(1).prints_error("unused-argument").prints_error("files were modified").prints_error("greets");
    assert_eq!(builds(&project), 0);
}

#[test]
fn every_example_that_reviews_may_read_checks_statuses_and_logs() {
    for name in ["approve", "review", "review-forks", "shards"] {
        let Some(file) = yaml(&format!("examples/ci/github-{name}.yml")) else { return };
        let granted = file["jobs"]["review"].get("permissions").unwrap_or(&file["permissions"]);
        assert_eq!(["checks", "statuses", "actions"].map(|scope| &granted[scope]), ["read"; 3], "{name}");
    }
}
