//! The GitHub Action, the GitLab template and the pre-commit hooks. Their scripts run as they are written, but `cargo` is
//! a stand-in that installs the binary under test.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::{env, fs};

use regex::{Captures, Regex};
use serde_json::{Value, json};

use super::{in_project, shell};
use crate::forge::ci::{actions, checkout};
use crate::support::{Forge, JOB_TOKEN, Mock, Model, Ran, Sandbox, TOKEN, answer, github, gitlab};

const UNUSED_FLAG: &str = "workflow team { flag idle; print Hello }\n";
const CARGO: &str = r#"#!/bin/bash
[[ $1 == --version ]] && exit
echo "$*" >> "$HOME/builds"
while [[ $1 != --root ]]; do shift || exit; done
mkdir -p "$2/bin" && ln -s "$BINARY" "$2/bin/moot"
"#;

/// A Python that has pre-commit, and with it a YAML parser.
fn python() -> Option<String> {
    env::var("MOOT_TEST_PRE_COMMIT_PYTHON").inspect_err(|_| eprintln!("skipped: see .ci/install-test-tools")).ok()
}

pub fn yaml(path: &str) -> Option<Value> {
    let script = "import json, sys, yaml; json.dump(yaml.safe_load(open(sys.argv[1])), sys.stdout)";
    let ran = Ran::from(Command::new(python()?).args(["-c", script]).arg(in_project(path)).output().unwrap());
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

fn with_cargo(sandbox: Sandbox) -> Sandbox {
    let tools = sandbox.home().join("tools");
    for (name, script) in [("cargo", CARGO), ("rustup", "#!/bin/sh\n")] {
        sandbox.write(tools.join(name), script);
        fs::set_permissions(tools.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let path = format!("{}:{}", tools.display(), env::var("PATH").unwrap());
    sandbox.env("PATH", path).env("BINARY", env!("CARGO_BIN_EXE_moot"))
}

fn builds(sandbox: &Sandbox) -> usize {
    sandbox.read(sandbox.home().join("builds")).lines().count()
}

/// Runs the action's scripts as a runner would, and gives what the last one did. The cache is the runner's own disk.
fn run_action(action: &Value, job: &Sandbox, inputs: Value) -> Ran {
    let temp = job.home().join("runner temp");
    let source = job.home().join("action");
    job.write(source.join("Cargo.toml"), include_str!("../../Cargo.toml")).write(temp.join("output"), "");
    let input = Regex::new(r"\$\{\{ inputs\.([a-z-]+) \}\}").unwrap();
    let given = |name: &str| inputs.get(name).unwrap_or(&action["inputs"][name]["default"]).as_str().unwrap();
    let mut last = None::<Ran>;
    for step in action["runs"]["steps"].as_array().unwrap() {
        let Some(script) = step["run"].as_str() else { continue };
        assert!(!script.contains("${{"), "an expression in a script could become code");
        if step.get("if").is_some() && temp.join("moot/bin/moot").exists() {
            continue;
        }
        last.take().map(|ran| ran.exits(0));
        let mut bash = job.program("bash");
        bash.args(["-eo", "pipefail", "-c", script]).env("RUNNER_TEMP", &temp).env("GITHUB_ACTION_PATH", &source);
        bash.env("RUNNER_OS", "Linux").env("RUNNER_ARCH", "X64");
        bash.env("GITHUB_OUTPUT", temp.join("output")).env("GITHUB_PATH", temp.join("path"));
        for (name, value) in step["env"].as_object().into_iter().flatten() {
            let value = input.replace(value.as_str().unwrap(), |found: &Captures| given(&found[1]).to_owned());
            bash.env(name, value.replace("${{ github.token }}", TOKEN));
        }
        last = Some(bash.output().unwrap().into());
    }
    last.unwrap()
}

#[test]
fn the_action_builds_once_and_lints_with_its_inputs_as_text() {
    let Some(action) = yaml("action.yml") else { return };
    let job = with_cargo(shop());
    job.write(".moot/team.kdl", UNUSED_FLAG).write("my $(touch ran) *.kdl", "workflow fine { print Hello }");
    run_action(&action, &job, json!({ "command": "lint" })).exits(0).prints("::warning file=.moot/team.kdl");
    run_action(&action, &job, json!({ "command": "lint", "args": "--deny\nwarnings\n" })).exits(1).prints("::error ");
    run_action(&action, &job, json!({ "command": "lint", "args": "my $(touch ran) *.kdl\r\n\n" })).exits(0);
    run_action(&action, &job, json!({ "command": "install" })).exits(0);
    run_action(&action, &job, json!({ "command": "$(touch ran)" })).exits(2).prints("review, lint or install");
    assert!(!job.dir().join("ran").exists());
    assert_eq!(builds(&job), 1);
}

#[test]
fn the_action_reviews_its_request_and_posts_only_when_told() {
    let Some(action) = yaml("action.yml") else { return };
    let github = github(shop());
    let model = reviewer();
    let job = actions(checkout(&github, &["--depth=1"]), &github.site(), github.path, "refs/pull/7/merge");
    let job = with_cargo(job.model(&model));
    run_action(&action, &job, json!({ "fail-on": "block" })).exits(1).prints("::error file=cart.py,line=1");
    assert!(github.posted().is_empty());
    run_action(&action, &job, json!({ "args": "--post" })).exits(0);
    assert!(!github.posted().is_empty());
}

#[test]
fn a_job_that_a_comment_starts_on_the_default_branch_reviews_the_request() {
    let (Some(action), Some(file)) = (yaml("action.yml"), yaml("examples/ci/github-post.yml")) else { return };
    let github = github(shop());
    let model = reviewer();
    let job =
        actions(github.git_clone(&["--depth=1", "--branch=main"]), &github.site(), github.path, "refs/heads/main");
    let event = job.home().join("event.json");
    job.write(&event, json!({ "issue": { "number": 7, "pull_request": {} } }).to_string());
    let job = with_cargo(job.model(&model).env("GITHUB_EVENT_PATH", event.to_str().unwrap()));
    github.say("/moot review $(touch ran)", None);

    let args = file["jobs"]["review"]["steps"][2]["with"]["args"].as_str().unwrap().replace("--budget=5", "");
    let args = Regex::new(r"\$\{\{.*\}\}").unwrap().replace(&args, "--deny");
    run_action(&action, &job, json!({ "args": args })).exits(0).prints("::error file=cart.py,line=1");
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

/// Runs a job of the template, and gives its Code Quality report too.
fn run_job(template: &Value, name: &str, job: &Sandbox) -> (Ran, Value) {
    let shared = &template[".moot"];
    let own = &template[name];
    let lines = [&shared["before_script"], &own["script"]].into_iter().flat_map(|lines| lines.as_array().unwrap());
    let mut bash = job.program("bash");
    bash.args(["-eo", "pipefail", "-c", &lines.map(|line| line.as_str().unwrap()).collect::<Vec<_>>().join("\n")]);
    for (name, value) in template["variables"].as_object().unwrap() {
        bash.env(name, value.as_str().unwrap());
    }
    let ran = bash.env("CI_PROJECT_DIR", job.dir()).output().unwrap().into();
    let report = fs::read(job.dir().join(shared["artifacts"]["reports"]["codequality"].as_str().unwrap()));
    (ran, serde_json::from_slice(&report.unwrap_or_default()).unwrap_or_default())
}

#[test]
fn the_gitlab_jobs_build_once_and_leave_code_quality_reports() {
    let Some(template) = yaml("examples/ci/gitlab.yml") else { return };
    let gitlab = gitlab(shop());
    let model = reviewer();
    let job = with_cargo(pipeline_job(&gitlab).model(&model));
    job.write(".moot/team.kdl", UNUSED_FLAG);
    for (name, path) in [("moot-lint", ".moot/team.kdl"), ("moot-review", "cart.py")] {
        let (ran, report) = run_job(&template, name, &job);
        ran.exits(1);
        assert_eq!(report[0]["location"]["path"], path);
    }
    assert_eq!(builds(&job), 1);

    job.git(&["add", ".moot-bin"]);
    run_job(&template, "moot-review", &job).0.exits(2).prints("must not be committed");
}

#[test]
fn the_hooks_hold_back_a_commit() {
    let Some(python) = python() else { return };
    let hooks = Sandbox::branch(&[(".pre-commit-hooks.yaml", include_str!("../../.pre-commit-hooks.yaml"))], &[]);
    let ids = ["moot-lint", "moot-fmt", "moot-test", "moot-review"].map(|id| json!({ "id": id }));
    let config = json!({ "repos": [{ "repo": hooks.dir(), "rev": hooks.git(&["rev-parse", "HEAD"]), "hooks": ids }] });
    let files = [(".pre-commit-config.yaml", &*config.to_string()), ("cart.py", "total = 0\n")];
    let model = reviewer();
    let project = with_cargo(Sandbox::branch(&files, &[]).model(&model)).env("PYTHON", python);
    let commit = |options: &str| Ran::from(project.program("git").args(["commit", options, "More"]).output().unwrap());
    shell(&project, r#""$PYTHON" -m pre_commit install"#).exits(0);

    project.write("cart.py", "total = eval(text)\n");
    commit("-am").exits(1).complains("Runs its input.");

    project.git(&["checkout", "cart.py"]);
    project.write(".moot/team.kdl", UNUSED_FLAG.replace("; ", ";   "));
    project.write(".moot/team.test.kdl", "test greets { output Goodbye }\n").git(&["add", "."]);
    commit("-m").exits(1).complains("unused-argument").complains("files were modified").complains("greets");
}

#[test]
fn every_example_that_reviews_may_read_checks_statuses_and_logs() {
    for name in ["approve", "review", "review-forks", "shards"] {
        let Some(file) = yaml(&format!("examples/ci/github-{name}.yml")) else { return };
        let granted = file["jobs"]["review"].get("permissions").unwrap_or(&file["permissions"]);
        assert_eq!(["checks", "statuses", "actions"].map(|scope| &granted[scope]), ["read"; 3], "{name}");
    }
}
