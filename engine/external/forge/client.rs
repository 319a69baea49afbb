//! [`Forge`], the operations on one repository. Where the forges differ only in a route or a field's name, the
//! difference is here. Anything larger is in the forge's own module, or in `checks`, `open`, `status` or `writers`.

use std::collections::HashSet;

use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::api::{Api, encode, encode_path};
use super::common::{self, File, PullRequest, TreePage, User};
use super::gitlab::{Diff, MergeRequest};
use super::{
    Comment, ForgeError, ForgeErrorKind, Post, Posted, Request, ResultExt, Tree, gitea, github, gitlab, token,
};
use crate::external::net::JsonExt;
use crate::review::ForgeKind::{self, Gitea, Github, Gitlab};
use crate::review::{ChangedFile, Issue, Project, Pull};

/// One repository's API. Reads are retried and follow every page. A write is attempted only once.
pub struct Forge {
    pub(super) api: Api,
}

impl Forge {
    pub(super) fn kind(&self) -> ForgeKind {
        self.api.project.forge
    }

    pub(super) fn require_token(&self) -> Result<(), ForgeError> {
        let Api { project, token: None, .. } = &self.api else { return Ok(()) };
        let message = format!("writing to {} takes a token", project.url());
        Err(ForgeError::new(ForgeErrorKind::Denied, message).hint(token::missing_hint(project)))
    }

    /// The login that the token belongs to.
    pub async fn account(&self) -> Result<String, ForgeError> {
        match self.kind() {
            Github => github::account(&self.api).await,
            Gitlab => gitlab::account(&self.api).await,
            Gitea => Ok(self.api.get::<User>("/user").await?.login),
        }
    }

    pub async fn request(&self, number: u64) -> Result<Request, ForgeError> {
        Ok(match self.kind() {
            Github | Gitea => self.api.get::<PullRequest>(&format!("pulls/{number}")).await?.into(),
            Gitlab => self.api.get::<MergeRequest>(&format!("merge_requests/{number}")).await?.into(),
        })
    }

    /// The open request from a branch of `source`, which is this repository or a fork of it.
    pub async fn request_from(&self, source: &Project, branch: &str) -> Result<Option<Request>, ForgeError> {
        let query = match self.kind() {
            Github => format!("head={}&per_page=100", encode(&format!("{}:{branch}", source.owner()))),
            Gitlab => return gitlab::request_from(&self.api, source, branch).await,
            Gitea => "limit=50".into(),
        };
        let open: Vec<PullRequest> = self.api.list(&format!("pulls?state=open&{query}")).await?;
        Ok(open.into_iter().find(|pull| pull.is_from(source, branch)).map(Request::from))
    }

    /// At least `count` requests in any state, if that many exist, most recently updated first.
    pub async fn recent(&self, count: usize) -> Result<Vec<Request>, ForgeError> {
        let route = match self.kind() {
            Github => "pulls?state=all&sort=updated&direction=desc&per_page=100",
            Gitlab => "merge_requests?state=all&order_by=updated_at&sort=desc&per_page=100",
            Gitea => "pulls?state=all&sort=recentupdate&limit=50",
        };
        match self.kind() {
            Github | Gitea => self.api.list_as::<PullRequest, _>(route, count).await,
            Gitlab => self.api.list_as::<MergeRequest, _>(route, count).await,
        }
    }

    pub async fn merge_base(&self, request: &Request) -> Result<String, ForgeError> {
        let found = match self.kind() {
            Github => github::merge_base(&self.api, request).await?,
            Gitlab | Gitea => request.merge_base.clone(),
        };
        Ok(found.unwrap_or_else(|| request.base.sha.clone()))
    }

    /// The changed files that the forge lists, which may not be all. A file whose diff is omitted is marked `unread`.
    pub async fn files(&self, number: u64) -> Result<Vec<ChangedFile>, ForgeError> {
        let api = &self.api;
        match self.kind() {
            Github => api.list_as::<File, _>(&format!("pulls/{number}/files?per_page=100"), usize::MAX).await,
            // Older servers fail on larger pages.
            Gitlab => api.list_as::<Diff, _>(&format!("merge_requests/{number}/diffs?per_page=30"), usize::MAX).await,
            Gitea => gitea::files(api, number).await,
        }
    }

    pub async fn blob(&self, commit: &str, path: &str) -> Result<Vec<u8>, ForgeError> {
        let route = match self.kind() {
            Github => return github::blob(&self.api, commit, path).await,
            Gitlab => format!("repository/files/{}/raw", encode(path)),
            Gitea => format!("raw/{}", encode_path(path)),
        };
        Ok(self.api.download(&format!("{route}?ref={}", encode(commit)), "*/*").await?.body)
    }

    /// Returns `None` if the commit has more than `max` files, or more than the forge will list.
    pub async fn tree(&self, commit: &str, max: usize) -> Result<Option<Tree>, ForgeError> {
        let entries = match self.kind() {
            Github => {
                let page: TreePage = self.api.get(&format!("git/trees/{}?recursive=1", encode(commit))).await?;
                page.tree.filter(|_| !page.truncated)
            }
            Gitlab => gitlab::tree(&self.api, commit, max).await?,
            Gitea => gitea::tree(&self.api, commit, max).await?,
        };
        Ok(entries.map(common::tree))
    }

    pub async fn default_branch(&self) -> Result<String, ForgeError> {
        #[derive(Deserialize)]
        struct Repository {
            default_branch: String,
        }
        Ok(self.api.get::<Repository>("").await?.default_branch)
    }

    /// The commit that a branch is at. `None` if there is no such branch.
    pub async fn branch_head(&self, branch: &str) -> Result<Option<String>, ForgeError> {
        let (route, field) = match self.kind() {
            Github => (format!("branches/{}", encode(branch)), "sha"),
            Gitlab => (format!("repository/branches/{}", encode(branch)), "id"),
            Gitea => (format!("branches/{}", encode_path(branch)), "id"),
        };
        Ok(self.api.get_with("commit", &route).await.found()?.map(|found| found["commit"][field].text().into()))
    }

    /// Returns `None` for a pull request, and for an issue that some readers of the request may not see.
    pub async fn issue(&self, number: u64) -> Result<Option<Issue>, ForgeError> {
        let issue = self.api.get_with("title", &format!("issues/{number}")).await?;
        let text = |field: &str| issue[field].text().to_owned();
        let (body, url, is_shown) = match self.kind() {
            Github | Gitea => (text("body"), text("html_url"), issue["pull_request"].is_null()),
            Gitlab => (text("description"), text("web_url"), issue["confidential"] != true),
        };
        Ok(is_shown.then(|| Issue { number, title: text("title"), body, url }))
    }

    /// All comments and reviews on a request, except pending ones.
    pub async fn comments(&self, number: u64) -> Result<Vec<Comment>, ForgeError> {
        match self.kind() {
            Github => github::comments(&self.api, number).await,
            Gitlab => gitlab::comments(&self.api, number).await,
            Gitea => gitea::comments(&self.api, number).await,
        }
    }

    /// The resolved threads, for a forge whose `comments` cannot tell.
    pub async fn resolved(&self, number: u64) -> Result<HashSet<String>, ForgeError> {
        match self.kind() {
            Github => github::resolved(&self.api, number).await,
            Gitlab | Gitea => Ok(HashSet::new()),
        }
    }

    pub async fn post(&self, pull: &Pull, post: &Post) -> Result<Posted, ForgeError> {
        match self.kind() {
            Github => github::post(&self.api, pull, post).await,
            Gitlab => gitlab::post(&self.api, pull, post).await,
            Gitea => gitea::post(&self.api, pull, post).await,
        }
    }

    /// Deletes a comment. A review cannot be deleted.
    pub async fn delete(&self, pull: &Pull, comment: &Comment) -> Result<(), ForgeError> {
        let route = match self.kind() {
            Github if comment.place.is_some() => format!("pulls/comments/{}", comment.id),
            Github | Gitea => format!("issues/comments/{}", comment.id),
            Gitlab => gitlab::note_route(pull, comment),
        };
        common::delete(&self.api, &route).await
    }

    /// Withdraws a review that requested changes.
    pub async fn dismiss(&self, pull: &Pull, review: &Comment) -> Result<(), ForgeError> {
        let method = match self.kind() {
            Github => Method::PUT,
            Gitlab => {
                return gitlab::resolve(&self.api, pull, review.thread.as_deref().unwrap_or_default(), true).await;
            }
            Gitea => Method::POST,
        };
        let route = format!("pulls/{}/reviews/{}/dismissals", pull.number, review.id);
        let body = json!({ "message": "A later review no longer requests changes." });
        self.api.write::<IgnoredAny>(method, &route, body).await.map(drop)
    }
}
