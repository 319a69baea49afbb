//! The API calls that are particular to GitLab, hosted or self-managed.

mod wire;

use reqwest::Method;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::api::{Api, encode};
use super::common::TreeEntry;
use super::{Comment, Event, ForgeError, Inline, Post, Posted, Request};
use crate::external::net::JsonExt;
use crate::review::{Project, Pull};
pub use wire::{Diff, MergeRequest};
use wire::{Discussion, Note, User};

pub async fn account(api: &Api) -> Result<String, ForgeError> {
    Ok(api.get::<User>("/user").await?.username)
}

pub async fn request_from(api: &Api, source: &Project, branch: &str) -> Result<Option<Request>, ForgeError> {
    let route = format!("merge_requests?state=opened&source_branch={}&per_page=100", encode(branch));
    let open: Vec<MergeRequest> = api.list(&route).await?;
    let fork = if *source == api.project { None } else { project_id(api, source).await?.as_u64() };
    Ok(open.into_iter().find(|request| request.is_from(fork, branch)).map(Request::from))
}

pub async fn tree(api: &Api, commit: &str, max: usize) -> Result<Option<Vec<TreeEntry>>, ForgeError> {
    let route = format!("repository/tree?ref={}&recursive=true&pagination=keyset&per_page=100", encode(commit));
    let entries = api.list_in(&route, max, Ok::<Vec<TreeEntry>, _>).await?;
    Ok((entries.len() <= max).then_some(entries))
}

pub async fn comments(api: &Api, number: u64) -> Result<Vec<Comment>, ForgeError> {
    let page = format!("{}/-/merge_requests/{number}", api.project.url());
    let all: Vec<Discussion> = api.list(&format!("merge_requests/{number}/discussions?per_page=100")).await?;
    Ok(all.into_iter().flat_map(|discussion| discussion.comments(&page)).collect())
}

pub async fn post(api: &Api, pull: &Pull, post: &Post) -> Result<Posted, ForgeError> {
    match post {
        Post::Comment(body) | Post::Review { event: Event::Comment, body, .. } => note(api, pull, None, body).await,
        Post::Review { event: Event::Approve, body, .. } => {
            // Post the note last, because its marker records that both steps are done.
            approve(api, pull).await?;
            note(api, pull, None, body).await
        }
        Post::Review { event: Event::RequestChanges, body, .. } => discuss(api, pull, json!({ "body": body })).await,
        Post::Inline(inline) => discuss(api, pull, positioned(pull, inline)).await,
        Post::Reply { thread, body, .. } => note(api, pull, Some(thread), body).await,
        Post::Edit { comment, body } => {
            let note: Note = api.write(Method::PUT, &note_route(pull, comment), json!({ "body": body })).await?;
            Ok(Posted { url: note.url(&pull.url), thread: comment.thread.clone() })
        }
        Post::Resolve { thread, url, resolved } => {
            resolve(api, pull, thread, *resolved).await?;
            Ok(Posted { url: url.clone(), thread: Some(thread.clone()) })
        }
    }
}

pub async fn project_id(api: &Api, project: &Project) -> Result<Value, ForgeError> {
    Ok(api.get_with("id", &format!("/projects/{}", encode(&project.path))).await?["id"].clone())
}

async fn note(api: &Api, pull: &Pull, thread: Option<&str>, body: &str) -> Result<Posted, ForgeError> {
    let within = thread.map(|thread| format!("/discussions/{}", encode(thread))).unwrap_or_default();
    let route = format!("merge_requests/{}{within}/notes", pull.number);
    let note: Note = api.write(Method::POST, &route, json!({ "body": body })).await?;
    let url = note.url(&pull.url);
    if let Some(thread) = thread {
        return Ok(Posted { url, thread: Some(thread.into()) });
    }
    // Only the list of discussions shows a new note's thread. The note is posted even if that list cannot be read.
    let listed = comments(api, pull.number).await.unwrap_or_default();
    let listed = listed.into_iter().find(|comment| comment.id == note.id.to_string());
    Ok(Posted { url, thread: listed.and_then(|comment| comment.thread) })
}

async fn discuss(api: &Api, pull: &Pull, body: Value) -> Result<Posted, ForgeError> {
    let route = format!("merge_requests/{}/discussions", pull.number);
    let discussion: Discussion = api.write(Method::POST, &route, body).await?;
    let url = discussion.notes.first().map_or_else(|| pull.url.clone(), |note| note.url(&pull.url));
    Ok(Posted { url, thread: Some(discussion.id) })
}

pub async fn resolve(api: &Api, pull: &Pull, thread: &str, resolved: bool) -> Result<(), ForgeError> {
    let route = format!("merge_requests/{}/discussions/{}?resolved={resolved}", pull.number, encode(thread));
    api.write::<Discussion>(Method::PUT, &route, json!({ "resolved": resolved })).await.map(drop)
}

/// Approves unless this account already has, because GitLab rejects a second approval.
async fn approve(api: &Api, pull: &Pull) -> Result<(), ForgeError> {
    let route = format!("merge_requests/{}", pull.number);
    let approvals = api.get_with("approved_by", &format!("{route}/approvals")).await?;
    let account = account(api).await?;
    if !approvals["approved_by"].items().iter().any(|approval| approval["user"]["username"] == account) {
        let body = json!({ "sha": pull.reviewed });
        api.write::<IgnoredAny>(Method::POST, &format!("{route}/approve"), body).await?;
    }
    Ok(())
}

pub fn note_route(pull: &Pull, note: &Comment) -> String {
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
