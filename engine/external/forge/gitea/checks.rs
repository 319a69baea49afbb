//! Commit statuses, which is how Gitea Actions and outside CI both report.

use globset::Glob;

use crate::external::forge::api::{Api, encode, encode_path};
use crate::external::forge::common::{self, items, text};
use crate::external::forge::{Absence, Check, CheckState, ForgeError, log};

pub async fn of(api: &Api, base: &str, commit: &str) -> Result<Vec<Check>, ForgeError> {
    let mut checks = common::statuses(api, &format!("commits/{}/status?limit=50", encode(commit))).await?;
    let branch = api.get_with("name", &format!("branches/{}", encode_path(base))).await.found()?.unwrap_or_default();
    if branch["enable_status_check"] == true {
        for pattern in items(&branch["status_check_contexts"]).iter().map(text) {
            let glob = Glob::new(&pattern).ok().map(|glob| glob.compile_matcher());
            common::require(&mut checks, &pattern, |name| {
                name == pattern || glob.iter().any(|glob| glob.is_match(name))
            });
        }
    }
    if checks.iter().any(|check| check.state == CheckState::Failed) {
        add_logs(api, commit, &mut checks).await;
    }
    Ok(checks)
}

/// A status of Actions is named `WORKFLOW / JOB (EVENT)`. Gitea lists jobs only to the repository's owner.
async fn add_logs(api: &Api, commit: &str, checks: &mut [Check]) {
    const MOST_JOBS: usize = 500;
    let jobs = api.list_under("jobs", "actions/jobs?status=failure&limit=50", MOST_JOBS);
    for job in jobs.await.unwrap_or_default().iter().filter(|job| job["head_sha"] == commit) {
        let name = format!(" / {} (", text(&job["name"]));
        let check = checks.iter_mut().find(|check| check.state == CheckState::Failed && check.name.contains(&name));
        if let Some((check, id)) = check.zip(job["id"].as_u64()) {
            check.log = log::fetch(api, &format!("actions/jobs/{id}/logs")).await;
        }
    }
}
