//! The API calls that are particular to Gitea and Forgejo. There, reviews hold all line comments, and the comments on
//! one line form a thread.

use std::collections::HashMap;

use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::api::{Api, encode};
use super::common::{self, File, RestComment, TreeEntry, TreePage, User};
use super::{Comment, Event, ForgeError, ForgeErrorKind, Inline, Marker, Place, Post, Posted, ResultExt};
use crate::external::net::JsonExt;
use crate::review::{ChangedFile, Pull, Side, diff};

#[derive(Deserialize)]
struct Review {
    #[serde(flatten)]
    rest: RestComment,
    comments_count: usize,
}

#[derive(Deserialize)]
struct LineComment {
    #[serde(flatten)]
    rest: RestComment,
    path: String,
    /// The line on the new side, or 0.
    position: u32,
    original_position: u32,
    resolver: Option<IgnoredAny>,
    pull_request_review_id: Option<u64>,
}

pub async fn files(api: &Api, number: u64) -> Result<Vec<ChangedFile>, ForgeError> {
    let whole = api.download(&format!("pulls/{number}.diff"), "*/*").await;
    if let Some(mut files) = whole.ok().and_then(|response| diff::parse(&response.body).ok()) {
        // A git attribute can mark a source file as binary, so fetch such files and judge by their content.
        files.iter_mut().for_each(|file| file.unread |= file.binary);
        return Ok(files);
    }
    api.list_as::<File, _>(&format!("pulls/{number}/files?limit=50"), usize::MAX).await
}

pub async fn tree(api: &Api, commit: &str, max: usize) -> Result<Option<Vec<TreeEntry>>, ForgeError> {
    let mut entries = Vec::new();
    for number in 1.. {
        let page: TreePage = api.get(&format!("git/trees/{}?recursive=true&page={number}", encode(commit))).await?;
        let found = page.tree.unwrap_or_default();
        let total = page.total_count.unwrap_or(0);
        if total > max || (found.is_empty() && entries.len() < total) {
            return Ok(None);
        }
        entries.extend(found);
        if entries.len() >= total {
            break;
        }
    }
    Ok(Some(entries))
}

async fn reviews(api: &Api, number: u64) -> Result<Vec<Review>, ForgeError> {
    api.list(&format!("pulls/{number}/reviews?limit=50")).await
}

async fn line_comments(api: &Api, number: u64, review: &Review) -> Result<Vec<LineComment>, ForgeError> {
    if review.comments_count == 0 {
        return Ok(Vec::new());
    }
    api.get(&format!("pulls/{number}/reviews/{}/comments", review.rest.id)).await
}

pub async fn comments(api: &Api, number: u64) -> Result<Vec<Comment>, ForgeError> {
    // This route is not paginated, and its total count includes events that it does not list.
    let plain: Option<Vec<RestComment>> = api.get(&format!("issues/{number}/comments")).await?;
    let mut comments = Vec::new();
    let mut inline = Vec::new();
    for review in reviews(api, number).await?.into_iter().filter(|review| !review.rest.is_pending()) {
        inline.extend(line_comments(api, number, &review).await?);
        comments.push(review.rest.into());
    }
    show_edits(api, number, &mut comments).await?;
    inline.sort_by_key(|comment| comment.rest.id);
    let mut threads = HashMap::new();
    for LineComment { rest, path, position, original_position, resolver, pull_request_review_id: review } in inline {
        let thread = threads.entry((path.clone(), position, original_position)).or_insert(rest.id).to_string();
        let (side, line) = if position == 0 { (Side::Old, original_position) } else { (Side::New, position) };
        let place = Some(Place { path, line: Some(line), side });
        let resolved = Some(resolver.is_some());
        comments.push(Comment { thread: Some(thread), place, resolved, review, ..rest.into() });
    }
    Ok(plain.into_iter().flatten().map(Comment::from).chain(comments).collect())
}

/// Updates the reviews' bodies from the timeline, because the list of reviews shows each body as it was first posted.
async fn show_edits(api: &Api, number: u64, reviews: &mut [Comment]) -> Result<(), ForgeError> {
    if reviews.iter().all(|review| Marker::read(&review.body).is_none()) {
        return Ok(());
    }
    let timeline: Option<Vec<Value>> = api.get(&format!("issues/{number}/timeline")).await.visible()?.flatten();
    for event in timeline.iter().flatten().filter(|event| event["type"] == "review") {
        if let Some(review) = reviews.iter_mut().find(|review| review.id.parse().ok() == event["review_id"].as_u64()) {
            review.body = event["body"].text().to_owned();
        }
    }
    Ok(())
}

pub async fn post(api: &Api, pull: &Pull, post: &Post) -> Result<Posted, ForgeError> {
    let (event, body, comments) = match post {
        Post::Comment(body) | Post::Reply { place: None, body, .. } => {
            return common::comment(api, pull.number, body).await;
        }
        // A review's body is edited through the comment that shows it.
        Post::Edit { comment, body } => {
            let shown = comment.url.rsplit_once("#issuecomment-");
            let id = if comment.is_review { shown.map_or("", |(_, id)| id) } else { &comment.id };
            return common::edit(api, id, body).await;
        }
        Post::Resolve { thread, url, resolved } => {
            let verb = if *resolved { "resolve" } else { "unresolve" };
            // Gitea before 1.26 lacks this route. There, only the thread's last reply says whether it is resolved.
            api.submit(Method::POST, &format!("pulls/comments/{}/{verb}", encode(thread)), json!({})).await.found()?;
            return Ok(Posted { url: url.clone(), thread: Some(thread.clone()) });
        }
        Post::Review { event, body, inline } => (*event, body.as_str(), inline.iter().map(anchored).collect()),
        Post::Inline(inline) => (Event::Comment, "", vec![anchored(inline)]),
        Post::Reply { place: Some(place), body, .. } => (Event::Comment, "", vec![placed(place, body)]),
    };
    clear_pending_review(api, pull).await?;
    let event = match event {
        Event::Comment => "COMMENT",
        Event::Approve => "APPROVED",
        Event::RequestChanges => "REQUEST_CHANGES",
    };
    let review = json!({ "event": event, "body": body, "commit_id": pull.reviewed, "comments": comments });
    let rest: RestComment = api.write(Method::POST, &format!("pulls/{}/reviews", pull.number), review).await?;
    if rest.is_pending() {
        return Err(ForgeError::new(ForgeErrorKind::Unsure, "Gitea kept the review as a draft"));
    }
    Ok(Posted { thread: post.thread().map(String::from), ..rest.into() })
}

fn anchored(Inline { anchor, body }: &Inline) -> Value {
    placed(&Place { path: anchor.path.clone(), line: Some(anchor.last), side: anchor.side }, body)
}

fn placed(place: &Place, body: &str) -> Value {
    let position = if place.side == Side::Old { "old_position" } else { "new_position" };
    json!({ "path": place.path, position: place.line, "body": body })
}

/// Gitea publishes an account's pending comments with its next review. This deletes those that an interrupted run left
/// behind, and fails if a person wrote any, since moot must neither publish nor delete them.
async fn clear_pending_review(api: &Api, pull: &Pull) -> Result<(), ForgeError> {
    for review in reviews(api, pull.number).await?.into_iter().filter(|review| review.rest.is_pending()) {
        let pending = line_comments(api, pull.number, &review).await?;
        let id = review.rest.id;
        // An administrator sees everyone's pending reviews.
        if Comment::from(review.rest).author != api.get::<User>("/user").await?.login {
            continue;
        }
        if pending.into_iter().any(|comment| Marker::read(&Comment::from(comment.rest).body).is_none()) {
            let message = "this account has a pending review, whose comments would be published too";
            return Err(ForgeError::refused(message).hint(format!("submit or discard it at {}/files", pull.url)));
        }
        common::delete(api, &format!("pulls/{}/reviews/{id}", pull.number)).await.found()?;
    }
    Ok(())
}
