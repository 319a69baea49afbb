//! The part of GitHub's REST API that Gitea took over unchanged.

use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::api::{Api, encode};
use super::{Branch, Check, CheckState, Comment, ForgeError, Posted, Proposal, Request, Status, Tree};
use crate::review::{ChangedFile, FileStatus, Issue, Project, Pull, PullState, diff};

#[derive(Default, Deserialize)]
pub struct User {
    pub login: String,
    r#type: Option<String>,
}

#[derive(Deserialize)]
pub struct PullRequest {
    number: u64,
    html_url: String,
    title: String,
    body: Option<String>,
    user: Option<User>,
    state: String,
    draft: Option<bool>,
    merged: Option<bool>,
    base: End,
    head: End,
    merge_base: Option<String>,
    changed_files: Option<usize>,
}

#[derive(Deserialize)]
struct End {
    r#ref: String,
    sha: String,
    #[serde(default)]
    repo: Value,
}

impl PullRequest {
    pub fn is_from(&self, source: &Project, branch: &str) -> bool {
        let repository = self.head.repo["full_name"].as_str();
        self.head.r#ref == branch && repository.is_some_and(|path| path.eq_ignore_ascii_case(&source.path))
    }
}

impl From<PullRequest> for Request {
    fn from(pull: PullRequest) -> Self {
        let branch = |end: End| Branch { name: end.r#ref, sha: end.sha };
        Self {
            number: pull.number,
            url: pull.html_url,
            title: pull.title,
            description: pull.body.unwrap_or_default(),
            author: pull.user.unwrap_or_default().login,
            state: match (pull.merged, pull.state.as_str()) {
                (Some(true), _) => PullState::Merged,
                (_, "open") => PullState::Open,
                _ => PullState::Closed,
            },
            draft: pull.draft.unwrap_or(false),
            base: branch(pull.base),
            head: branch(pull.head),
            merge_base: pull.merge_base.filter(|sha| !sha.is_empty()),
            files: pull.changed_files.unwrap_or(0),
            overflows: false,
        }
    }
}

#[derive(Deserialize)]
pub struct File {
    filename: String,
    previous_filename: Option<String>,
    status: String,
    #[serde(default)]
    additions: usize,
    #[serde(default)]
    deletions: usize,
    patch: Option<String>,
}

impl From<File> for ChangedFile {
    fn from(file: File) -> Self {
        let status = match file.status.as_str() {
            "added" => FileStatus::Added,
            "removed" | "deleted" => FileStatus::Deleted,
            "renamed" => FileStatus::Renamed,
            "copied" => FileStatus::Copied,
            _ => FileStatus::Modified,
        };
        let old_path = file.previous_filename.filter(|old| !old.is_empty() && *old != file.filename);
        let listed = Self { old_path, ..listed_file(file.filename, status, file.patch.unwrap_or_default()) };
        if listed.unread || listed.additions < file.additions || listed.deletions < file.deletions {
            return Self {
                hunks: Vec::new(),
                unread: true,
                additions: file.additions,
                deletions: file.deletions,
                ..listed
            };
        }
        listed
    }
}

/// A file with the hunks of `patch`; `unread` if that has none or is cut short.
pub fn listed_file(path: String, status: FileStatus, mut patch: String) -> ChangedFile {
    if !patch.ends_with('\n') {
        patch.push('\n');
    }
    let hunks = diff::hunks(&patch).unwrap_or_default();
    ChangedFile { unread: hunks.is_empty(), ..ChangedFile::new(path, status, hunks) }
}

#[derive(Deserialize)]
pub struct TreeEntry {
    path: String,
    r#type: String,
    #[serde(alias = "id")]
    sha: String,
}

#[derive(Deserialize)]
pub struct TreePage {
    /// It may be null, but an answer without it is no tree.
    #[serde(deserialize_with = "Option::deserialize")]
    pub tree: Option<Vec<TreeEntry>>,
    #[serde(default)]
    pub truncated: bool,
    pub total_count: Option<usize>,
}

pub fn tree(entries: Vec<TreeEntry>) -> Tree {
    entries.into_iter().filter(|entry| entry.r#type == "blob").map(|entry| (entry.path, entry.sha)).collect()
}

/// A comment of any kind, or a review.
#[derive(Deserialize)]
pub struct Said {
    pub id: u64,
    user: Option<User>,
    body: Option<String>,
    pub html_url: String,
    created_at: Option<String>,
    submitted_at: Option<String>,
    state: Option<String>,
    #[serde(default)]
    dismissed: bool,
}

impl Said {
    pub fn is_draft(&self) -> bool {
        self.state.as_deref() == Some("PENDING")
    }
}

impl From<Said> for Comment {
    fn from(said: Said) -> Self {
        let user = said.user.unwrap_or_default();
        Self {
            id: said.id.to_string(),
            bot: user.r#type.as_deref() == Some("Bot") || ["gitea-actions", "forgejo-actions"].contains(&&*user.login),
            author: user.login,
            body: said.body.unwrap_or_default(),
            url: said.html_url,
            created: said.created_at.or(said.submitted_at).unwrap_or_default(),
            blocks: matches!(said.state.as_deref(), Some("CHANGES_REQUESTED" | "REQUEST_CHANGES")) && !said.dismissed,
            is_review: said.state.is_some(),
            ..Self::default()
        }
    }
}

impl From<Said> for Posted {
    fn from(said: Said) -> Self {
        Self { url: said.html_url, thread: None }
    }
}

pub const DISMISSAL: &str = "A later review no longer requests changes.";

pub async fn request(api: &Api, number: u64) -> Result<Request, ForgeError> {
    Ok(api.get::<PullRequest>(&format!("pulls/{number}")).await?.into())
}

pub async fn default_branch(api: &Api) -> Result<String, ForgeError> {
    #[derive(Deserialize)]
    struct Repository {
        default_branch: String,
    }
    Ok(api.get::<Repository>("").await?.default_branch)
}

pub async fn issue(api: &Api, number: u64) -> Result<Option<Issue>, ForgeError> {
    let issue = api.get_with("title", &format!("issues/{number}")).await?;
    let title = text(&issue["title"]);
    let body = text(&issue["body"]);
    let url = text(&issue["html_url"]);
    Ok(issue["pull_request"].is_null().then_some(Issue { number, title, body, url }))
}

pub async fn comment(api: &Api, number: u64, body: &str) -> Result<Posted, ForgeError> {
    Ok(api.write::<Said>(Method::POST, &format!("issues/{number}/comments"), json!({ "body": body })).await?.into())
}

pub async fn edit(api: &Api, id: &str, body: &str) -> Result<Posted, ForgeError> {
    let route = format!("issues/comments/{}", encode(id));
    Ok(api.write::<Said>(Method::PATCH, &route, json!({ "body": body })).await?.into())
}

pub async fn delete(api: &Api, route: &str) -> Result<(), ForgeError> {
    api.submit(Method::DELETE, route, Value::Null).await.map(drop)
}

/// `page` is the query that asks for the largest page.
pub async fn set_status(api: &Api, pull: &Pull, status: &Status, page: &str) -> Result<(), ForgeError> {
    let commit = encode(&pull.reviewed);
    let standing = statuses(api, &format!("commits/{commit}/status?{page}")).await.unwrap_or_default();
    if standing.iter().any(|check| status.is(&check.name, check.state, &check.summary)) {
        return Ok(());
    }
    let state = match status.state {
        CheckState::Passed => "success",
        CheckState::Failed => "failure",
        CheckState::Pending => "pending",
    };
    let body =
        json!({ "state": state, "context": status.name, "description": status.description, "target_url": pull.url });
    api.write::<IgnoredAny>(Method::POST, &format!("statuses/{commit}"), body).await.map(drop)
}

/// What both forges take to open a request.
pub fn proposal(api: &Api, Proposal { source, branch, base, title, body, .. }: &Proposal) -> Value {
    let head = if *source == api.project { branch.clone() } else { format!("{}:{branch}", source.owner()) };
    json!({ "title": title, "body": body, "head": head, "base": base })
}

/// The latest status of each context.
pub async fn statuses(api: &Api, route: &str) -> Result<Vec<Check>, ForgeError> {
    let statuses = api.list_under("statuses", route, usize::MAX).await?;
    let check = |status: &Value| Check {
        name: text(&status["context"]),
        state: match status["state"].as_str().or(status["status"].as_str()) {
            Some("success" | "skipped" | "warning") => CheckState::Passed,
            Some("failure" | "error") => CheckState::Failed,
            _ => CheckState::Pending,
        },
        required: false,
        url: Some(text(&status["target_url"])).filter(|url| !url.is_empty()),
        summary: text(&status["description"]),
        log: None,
    };
    Ok(statuses.iter().map(check).collect())
}

/// Marks the checks that a branch's rules name. One that they name and that has not reported is pending.
pub fn require(checks: &mut Vec<Check>, name: &str, is_named: impl Fn(&str) -> bool) {
    if checks.iter_mut().filter(|check| is_named(&check.name)).map(|check| check.required = true).count() == 0 {
        let name = name.into();
        let summary = "It has not reported yet.".into();
        checks.push(Check { name, state: CheckState::Pending, required: true, url: None, summary, log: None });
    }
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
