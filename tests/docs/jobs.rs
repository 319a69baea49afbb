//! The examples that have several jobs. Each job's script runs as it is written, with a store and a checkout of its own.

use serde_json::Value;

use super::ci::{pipeline_job, reviewer, shop, yaml};
use super::shell;
use crate::forge::ci::{actions, checkout};
use crate::support::{Forge, Mock, RunResult, Sandbox, TOKEN, gitea, github, gitlab};

fn in_actions(job: Sandbox, github: &Mock) -> Sandbox {
    let temp = job.home().to_str().unwrap().to_owned();
    let job = actions(job, &github.site(), github.path, "refs/pull/7/merge").env("GITHUB_TOKEN", TOKEN);
    job.env("GITHUB_OUTPUT", format!("{temp}/output")).env("RUNNER_TEMP", temp)
}

fn run_steps(job: &Sandbox, workflow: &Value, name: &str) -> RunResult {
    let steps = workflow["jobs"][name]["steps"].as_array().unwrap();
    shell(job, &steps.iter().filter_map(|step| step["run"].as_str()).collect::<Vec<_>>().join("\n"))
}

fn run_script(job: &Sandbox, file: &Value, name: &str) -> RunResult {
    let lines = file[name]["script"].as_array().unwrap().iter().map(|line| line.as_str().unwrap());
    shell(job, &lines.collect::<Vec<_>>().join("\n"))
}

#[test]
fn a_github_matrix_divides_a_review() {
    let Some(workflow) = yaml("examples/ci/github-shards.yml") else { return };
    let github = github(shop());
    let model = reviewer();
    let job = || in_actions(checkout(&github, &["--depth=1"]), &github).model(&model);
    let last = job();
    for index in ["1", "2"] {
        let shard = job().env("INDEX", index).env("COUNT", "2");
        let file = format!("shard-{index}.json");
        run_steps(&shard, &workflow, "shard").exits(0);
        last.write(last.home().join(&file), shard.read(shard.home().join(&file)));
    }
    run_steps(&last, &workflow, "merge").exits(1).prints("::error file=cart.py,line=1");
    assert_eq!(model.steps().iter().filter(|step| step.ends_with("reviewer")).count(), 1);
}

#[test]
fn a_second_github_job_posts() {
    let Some(workflow) = yaml("examples/ci/github-approve.yml") else { return };
    let github = github(shop());
    let model = reviewer();
    let first = in_actions(checkout(&github, &["--depth=1"]), &github).model(&model);
    run_steps(&first, &workflow, "review").exits(0).prints_error("Runs its input.");
    assert_eq!(first.read(first.home().join("output")), "waits=true\n");
    assert!(github.writes().is_empty());

    let second = in_actions(Sandbox::new(), &github).env("REQUEST", github.url());
    second.write(second.home().join("run.json"), first.read(first.home().join("run.json")));
    run_steps(&second, &workflow, "post").exits(0).prints("Posted");
    assert!(github.posted().iter().any(|note| note.body.contains("Runs its input.")));
}

#[test]
fn parallel_gitlab_jobs_divide_a_review() {
    let Some(file) = yaml("examples/ci/gitlab-shards.yml") else { return };
    let gitlab = gitlab(shop());
    let model = reviewer();
    let job = || pipeline_job(&gitlab).model(&model).env("MOOT_WORKFLOW", "review").env("MOOT_FAIL_ON", "block");
    let last = job();
    for index in ["1", "2"] {
        let shard = job().env("CI_NODE_INDEX", index).env("CI_NODE_TOTAL", "2");
        let path = format!(".moot-shards/{index}.json");
        run_script(&shard, &file, "moot-shard").exits(0);
        last.write(&path, shard.read(&path));
    }
    run_script(&last, &file, "moot-review").exits(1);
    assert!(last.read("moot-code-quality.json").contains("Runs its input."));
}

#[test]
fn a_manual_gitlab_job_posts() {
    let Some(file) = yaml("examples/ci/gitlab-approve.yml") else { return };
    let gitlab = gitlab(shop());
    let model = reviewer();
    let first = pipeline_job(&gitlab).model(&model);
    let second = pipeline_job(&gitlab).env("GITLAB_TOKEN", TOKEN);
    run_script(&first, &file, "moot-review").exits(0);
    assert!(gitlab.writes().is_empty());
    second.write("moot-run.json", first.read("moot-run.json"));
    run_script(&second, &file, "moot-post").exits(0).prints("Posted");
    assert!(gitlab.posted().iter().any(|note| note.body.contains("Runs its input.")));
}

#[test]
fn the_gitlab_job_that_posts_does_so_once() {
    let Some(file) = yaml("examples/ci/gitlab-post.yml") else { return };
    let gitlab = gitlab(shop());
    let model = reviewer();
    for _ in 0..2 {
        let job = pipeline_job(&gitlab).model(&model).env("GITLAB_TOKEN", TOKEN).env("MOOT_WORKFLOW", "review");
        run_script(&job.env("MOOT_FAIL_ON", "block"), &file, "moot-review").exits(1);
        assert_eq!(gitlab.posted().len(), 2);
    }
}

#[test]
fn the_gitea_workflow_knows_a_request_of_its_own_repository() {
    let Some(workflow) = yaml("examples/ci/gitea-post.yml") else { return };
    let Some(gitea) = gitea(shop()) else { return };
    let url = gitea.url();
    let [.., owner, name, _, _] = url.split('/').collect::<Vec<_>>()[..] else { panic!("{url}") };
    let api = url.replace(&format!("{owner}/{name}/pulls/1"), "api/v1");
    let job = Sandbox::new().env("GITHUB_API_URL", api).env("GITHUB_REPOSITORY", format!("{owner}/{name}"));
    let job = job.env("NUMBER", "1").env("TOKEN", gitea.token("bot")).env("GITHUB_OUTPUT", "output");
    run_steps(&job, &workflow, "origin").exits(0);
    assert_eq!(job.read("output"), "own=true\n");
}
