//! The [`Forge`] implementation for GitLab, hosted or self-managed.

mod checks;
mod status;
mod wire;

use reqwest::Method;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::api::{Api, encode};
use super::common::{self, TreeEntry};
use super::{
    Check, Comment, Event, Forge, ForgeError, ForgeFuture, Inline, NewRequest, Post, Posted, Request, Status, Tree,
};
use crate::external::net::JsonExt;
use crate::review::{ChangedFile, Issue, Project, Pull};
use wire::{Diff, Discussion, MergeRequest, Note, User};

/// The lowest role that may push.
const DEVELOPER: u64 = 30;

pub struct Gitlab(pub Api);

impl Gitlab {
    async fn project_id(&self, project: &Project) -> Result<Value, ForgeError> {
        Ok(self.0.get_with("id", &format!("/projects/{}", encode(&project.path))).await?["id"].clone())
    }

    async fn note(&self, pull: &Pull, thread: Option<&str>, body: &str) -> Result<Posted, ForgeError> {
        let within = thread.map(|thread| format!("/discussions/{}", encode(thread))).unwrap_or_default();
        let route = format!("merge_requests/{}{within}/notes", pull.number);
        let note: Note = self.0.write(Method::POST, &route, json!({ "body": body })).await?;
        let url = note.url(&pull.url);
        if let Some(thread) = thread {
            return Ok(Posted { url, thread: Some(thread.into()) });
        }
        // Only the list of discussions shows a new note's thread. The note is posted even if that list cannot be read.
        let listed = self.comments(pull.number).await.unwrap_or_default();
        let listed = listed.into_iter().find(|comment| comment.id == note.id.to_string());
        Ok(Posted { url, thread: listed.and_then(|comment| comment.thread) })
    }

    async fn discuss(&self, pull: &Pull, body: Value) -> Result<Posted, ForgeError> {
        let route = format!("merge_requests/{}/discussions", pull.number);
        let discussion: Discussion = self.0.write(Method::POST, &route, body).await?;
        let url = discussion.notes.first().map_or_else(|| pull.url.clone(), |note| note.url(&pull.url));
        Ok(Posted { url, thread: Some(discussion.id) })
    }

    async fn resolve(&self, pull: &Pull, thread: &str, resolved: bool) -> Result<(), ForgeError> {
        let route = format!("merge_requests/{}/discussions/{}?resolved={resolved}", pull.number, encode(thread));
        self.0.write::<Discussion>(Method::PUT, &route, json!({ "resolved": resolved })).await.map(drop)
    }

    /// Approves unless this account already has, because GitLab rejects a second approval.
    async fn approve(&self, pull: &Pull) -> Result<(), ForgeError> {
        let route = format!("merge_requests/{}", pull.number);
        let approvals = self.0.get_with("approved_by", &format!("{route}/approvals")).await?;
        let account = self.account().await?;
        if !approvals["approved_by"].items().iter().any(|approval| approval["user"]["username"] == account) {
            let body = json!({ "sha": pull.reviewed });
            self.0.write::<IgnoredAny>(Method::POST, &format!("{route}/approve"), body).await?;
        }
        Ok(())
    }
}

impl Forge for Gitlab {
    fn account(&self) -> ForgeFuture<'_, String> {
        Box::pin(async { Ok(self.0.get::<User>("/user").await?.username) })
    }

    fn may_push<'a>(&'a self, account: &'a str) -> ForgeFuture<'a, bool> {
        Box::pin(async move {
            let members: Vec<Value> =
                self.0.list(&format!("members/all?query={}&per_page=100", encode(account))).await?;
            Ok(members
                .iter()
                .any(|member| member["username"] == account && member["access_level"].as_u64() >= Some(DEVELOPER)))
        })
    }

    fn request(&self, number: u64) -> ForgeFuture<'_, Request> {
        Box::pin(async move { Ok(self.0.get::<MergeRequest>(&format!("merge_requests/{number}")).await?.into()) })
    }

    fn request_from<'a>(&'a self, source: &'a Project, branch: &'a str) -> ForgeFuture<'a, Option<Request>> {
        Box::pin(async move {
            let route = format!("merge_requests?state=opened&source_branch={}&per_page=100", encode(branch));
            let open: Vec<MergeRequest> = self.0.list(&route).await?;
            let fork = if *source == self.0.project { None } else { self.project_id(source).await?.as_u64() };
            Ok(open.into_iter().find(|request| request.is_from(fork, branch)).map(Request::from))
        })
    }

    fn recent(&self, count: usize) -> ForgeFuture<'_, Vec<Request>> {
        let route = "merge_requests?state=all&order_by=updated_at&sort=desc&per_page=100";
        Box::pin(self.0.list_as::<MergeRequest, _>(route, count))
    }

    fn files(&self, number: u64) -> ForgeFuture<'_, Vec<ChangedFile>> {
        Box::pin(async move {
            // Older servers fail on larger pages.
            let diffs: Vec<Diff> = self.0.list(&format!("merge_requests/{number}/diffs?per_page=30")).await?;
            Ok(diffs.into_iter().map(ChangedFile::from).collect())
        })
    }

    fn blob<'a>(&'a self, commit: &'a str, path: &'a str) -> ForgeFuture<'a, Vec<u8>> {
        Box::pin(async move {
            let route = format!("repository/files/{}/raw?ref={}", encode(path), encode(commit));
            Ok(self.0.download(&route, "*/*").await?.body)
        })
    }

    fn tree<'a>(&'a self, commit: &'a str, max: usize) -> ForgeFuture<'a, Option<Tree>> {
        Box::pin(async move {
            let route = format!("repository/tree?ref={}&recursive=true&pagination=keyset&per_page=100", encode(commit));
            let entries = self.0.list_in(&route, max, Ok::<Vec<TreeEntry>, _>).await?;
            Ok((entries.len() <= max).then(|| common::tree(entries)))
        })
    }

    fn default_branch(&self) -> ForgeFuture<'_, String> {
        Box::pin(common::default_branch(&self.0))
    }

    fn branch_head<'a>(&'a self, branch: &'a str) -> ForgeFuture<'a, String> {
        Box::pin(async move {
            let found = self.0.get_with("commit", &format!("repository/branches/{}", encode(branch))).await?;
            Ok(found["commit"]["id"].text().into())
        })
    }

    fn issue(&self, number: u64) -> ForgeFuture<'_, Option<Issue>> {
        Box::pin(async move {
            let issue = self.0.get_with("title", &format!("issues/{number}")).await?;
            let title = issue["title"].text().to_owned();
            let body = issue["description"].text().to_owned();
            let url = issue["web_url"].text().to_owned();
            Ok((issue["confidential"] != true).then_some(Issue { number, title, body, url }))
        })
    }

    fn comments(&self, number: u64) -> ForgeFuture<'_, Vec<Comment>> {
        Box::pin(async move {
            let page = format!("{}/-/merge_requests/{number}", self.0.project.url());
            let all: Vec<Discussion> =
                self.0.list(&format!("merge_requests/{number}/discussions?per_page=100")).await?;
            Ok(all.into_iter().flat_map(|discussion| discussion.comments(&page)).collect())
        })
    }

    fn checks<'a>(&'a self, pull: &'a Pull, _base: &'a str, _commit: &'a str) -> ForgeFuture<'a, Vec<Check>> {
        Box::pin(checks::of(&self.0, pull.number))
    }

    fn post<'a>(&'a self, pull: &'a Pull, post: &'a Post) -> ForgeFuture<'a, Posted> {
        Box::pin(async move {
            match post {
                Post::Comment(body) | Post::Review { event: Event::Comment, body, .. } => {
                    self.note(pull, None, body).await
                }
                Post::Review { event: Event::Approve, body, .. } => {
                    // Post the note last, because its marker records that both steps are done.
                    self.approve(pull).await?;
                    self.note(pull, None, body).await
                }
                Post::Review { event: Event::RequestChanges, body, .. } => {
                    self.discuss(pull, json!({ "body": body })).await
                }
                Post::Inline(inline) => self.discuss(pull, positioned(pull, inline)).await,
                Post::Reply { thread, body, .. } => self.note(pull, Some(thread), body).await,
                Post::Edit { comment, body } => {
                    let note: Note =
                        self.0.write(Method::PUT, &route_of(pull, comment), json!({ "body": body })).await?;
                    Ok(Posted { url: note.url(&pull.url), thread: comment.thread.clone() })
                }
                Post::Resolve { thread, url, resolved } => {
                    self.resolve(pull, thread, *resolved).await?;
                    Ok(Posted { url: url.clone(), thread: Some(thread.clone()) })
                }
            }
        })
    }

    fn delete<'a>(&'a self, pull: &'a Pull, comment: &'a Comment) -> ForgeFuture<'a, ()> {
        Box::pin(async move { common::delete(&self.0, &route_of(pull, comment)).await })
    }

    fn set_status<'a>(&'a self, pull: &'a Pull, status: &'a Status) -> ForgeFuture<'a, ()> {
        Box::pin(status::set(&self.0, pull, status))
    }

    fn dismiss<'a>(&'a self, pull: &'a Pull, review: &'a Comment) -> ForgeFuture<'a, ()> {
        Box::pin(self.resolve(pull, review.thread.as_deref().unwrap_or_default(), true))
    }

    fn open<'a>(
        &'a self,
        NewRequest { source, branch, base, title, body, .. }: &'a NewRequest,
    ) -> ForgeFuture<'a, Request> {
        Box::pin(async move {
            let mut request =
                json!({ "source_branch": branch, "target_branch": base, "title": title, "description": body });
            if *source != self.0.project {
                request["target_project_id"] = self.project_id(&self.0.project).await?;
            }
            let route = format!("/projects/{}/merge_requests", encode(&source.path));
            Ok(self.0.write::<MergeRequest>(Method::POST, &route, request).await?.into())
        })
    }
}

fn route_of(pull: &Pull, note: &Comment) -> String {
    format!("merge_requests/{}/notes/{}", pull.number, note.id)
}

/// The JSON of an inline comment. GitLab needs the line's number on every side on which the line exists.
fn positioned(pull: &Pull, Inline { anchor, body }: &Inline) -> Value {
    let mut position = json!({
        "position_type": "text",
        "base_sha": pull.merge_base, "start_sha": pull.target, "head_sha": pull.reviewed,
        "old_path": anchor.old_path, "new_path": anchor.path,
    });
    for (key, number) in [("old_line", anchor.old_line), ("new_line", anchor.new_line)] {
        if let Some(number) = number {
            position[key] = number.into();
        }
    }
    json!({ "body": body, "position": position })
}
