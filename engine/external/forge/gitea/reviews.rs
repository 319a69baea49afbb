//! Reads and submits Gitea's reviews, which hold all line comments. The comments on one line form a thread.

use std::collections::HashMap;

use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::external::forge::api::{Api, encode};
use crate::external::forge::common::{self, RestComment, User};
use crate::external::forge::{Comment, Event, ForgeError, ForgeErrorKind, Marker, Place, Posted, ResultExt};
use crate::external::net::JsonExt;
use crate::review::{Pull, Side};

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
        comments.push(Comment {
            thread: Some(thread),
            place,
            resolved: Some(resolver.is_some()),
            review,
            ..rest.into()
        });
    }
    Ok(comments)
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

/// Gitea before 1.26 lacks this route. There, only the thread's last reply says whether it is resolved.
pub async fn resolve(api: &Api, thread: &str, resolved: bool) -> Result<(), ForgeError> {
    let route = format!("pulls/comments/{}/{}", encode(thread), if resolved { "resolve" } else { "unresolve" });
    api.submit(Method::POST, &route, json!({})).await.found().map(drop)
}

pub async fn submit(
    api: &Api,
    pull: &Pull,
    event: Event,
    body: &str,
    comments: &[(Place, &str)],
) -> Result<Posted, ForgeError> {
    clear_pending_review(api, pull).await?;
    let event = match event {
        Event::Comment => "COMMENT",
        Event::Approve => "APPROVED",
        Event::RequestChanges => "REQUEST_CHANGES",
    };
    let placed = |(place, body): &(Place, &str)| {
        let position = if place.side == Side::Old { "old_position" } else { "new_position" };
        json!({ "path": place.path, position: place.line, "body": body })
    };
    let comments: Vec<_> = comments.iter().map(placed).collect();
    let review = json!({ "event": event, "body": body, "commit_id": pull.reviewed, "comments": comments });
    let rest: RestComment = api.write(Method::POST, &format!("pulls/{}/reviews", pull.number), review).await?;
    if rest.is_pending() {
        return Err(ForgeError::new(ForgeErrorKind::Unsure, "Gitea kept the review as a draft"));
    }
    Ok(rest.into())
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
            return Err(ForgeError::refused(
                "this account has a pending review, whose comments would be published too",
            )
            .hint(format!("submit or discard it at {}/files", pull.url)));
        }
        common::delete(api, &format!("pulls/{}/reviews/{id}", pull.number)).await.found()?;
    }
    Ok(())
}
