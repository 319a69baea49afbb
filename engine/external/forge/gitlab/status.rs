//! Sets a commit status, which GitLab treats as a job in a pipeline.

use reqwest::Method;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::external::forge::api::{Api, encode};
use crate::external::forge::{CheckState, ForgeError, Status};
use crate::external::net::JsonExt;
use crate::review::Pull;

/// Adds the status to the request's pipeline. A new pipeline would replace that one, and could hide its failure.
pub async fn set_status(api: &Api, pull: &Pull, status: &Status) -> Result<(), ForgeError> {
    let request = api.get_with("iid", &format!("merge_requests/{}", pull.number)).await?;
    let state = match status.state {
        CheckState::Passed => "success",
        CheckState::Failed => "failed",
        CheckState::Pending => "pending",
    };
    let mut body =
        json!({ "state": state, "name": status.name, "description": status.description, "target_url": pull.url });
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
    let home = match project.as_u64().filter(|_| *project != request["target_project_id"]) {
        Some(fork) => format!("/projects/{fork}/"),
        None => String::new(),
    };

    let commit = encode(&commit);
    let name = encode(&status.name);
    let within = body["pipeline_id"].as_u64().map(|id| format!("&pipeline_id={id}")).unwrap_or_default();
    let route = format!("{home}repository/commits/{commit}/statuses?name={name}{within}&per_page=100");
    let existing: Vec<Value> = api.list(&route).await.unwrap_or_default();
    let latest = existing.iter().max_by_key(|job| job["id"].as_u64());
    if latest.is_some_and(|job| job["status"] == state && job["description"] == status.description) {
        return Ok(());
    }
    api.write::<IgnoredAny>(Method::POST, &format!("{home}statuses/{commit}"), body).await.map(drop)
}
