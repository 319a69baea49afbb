//! Reads the jobs of a merge request's latest pipeline.

use serde_json::Value;

use crate::external::forge::api::Api;
use crate::external::forge::{Check, CheckState, ForgeError, log};
use crate::external::net::JsonExt;

pub async fn checks(api: &Api, number: u64) -> Result<Vec<Check>, ForgeError> {
    let request = api.get_with("iid", &format!("merge_requests/{number}")).await?;
    let pipeline = &request["head_pipeline"];
    let Some(id) = pipeline["id"].as_u64() else { return Ok(Vec::new()) };
    // A fork's pipeline runs in the fork.
    let fork = pipeline["project_id"].as_u64().filter(|&project| request["project_id"] != project);
    let project = fork.map(|project| format!("/projects/{project}/")).unwrap_or_default();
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
