//! The API calls that are particular to GitHub and GitHub Enterprise.

mod graphql;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use futures_util::future::try_join3;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{Api, encode, encode_path};
use super::common::{self, RestComment, User};
use super::{Comment, Event, ForgeError, ForgeErrorKind, Inline, Place, Post, Posted, Request, ResultExt};
use crate::external::net::JsonExt;
use crate::review::{Pull, Side};
pub use graphql::resolved;

pub fn api_root(site: &str) -> String {
    match site.strip_prefix("https://") {
        Some(host) if host == "github.com" || host.ends_with(".ghe.com") => format!("https://api.{host}"),
        _ => format!("{site}/api/v3"),
    }
}

#[derive(Deserialize)]
struct LineComment {
    #[serde(flatten)]
    rest: RestComment,
    path: String,
    line: Option<u32>,
    side: Option<String>,
    in_reply_to_id: Option<u64>,
}

impl From<LineComment> for Comment {
    fn from(LineComment { rest, path, line, side, in_reply_to_id }: LineComment) -> Self {
        let side = if side.as_deref() == Some("LEFT") { Side::Old } else { Side::New };
        // A thread is identified by its first comment, which is also the id that a reply must give.
        let thread = Some(in_reply_to_id.unwrap_or(rest.id).to_string());
        Self { thread, place: Some(Place { path, line, side }), resolved: Some(false), ..rest.into() }
    }
}

pub async fn account(api: &Api) -> Result<String, ForgeError> {
    // An app's token, such as that of Actions, may not call `/user`.
    match api.get::<User>("/user").await.visible()? {
        Some(user) => Ok(user.login),
        None => graphql::viewer(api).await,
    }
}

pub async fn merge_base(api: &Api, request: &Request) -> Result<Option<String>, ForgeError> {
    let base = encode(&request.base.sha);
    let head = encode(&request.head.sha);
    // Request the second page, because only the first one includes the diff.
    let route = format!("compare/{base}...{head}?per_page=1&page=2");
    let compared = api.get_with("merge_base_commit", &route).await.found()?;
    Ok(compared.and_then(|compared| Some(compared["merge_base_commit"]["sha"].as_str()?.into())))
}

pub async fn blob(api: &Api, commit: &str, path: &str) -> Result<Vec<u8>, ForgeError> {
    let route = format!("contents/{}?ref={}", encode_path(path), encode(commit));
    let response = api.download(&route, "application/vnd.github.raw+json").await?;
    if !response.header("content-type").is_some_and(|kind| kind.starts_with("application/json")) {
        return Ok(response.body);
    }
    // For anything but a plain file, such as a link, GitHub returns a JSON description.
    let entry: Value = serde_json::from_slice(&response.body).unwrap_or_default();
    let content = match (entry["target"].as_str(), entry["encoding"].as_str()) {
        (Some(target), _) => Some(target.into()),
        (_, Some("base64")) => BASE64_STANDARD.decode(entry["content"].text().replace('\n', "")).ok(),
        _ => None,
    };
    content.ok_or_else(|| ForgeError::new(ForgeErrorKind::Missing, format!("{path} is not a file")))
}

pub async fn comments(api: &Api, number: u64) -> Result<Vec<Comment>, ForgeError> {
    let (plain, reviews, inline) = try_join3(
        api.list::<RestComment>(&format!("issues/{number}/comments?per_page=100")),
        api.list::<RestComment>(&format!("pulls/{number}/reviews?per_page=100")),
        api.list::<LineComment>(&format!("pulls/{number}/comments?per_page=100")),
    )
    .await?;
    let general = plain.into_iter().chain(reviews).filter(|rest| !rest.is_pending()).map(Comment::from);
    Ok(general.chain(inline.into_iter().map(Comment::from)).collect())
}

pub async fn post(api: &Api, pull: &Pull, post: &Post) -> Result<Posted, ForgeError> {
    let (route, body) = match post {
        Post::Comment(body) => return common::comment(api, pull.number, body).await,
        Post::Edit { comment, body } if comment.is_review => {
            let route = format!("pulls/{}/reviews/{}", pull.number, comment.id);
            return Ok(api.write::<RestComment>(Method::PUT, &route, json!({ "body": body })).await?.into());
        }
        Post::Edit { comment, body } => return common::edit(api, &comment.id, body).await,
        Post::Resolve { thread, url, resolved } => {
            graphql::resolve(api, pull.number, thread, *resolved).await?;
            return Ok(Posted { url: url.clone(), thread: Some(thread.clone()) });
        }
        Post::Review { event, body, inline } => {
            let event = match event {
                Event::Comment => "COMMENT",
                Event::Approve => "APPROVE",
                Event::RequestChanges => "REQUEST_CHANGES",
            };
            let comments: Vec<_> = inline.iter().map(anchored).collect();
            let review = json!({ "commit_id": pull.reviewed, "event": event, "body": body, "comments": comments });
            ("reviews".into(), review)
        }
        Post::Inline(inline) => {
            let mut comment = anchored(inline);
            comment["commit_id"] = pull.reviewed.as_str().into();
            ("comments".into(), comment)
        }
        Post::Reply { thread, body, .. } => (format!("comments/{}/replies", encode(thread)), json!({ "body": body })),
    };
    let rest: RestComment = api.write(Method::POST, &format!("pulls/{}/{route}", pull.number), body).await?;
    Ok(Posted { thread: post.thread().map(String::from), ..rest.into() })
}

fn anchored(Inline { anchor, body }: &Inline) -> Value {
    let side = if anchor.side == Side::Old { "LEFT" } else { "RIGHT" };
    let mut comment = json!({ "path": anchor.path, "line": anchor.last, "side": side, "body": body });
    if anchor.first < anchor.last {
        comment["start_line"] = anchor.first.into();
        comment["start_side"] = side.into();
    }
    comment
}
