//! Reads GitHub's check runs and commit statuses, and which of them the base branch requires.

use serde_json::Value;

use crate::external::forge::api::{Api, encode};
use crate::external::forge::{Check, CheckState, ForgeError, ResultExt, common, log};
use crate::external::net::JsonExt;

pub async fn checks(api: &Api, base: &str, commit: &str) -> Result<Vec<Check>, ForgeError> {
    let route = format!("commits/{}/check-runs?per_page=100", encode(commit));
    let mut checks = Vec::new();
    for run in api.list_under("check_runs", &route, usize::MAX).await? {
        checks.push(check(api, &run).await);
    }
    checks.extend(common::statuses(api, commit).await?);
    for name in required(api, base).await? {
        common::require(&mut checks, &name, |check| check == name);
    }
    Ok(checks)
}

async fn check(api: &Api, run: &Value) -> Check {
    let state = match run["conclusion"].as_str() {
        None => CheckState::Pending,
        Some("success" | "neutral" | "skipped") => CheckState::Passed,
        Some(_) => CheckState::Failed,
    };
    let mut log = None;
    if state == CheckState::Failed {
        if let Some(job) = run["id"].as_u64().filter(|_| run["app"]["slug"] == "github-actions") {
            log = log::fetch(api, &format!("actions/jobs/{job}/logs")).await;
        }
        log = log.or_else(|| run["output"]["text"].as_str().map(String::from));
    }
    let summary = ["title", "summary"].map(|key| run["output"][key].text()).join("\n").trim().into();
    let url = run["html_url"].as_str().map(String::from);
    Check { name: run["name"].text().into(), state, required: false, url, summary, log }
}

/// The checks that branch protection and rulesets require. Old servers and free private repositories lack rulesets.
async fn required(api: &Api, base: &str) -> Result<Vec<String>, ForgeError> {
    let base = encode(base);
    let branch = api.get_with("protection", &format!("branches/{base}")).await.found()?.unwrap_or_default();
    let rules: Vec<Value> =
        api.list(&format!("rules/branches/{base}?per_page=100")).await.visible()?.unwrap_or_default();
    let ruled = rules.iter().flat_map(|rule| rule["parameters"]["required_status_checks"].items());
    let protected = branch["protection"]["required_status_checks"]["contexts"].items();
    Ok(protected.iter().chain(ruled.map(|check| &check["context"])).map(|name| name.text().into()).collect())
}
