//! The JSON types and API calls that GitHub and Gitea have in common. GitLab shares a few of them.

use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{Api, encode};
use super::{Branch, Comment, ForgeError, Posted, Request, Tree};
use crate::review::{ChangedFile, FileStatus, Project, PullState, diff};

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
            files: Some(pull.changed_files.unwrap_or(0)),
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
    fn from(File { filename, previous_filename, status, additions, deletions, patch }: File) -> Self {
        let status = match status.as_str() {
            "added" => FileStatus::Added,
            "removed" | "deleted" => FileStatus::Deleted,
            "renamed" => FileStatus::Renamed,
            "copied" => FileStatus::Copied,
            _ => FileStatus::Modified,
        };
        let old_path = previous_filename.filter(|old| !old.is_empty() && *old != filename);
        let listed = Self { old_path, ..listed_file(filename, status, patch.unwrap_or_default()) };
        let is_whole = !listed.unread && listed.additions >= additions && listed.deletions >= deletions;
        if is_whole { listed } else { Self { hunks: Vec::new(), unread: true, additions, deletions, ..listed } }
    }
}

/// A file with the hunks of `patch`. It is marked `unread` if the patch has no hunks or is truncated.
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
    /// The field may be null, but it must be present for the response to be a tree.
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
pub struct RestComment {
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

impl RestComment {
    pub fn is_pending(&self) -> bool {
        self.state.as_deref() == Some("PENDING")
    }
}

impl From<RestComment> for Comment {
    fn from(rest: RestComment) -> Self {
        let user = rest.user.unwrap_or_default();
        Self {
            id: rest.id.to_string(),
            bot: user.r#type.as_deref() == Some("Bot") || ["gitea-actions", "forgejo-actions"].contains(&&*user.login),
            author: user.login,
            body: rest.body.unwrap_or_default(),
            url: rest.html_url,
            created: rest.created_at.or(rest.submitted_at).unwrap_or_default(),
            blocks: matches!(rest.state.as_deref(), Some("CHANGES_REQUESTED" | "REQUEST_CHANGES")) && !rest.dismissed,
            is_review: rest.state.is_some(),
            ..Self::default()
        }
    }
}

impl From<RestComment> for Posted {
    fn from(rest: RestComment) -> Self {
        Self { url: rest.html_url, thread: None }
    }
}

pub async fn comment(api: &Api, number: u64, body: &str) -> Result<Posted, ForgeError> {
    let route = format!("issues/{number}/comments");
    Ok(api.write::<RestComment>(Method::POST, &route, json!({ "body": body })).await?.into())
}

pub async fn edit(api: &Api, id: &str, body: &str) -> Result<Posted, ForgeError> {
    let route = format!("issues/comments/{}", encode(id));
    Ok(api.write::<RestComment>(Method::PATCH, &route, json!({ "body": body })).await?.into())
}

pub async fn delete(api: &Api, route: &str) -> Result<(), ForgeError> {
    api.submit(Method::DELETE, route, Value::Null).await.map(drop)
}
