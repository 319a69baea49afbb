//! Gitea's reviews, which hold every comment on a line. The comments on one line are its thread.

use std::collections::HashMap;

use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::external::forge::api::{Api, encode};
use crate::external::forge::common::{self, Said, User, text};
use crate::external::forge::{Absence, Comment, Event, ForgeError, ForgeErrorKind, Marker, Place, Posted};
use crate::review::{Pull, Side};

#[derive(Deserialize)]
struct Review {
    #[serde(flatten)]
    said: Said,
    comments_count: usize,
}

#[derive(Deserialize)]
struct LineComment {
    #[serde(flatten)]
    said: Said,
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
    api.get(&format!("pulls/{number}/reviews/{}/comments", review.said.id)).await
}

pub async fn comments(api: &Api, number: u64) -> Result<Vec<Comment>, ForgeError> {
    let mut comments = Vec::new();
    let mut inline = Vec::new();
    for review in reviews(api, number).await?.into_iter().filter(|review| !review.said.is_draft()) {
        inline.extend(line_comments(api, number, &review).await?);
        comments.push(review.said.into());
    }
    show_edits(api, number, &mut comments).await?;
    inline.sort_by_key(|comment| comment.said.id);
    let mut threads = HashMap::new();
    for LineComment { said, path, position, original_position, resolver, pull_request_review_id: review } in inline {
        let thread = threads.entry((path.clone(), position, original_position)).or_insert(said.id).to_string();
        let (side, line) = if position == 0 { (Side::Old, original_position) } else { (Side::New, position) };
        let place = Some(Place { path, line: Some(line), side });
        comments.push(Comment {
            thread: Some(thread),
            place,
            resolved: Some(resolver.is_some()),
            review,
            ..said.into()
        });
    }
    Ok(comments)
}

/// The list of reviews keeps each body as it was first posted. Only the timeline has what people see.
async fn show_edits(api: &Api, number: u64, reviews: &mut [Comment]) -> Result<(), ForgeError> {
    if reviews.iter().all(|review| Marker::read(&review.body).is_none()) {
        return Ok(());
    }
    let timeline: Option<Vec<Value>> = api.get(&format!("issues/{number}/timeline")).await.visible()?.flatten();
    for event in timeline.iter().flatten().filter(|event| event["type"] == "review") {
        if let Some(review) = reviews.iter_mut().find(|review| review.id.parse().ok() == event["review_id"].as_u64()) {
            review.body = text(&event["body"]);
        }
    }
    Ok(())
}

/// Before 1.26 there is no such route, and the thread's last reply is all that says how it stands.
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
    clear_draft(api, pull).await?;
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
    let said: Said = api.write(Method::POST, &format!("pulls/{}/reviews", pull.number), review).await?;
    if said.is_draft() {
        return Err(ForgeError::new(ForgeErrorKind::Unsure, "Gitea kept the review as a draft"));
    }
    Ok(said.into())
}

/// Gitea sends an account's pending comments out with its next review. Those that an interrupted run left are
/// discarded; a person's are not ours to publish or to delete.
async fn clear_draft(api: &Api, pull: &Pull) -> Result<(), ForgeError> {
    for draft in reviews(api, pull.number).await?.into_iter().filter(|review| review.said.is_draft()) {
        let pending = line_comments(api, pull.number, &draft).await?;
        let id = draft.said.id;
        // An administrator sees everyone's drafts.
        if Comment::from(draft.said).author != api.get::<User>("/user").await?.login {
            continue;
        }
        if pending.into_iter().any(|comment| Marker::read(&Comment::from(comment.said).body).is_none()) {
            return Err(ForgeError::refused(
                "this account has a pending review, whose comments would be published too",
            )
            .hint(format!("submit or discard it at {}/files", pull.url)));
        }
        common::delete(api, &format!("pulls/{}/reviews/{id}", pull.number)).await.found()?;
    }
    Ok(())
}
