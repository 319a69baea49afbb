//! Detects the CI job that moot runs in, from its environment variables.

use serde_json::Value;

use super::ForgeError;
use crate::external::config::Env;
use crate::review::{ForgeKind, Project};

#[derive(Clone, Debug)]
pub struct Job {
    pub forge: ForgeKind,
    pub site: String,
    pub api: Option<String>,
    /// The repository that the job's request targets.
    pub path: Option<String>,
    /// Set in a job for a pull or merge request.
    pub number: Option<u64>,
    pub head_branch: Option<String>,
    pub base_branch: Option<String>,
}

/// The environment as it would be outside a CI job.
pub fn outside_job(env: &Env) -> Env {
    let marks = ["GITLAB_CI", "GITEA_ACTIONS", "FORGEJO_ACTIONS", "GITHUB_ACTIONS"];
    env.iter().filter(|(name, _)| !marks.iter().any(|mark| name == mark)).collect()
}

impl Job {
    pub fn detect(env: &Env) -> Option<Self> {
        let get = |names: &[&str]| env.first(names).map(|(_, value)| value.trim_end_matches('/').to_owned());
        let is_on = |names: &[&str]| get(names).is_some_and(|value| value == "true");
        if is_on(&["GITLAB_CI"]) {
            return Some(Self {
                forge: ForgeKind::Gitlab,
                site: get(&["CI_SERVER_URL"])?,
                api: get(&["CI_API_V4_URL"]),
                path: get(&["CI_MERGE_REQUEST_PROJECT_PATH", "CI_PROJECT_PATH"]),
                number: get(&["CI_MERGE_REQUEST_IID"]).and_then(|number| number.parse().ok()),
                head_branch: get(&["CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"]),
                base_branch: get(&["CI_MERGE_REQUEST_TARGET_BRANCH_NAME"]),
            });
        }
        // Gitea's runner sets GitHub's variables too.
        let is_gitea = is_on(&["GITEA_ACTIONS", "FORGEJO_ACTIONS"]);
        if !is_gitea && !is_on(&["GITHUB_ACTIONS"]) {
            return None;
        }
        let from_ref = |name: String| name.strip_prefix("refs/pull/")?.split('/').next()?.parse().ok();
        Some(Self {
            forge: if is_gitea { ForgeKind::Gitea } else { ForgeKind::Github },
            site: get(&["GITHUB_SERVER_URL"])?,
            api: get(&["GITHUB_API_URL"]),
            path: get(&["GITHUB_REPOSITORY"]),
            number: get(&["GITHUB_REF"]).and_then(from_ref).or_else(|| number_in_event(env)),
            head_branch: get(&["GITHUB_HEAD_REF"]),
            base_branch: get(&["GITHUB_BASE_REF"]),
        })
    }

    pub fn project(&self) -> Option<Project> {
        Some(Project { forge: self.forge, site: self.site.clone(), path: self.path.clone()? })
    }
}

/// Adds a hint about what the job must fetch in order to work without the forge's API.
pub fn with_fetch_hint(error: ForgeError, base: &str) -> ForgeError {
    let fetch = format!(
        "fetch the whole history of HEAD and `{base}` (`fetch-depth: 0`, or `GIT_DEPTH: 0` and `git fetch origin {base}`)"
    );
    let hint = error.hint.as_ref().map_or(fetch.clone(), |hint| format!("{hint}; or {fetch}"));
    error.hint(hint)
}

/// Reads the request's number from the event file. This is needed for the events that run on the base branch:
/// `pull_request_target`, and a comment on a pull request.
fn number_in_event(env: &Env) -> Option<u64> {
    let event: Value = serde_json::from_slice(&std::fs::read(env.path("GITHUB_EVENT_PATH")?).ok()?).ok()?;
    let commented = event.get("issue").filter(|issue| issue["pull_request"].is_object());
    event["pull_request"]["number"].as_u64().or_else(|| commented?["number"].as_u64())
}
