//! Prepares, previews and sets a commit status.

use std::fmt;
use std::sync::Arc;

use reqwest::Method;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::api::{Api, encode};
use super::checks::{CheckState, fork_route, statuses};
use super::compose::CommentFormatter;
use super::{Features, ForgeError, Forges, pull_of};
use crate::external::model::Notify;
use crate::external::net::JsonExt;
use crate::language::expr::{Typed, record};
use crate::review::{Change, ForgeKind, Gap, Pull, Secrets, text};

/// GitHub's limit on a description, which is the lowest of any forge.
const MAX_BYTES: usize = 140;

record! {
    /// The inputs of `forge.status`.
    pub struct StatusOptions {
        /// A pull or merge request.
        change: Arc<Change>,
        /// The name that branch protection uses.
        name: String,
        /// The result. A partial run fails instead of passing.
        state: CheckState,
        /// One line, of which about 140 characters are kept.
        description: Option<String>,
    }
}

/// A commit status, which branch protection can require. Its `Display` is the preview.
pub struct Status {
    pull: Arc<Pull>,
    pub name: String,
    state: CheckState,
    description: String,
}

impl Status {
    /// Turns `Passed` into `Failed` if the run has gaps.
    pub fn new(options: StatusOptions, secrets: &Arc<Secrets>, gaps: &[Gap]) -> Result<Self, ForgeError> {
        let pull = pull_of(&options.change)?.clone();
        let formatter = CommentFormatter::new(pull.project.forge, secrets, &pull.reviewed, None)?;
        // GitHub rejects four-byte characters in a status.
        let line = |words: &str| {
            let words = formatter.redact(words).replace(|c: char| c.len_utf8() > 3 || text::is_active(c), "");
            text::clip(&text::one_line(&words), MAX_BYTES - '…'.len_utf8()).into_owned()
        };
        let description = options.description.unwrap_or_default();
        let (state, description) = match options.state {
            CheckState::Passed if !gaps.is_empty() => (CheckState::Failed, format!("Partial review. {description}")),
            state => (state, description),
        };
        let status = Self { pull, name: line(&options.name), state, description: line(&description) };
        if status.name.is_empty() {
            return Err(ForgeError::usage("a status needs a name, and `name` is empty"));
        }
        Ok(status)
    }

    /// Sets the status on the reviewed commit, unless the same status is already set.
    pub async fn set(&self, forges: &Forges, notify: &Notify) -> Result<(), ForgeError> {
        let forge = forges.connect(&self.pull.project, notify).await;
        forge.require_token()?;
        let advice = format!("to set one, a token needs {}", Features::of(forge.kind()).status_permission);
        let set = match forge.kind() {
            ForgeKind::Github | ForgeKind::Gitea => self.set_on_commit(&forge.api).await,
            ForgeKind::Gitlab => self.set_in_pipeline(&forge.api).await,
        };
        set.map_err(|error| if error.is_outage() { error } else { error.hint(advice) })
    }

    async fn set_on_commit(&self, api: &Api) -> Result<(), ForgeError> {
        let Self { pull, name, state, description } = self;
        let existing = statuses(api, &pull.reviewed).await.unwrap_or_default();
        if existing.iter().any(|check| check.name == *name && check.state == *state && check.summary == *description) {
            return Ok(());
        }
        let state = match state {
            CheckState::Passed => "success",
            CheckState::Failed => "failure",
            CheckState::Pending => "pending",
        };
        let body = json!({ "state": state, "context": name, "description": description, "target_url": pull.url });
        api.write::<IgnoredAny>(Method::POST, &format!("statuses/{}", encode(&pull.reviewed)), body).await.map(drop)
    }

    /// GitLab treats a status as a job, so this adds it to the request's pipeline. A new pipeline would replace that
    /// one, and could hide its failure.
    async fn set_in_pipeline(&self, api: &Api) -> Result<(), ForgeError> {
        let Self { pull, name, state, description } = self;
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
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { pull, name, state, description } = self;
        let state = state.into_value();
        writeln!(f, "--- Status `{name}` of commit {}, in {} ---\n{state}: {description}", pull.reviewed, pull.url)
    }
}
