//! Reads the jobs of a merge request's latest pipeline, and sets a commit status, which GitLab treats as such a job.

use reqwest::Method;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::external::forge::api::{Api, encode};
use crate::external::forge::{Check, CheckState, ForgeError, Status, log};
use crate::external::net::JsonExt;

pub async fn checks(api: &Api, number: u64) -> Result<Vec<Check>, ForgeError> {
    let request = api.get_with("iid", &format!("merge_requests/{number}")).await?;
    let pipeline = &request["head_pipeline"];
    let Some(id) = pipeline["id"].as_u64() else { return Ok(Vec::new()) };
    let project = fork_route(&pipeline["project_id"], &request["project_id"]);
    let mut checks = Vec::new();
    for job in api.list::<Value>(&format!("{project}pipelines/{id}/jobs?per_page=100")).await? {
        let mut check = check(job["name"].text().to_owned(), &job, "failure_reason");
        if let Some(job) = job["id"].as_u64().filter(|_| check.state == CheckState::Failed) {
            check.log = log::fetch(api, &format!("{project}jobs/{job}/trace")).await;
        }
        checks.push(check);
    }
    // A pipeline can also fail or wait because of its YAML, a child pipeline or an external status.
    let whole = check("pipeline".into(), pipeline, "yaml_errors");
    if whole.state != CheckState::Passed && !checks.iter().any(|job| job.required && job.state == whole.state) {
        checks.push(whole);
    }
    Ok(checks)
}

/// The start of a route in `project`, which is empty if that is the request's own. A fork's pipeline runs in the fork.
fn fork_route(project: &Value, own: &Value) -> String {
    project.as_u64().filter(|_| project != own).map(|fork| format!("/projects/{fork}/")).unwrap_or_default()
}

fn check(name: String, job: &Value, reason: &str) -> Check {
    Check {
        name,
        state: match job["status"].as_str() {
            Some("success" | "skipped") => CheckState::Passed,
            Some("failed" | "canceled") => CheckState::Failed,
            _ => CheckState::Pending,
        },
        required: job["allow_failure"] != true,
        url: job["web_url"].as_str().map(String::from),
        summary: job[reason].text().to_owned(),
        log: None,
    }
}

/// Adds the status to the request's pipeline. A new pipeline would replace that one, and could hide its failure.
pub async fn set_status(api: &Api, Status { pull, name, state, description }: &Status) -> Result<(), ForgeError> {
    let request = api.get_with("iid", &format!("merge_requests/{}", pull.number)).await?;
    let state = match state {
        CheckState::Passed => "success",
        CheckState::Failed => "failed",
        CheckState::Pending => "pending",
    };
    let mut body = json!({ "state": state, "name": name, "description": description, "target_url": pull.url });
    let pipeline = &request["head_pipeline"];
    // A pipeline for merged results runs on a separate merge commit.
    let is_merged = request["sha"] == pull.reviewed && pipeline["ref"].text().starts_with("refs/merge-requests/");
    let (project, commit) = if is_merged || pipeline["sha"] == pull.reviewed {
        body["pipeline_id"] = pipeline["id"].clone();
        body["ref"] = pipeline["ref"].clone();
        (&pipeline["project_id"], pipeline["sha"].text().to_owned())
    } else {
        body["ref"] = request["source_branch"].clone();
        (&request["source_project_id"], pull.reviewed.clone())
    };
    let home = fork_route(project, &request["target_project_id"]);

    let commit = encode(&commit);
    let name = encode(name);
    let within = body["pipeline_id"].as_u64().map(|id| format!("&pipeline_id={id}")).unwrap_or_default();
    let route = format!("{home}repository/commits/{commit}/statuses?name={name}{within}&per_page=100");
    let existing: Vec<Value> = api.list(&route).await.unwrap_or_default();
    let latest = existing.iter().max_by_key(|job| job["id"].as_u64());
    if latest.is_some_and(|job| job["status"] == state && job["description"] == *description) {
        return Ok(());
    }
    api.write::<IgnoredAny>(Method::POST, &format!("{home}statuses/{commit}"), body).await.map(drop)
}
