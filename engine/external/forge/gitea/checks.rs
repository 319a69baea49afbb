//! Reads Gitea's CI checks. Both Gitea Actions and external CI report through commit statuses.

use globset::Glob;

use crate::external::forge::api::{Api, encode_path};
use crate::external::forge::{Check, CheckState, ForgeError, ResultExt, common, log};
use crate::external::net::JsonExt;

pub async fn checks(api: &Api, base: &str, commit: &str) -> Result<Vec<Check>, ForgeError> {
    let mut checks = common::statuses(api, commit).await?;
    let branch = api.get_with("name", &format!("branches/{}", encode_path(base))).await.found()?.unwrap_or_default();
    if branch["enable_status_check"] == true {
        for pattern in branch["status_check_contexts"].items().iter().map(JsonExt::text) {
            let glob = Glob::new(pattern).ok().map(|glob| glob.compile_matcher());
            common::require(&mut checks, pattern, |name| {
                name == pattern || glob.iter().any(|glob| glob.is_match(name))
            });
        }
    }
    if checks.iter().any(|check| check.state == CheckState::Failed) {
        add_logs(api, commit, &mut checks).await;
    }
    Ok(checks)
}

/// Adds logs to failed checks, which are named `WORKFLOW / JOB (EVENT)`. Only the repository's owner may list jobs.
async fn add_logs(api: &Api, commit: &str, checks: &mut [Check]) {
    const MAX_JOBS: usize = 500;
    let jobs = api.list_under("jobs", "actions/jobs?status=failure&limit=50", MAX_JOBS);
    for job in jobs.await.unwrap_or_default().iter().filter(|job| job["head_sha"] == commit) {
        let name = format!(" / {} (", job["name"].text());
        let check = checks.iter_mut().find(|check| check.state == CheckState::Failed && check.name.contains(&name));
        if let Some((check, id)) = check.zip(job["id"].as_u64()) {
            check.log = log::fetch(api, &format!("actions/jobs/{id}/logs")).await;
        }
    }
}
