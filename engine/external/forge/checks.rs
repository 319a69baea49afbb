//! Reads a request's CI checks: their results, which of them are required, and the logs of those that failed.

use globset::Glob;
use serde_json::Value;

use super::api::{Api, encode, encode_path};
use super::{Forge, ForgeError, ResultExt};
use crate::external::net::JsonExt;
use crate::language::expr::{choice, record};
use crate::review::{ForgeKind, Secrets, text};
use crate::util::pattern::Pattern;

const LOG_LINES: usize = 60;
/// How many lines are kept after the last error line.
const TRAILING_LOG_LINES: usize = 3;
const LOG_LINE_BYTES: usize = 400;

/// Matches colour codes, GitLab's section markers and the runners' timestamps.
static LOG_NOISE: Pattern =
    Pattern::new(r"\x1b\[[0-9;?]*[A-Za-z]|section_(start|end):\d+:\S+|^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z ?");

record! {
    pub struct Check {
        /// The check's name on the forge.
        pub name: String,
        /// The check's result.
        pub state: CheckState,
        /// Whether it must pass before the request is merged.
        pub required: bool,
        /// The check's URL.
        pub url: Option<String>,
        /// The check's own summary.
        pub summary: String,
        /// For a failed check, its log around the failure, if that can be read.
        pub log: Option<String>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckState {
    Passed,
    Failed,
    Pending,
}

choice!(CheckState { Passed = "passed", Failed = "failed", Pending = "pending" });

pub async fn checks(forge: &Forge, number: u64, base: &str, commit: &str) -> Result<Vec<Check>, ForgeError> {
    match forge.kind() {
        ForgeKind::Github => github(&forge.api, base, commit).await,
        ForgeKind::Gitlab => gitlab(&forge.api, number).await,
        ForgeKind::Gitea => gitea(&forge.api, base, commit).await,
    }
}

async fn github(api: &Api, base: &str, commit: &str) -> Result<Vec<Check>, ForgeError> {
    let route = format!("commits/{}/check-runs?per_page=100", encode(commit));
    let mut checks = Vec::new();
    for run in api.list_under("check_runs", &route, usize::MAX).await? {
        checks.push(github_check(api, &run).await);
    }
    checks.extend(statuses(api, commit).await?);
    for name in github_required(api, base).await? {
        require(&mut checks, &name, |check| check == name);
    }
    Ok(checks)
}

async fn github_check(api: &Api, run: &Value) -> Check {
    let state = match run["conclusion"].as_str() {
        None => CheckState::Pending,
        Some("success" | "neutral" | "skipped") => CheckState::Passed,
        Some(_) => CheckState::Failed,
    };
    let mut log = None;
    if state == CheckState::Failed {
        if let Some(job) = run["id"].as_u64().filter(|_| run["app"]["slug"] == "github-actions") {
            log = fetch_log(api, &format!("actions/jobs/{job}/logs")).await;
        }
        log = log.or_else(|| run["output"]["text"].as_str().map(String::from));
    }
    let summary = ["title", "summary"].map(|key| run["output"][key].text()).join("\n").trim().into();
    let url = run["html_url"].as_str().map(String::from);
    Check { name: run["name"].text().into(), state, required: false, url, summary, log }
}

/// The checks that branch protection and rulesets require. Old servers and free private repositories lack rulesets.
async fn github_required(api: &Api, base: &str) -> Result<Vec<String>, ForgeError> {
    let base = encode(base);
    let branch = api.get_with("protection", &format!("branches/{base}")).await.found()?.unwrap_or_default();
    let rules: Vec<Value> =
        api.list(&format!("rules/branches/{base}?per_page=100")).await.visible()?.unwrap_or_default();
    let ruled = rules.iter().flat_map(|rule| rule["parameters"]["required_status_checks"].items());
    let protected = branch["protection"]["required_status_checks"]["contexts"].items();
    Ok(protected.iter().chain(ruled.map(|check| &check["context"])).map(|name| name.text().into()).collect())
}

/// Both Gitea Actions and external CI report through commit statuses.
async fn gitea(api: &Api, base: &str, commit: &str) -> Result<Vec<Check>, ForgeError> {
    let mut checks = statuses(api, commit).await?;
    let branch = api.get_with("name", &format!("branches/{}", encode_path(base))).await.found()?.unwrap_or_default();
    if branch["enable_status_check"] == true {
        for pattern in branch["status_check_contexts"].items().iter().map(JsonExt::text) {
            let glob = Glob::new(pattern).ok().map(|glob| glob.compile_matcher());
            require(&mut checks, pattern, |name| name == pattern || glob.iter().any(|glob| glob.is_match(name)));
        }
    }
    if checks.iter().any(|check| check.state == CheckState::Failed) {
        add_gitea_logs(api, commit, &mut checks).await;
    }
    Ok(checks)
}

/// Adds logs to failed checks, which are named `WORKFLOW / JOB (EVENT)`. Only the repository's owner may list jobs.
async fn add_gitea_logs(api: &Api, commit: &str, checks: &mut [Check]) {
    const MAX_JOBS: usize = 500;
    let jobs = api.list_under("jobs", "actions/jobs?status=failure&limit=50", MAX_JOBS);
    for job in jobs.await.unwrap_or_default().iter().filter(|job| job["head_sha"] == commit) {
        let name = format!(" / {} (", job["name"].text());
        let check = checks.iter_mut().find(|check| check.state == CheckState::Failed && check.name.contains(&name));
        if let Some((check, id)) = check.zip(job["id"].as_u64()) {
            check.log = fetch_log(api, &format!("actions/jobs/{id}/logs")).await;
        }
    }
}

/// The jobs of the merge request's latest pipeline.
async fn gitlab(api: &Api, number: u64) -> Result<Vec<Check>, ForgeError> {
    let request = api.get_with("iid", &format!("merge_requests/{number}")).await?;
    let pipeline = &request["head_pipeline"];
    let Some(id) = pipeline["id"].as_u64() else { return Ok(Vec::new()) };
    let project = fork_route(&pipeline["project_id"], &request["project_id"]);
    let mut checks = Vec::new();
    for job in api.list::<Value>(&format!("{project}pipelines/{id}/jobs?per_page=100")).await? {
        let mut check = gitlab_check(job["name"].text().to_owned(), &job, "failure_reason");
        if let Some(job) = job["id"].as_u64().filter(|_| check.state == CheckState::Failed) {
            check.log = fetch_log(api, &format!("{project}jobs/{job}/trace")).await;
        }
        checks.push(check);
    }
    // A pipeline can also fail or wait because of its YAML, a child pipeline or an external status.
    let whole = gitlab_check("pipeline".into(), pipeline, "yaml_errors");
    if whole.state != CheckState::Passed && !checks.iter().any(|job| job.required && job.state == whole.state) {
        checks.push(whole);
    }
    Ok(checks)
}

/// The start of a route in `project`, which is empty if that is the request's own. A fork's pipeline runs in the fork.
pub fn fork_route(project: &Value, own: &Value) -> String {
    project.as_u64().filter(|_| project != own).map(|fork| format!("/projects/{fork}/")).unwrap_or_default()
}

fn gitlab_check(name: String, job: &Value, reason: &str) -> Check {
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

/// The latest commit status of each context, on GitHub or Gitea.
pub async fn statuses(api: &Api, commit: &str) -> Result<Vec<Check>, ForgeError> {
    let page = if api.project.forge == ForgeKind::Gitea { "limit=50" } else { "per_page=100" };
    let statuses = api.list_under("statuses", &format!("commits/{}/status?{page}", encode(commit)), usize::MAX).await?;
    let check = |status: &Value| Check {
        name: status["context"].text().to_owned(),
        state: match status["state"].as_str().or(status["status"].as_str()) {
            Some("success" | "skipped" | "warning") => CheckState::Passed,
            Some("failure" | "error") => CheckState::Failed,
            _ => CheckState::Pending,
        },
        required: false,
        url: Some(status["target_url"].text().to_owned()).filter(|url| !url.is_empty()),
        summary: status["description"].text().to_owned(),
        log: None,
    };
    Ok(statuses.iter().map(check).collect())
}

/// Marks the checks that `is_named` matches as required. If none matches, adds a pending check called `name`.
fn require(checks: &mut Vec<Check>, name: &str, is_named: impl Fn(&str) -> bool) {
    let mut matching = checks.iter_mut().filter(|check| is_named(&check.name)).peekable();
    if matching.peek().is_some() {
        matching.for_each(|check| check.required = true);
    } else {
        let name = name.into();
        let summary = "It has not reported yet.".into();
        checks.push(Check { name, state: CheckState::Pending, required: true, url: None, summary, log: None });
    }
}

/// Returns `None` if the log has expired or the token may not read it. The check is still reported.
async fn fetch_log(api: &Api, route: &str) -> Option<String> {
    let log = api.download(route, "*/*").await.ok()?;
    Some(excerpt(&String::from_utf8_lossy(&log.body), &api.secrets))
}

/// The lines up to the last error. The very end of the log is often only the runner's cleanup.
fn excerpt(log: &str, secrets: &Secrets) -> String {
    // Remove colours before redacting, because a colour code may separate a secret from its name.
    let clean = |line: &str| {
        LOG_NOISE.replace_all(line, "").rsplit('\r').find(|part| !part.is_empty()).unwrap_or_default().to_owned()
    };
    let log = log.lines().map(clean).collect::<Vec<_>>().join("\n");
    let log = secrets.redact(&log);
    let lines: Vec<_> = log.split('\n').collect();
    let failure = lines.iter().rposition(|line| line.contains("##[error]") || line.contains("ERROR: Job failed"));
    let end = failure.map_or(lines.len(), |at| lines.len().min(at + 1 + TRAILING_LOG_LINES));
    let kept = &lines[end.saturating_sub(LOG_LINES)..end];
    kept.iter().map(|line| text::clip(line, LOG_LINE_BYTES)).collect::<Vec<_>>().join("\n")
}
