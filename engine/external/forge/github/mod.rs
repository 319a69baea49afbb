//! The [`Forge`] implementation for GitHub and GitHub Enterprise.

mod checks;
mod graphql;

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use futures_util::future::try_join3;
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::api::{Api, encode, encode_path};
use super::common::{self, File, PullRequest, RestComment, TreePage, User};
use super::{
    Check, Comment, Event, Forge, ForgeError, ForgeErrorKind, ForgeFuture, Inline, NewRequest, Place, Post, Posted,
    Request, ResultExt, Status, Tree,
};
use crate::external::net::JsonExt;
use crate::review::{ChangedFile, Issue, Project, Pull, Side};

pub struct Github(pub Api);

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

impl Forge for Github {
    fn account(&self) -> ForgeFuture<'_, String> {
        Box::pin(async {
            // An app's token, such as that of Actions, may not call `/user`.
            match self.0.get::<User>("/user").await.visible()? {
                Some(user) => Ok(user.login),
                None => graphql::viewer(&self.0).await,
            }
        })
    }

    fn may_push<'a>(&'a self, account: &'a str) -> ForgeFuture<'a, bool> {
        Box::pin(async move {
            let route = format!("collaborators/{}/permission", encode(account));
            let role = self.0.get_with("permission", &route).await.found()?;
            Ok(role.is_some_and(|role| matches!(role["permission"].as_str(), Some("admin" | "write"))))
        })
    }

    fn request(&self, number: u64) -> ForgeFuture<'_, Request> {
        Box::pin(common::request(&self.0, number))
    }

    fn request_from<'a>(&'a self, source: &'a Project, branch: &'a str) -> ForgeFuture<'a, Option<Request>> {
        Box::pin(async move {
            let head = encode(&format!("{}:{branch}", source.owner()));
            let open: Vec<PullRequest> = self.0.list(&format!("pulls?state=open&head={head}&per_page=100")).await?;
            Ok(open.into_iter().find(|pull| pull.is_from(source, branch)).map(Request::from))
        })
    }

    fn recent(&self, count: usize) -> ForgeFuture<'_, Vec<Request>> {
        let route = "pulls?state=all&sort=updated&direction=desc&per_page=100";
        Box::pin(self.0.list_as::<PullRequest, _>(route, count))
    }

    fn merge_base<'a>(&'a self, request: &'a Request) -> ForgeFuture<'a, String> {
        Box::pin(async {
            let base = encode(&request.base.sha);
            let head = encode(&request.head.sha);
            // Request the second page, because only the first one includes the diff.
            let route = format!("compare/{base}...{head}?per_page=1&page=2");
            let compared = self.0.get_with("merge_base_commit", &route).await.found()?;
            let found = compared.as_ref().and_then(|compared| compared["merge_base_commit"]["sha"].as_str());
            Ok(found.unwrap_or(&request.base.sha).into())
        })
    }

    fn files(&self, number: u64) -> ForgeFuture<'_, Vec<ChangedFile>> {
        Box::pin(async move {
            let files: Vec<File> = self.0.list(&format!("pulls/{number}/files?per_page=100")).await?;
            Ok(files.into_iter().map(ChangedFile::from).collect())
        })
    }

    fn blob<'a>(&'a self, commit: &'a str, path: &'a str) -> ForgeFuture<'a, Vec<u8>> {
        Box::pin(async move {
            let route = format!("contents/{}?ref={}", encode_path(path), encode(commit));
            let response = self.0.download(&route, "application/vnd.github.raw+json").await?;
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
        })
    }

    fn tree<'a>(&'a self, commit: &'a str, _most: usize) -> ForgeFuture<'a, Option<Tree>> {
        Box::pin(async move {
            let page: TreePage = self.0.get(&format!("git/trees/{}?recursive=1", encode(commit))).await?;
            Ok(page.tree.filter(|_| !page.truncated).map(common::tree))
        })
    }

    fn default_branch(&self) -> ForgeFuture<'_, String> {
        Box::pin(common::default_branch(&self.0))
    }

    fn branch_head<'a>(&'a self, branch: &'a str) -> ForgeFuture<'a, String> {
        Box::pin(async move {
            let found = self.0.get_with("commit", &format!("branches/{}", encode(branch))).await?;
            Ok(found["commit"]["sha"].text().into())
        })
    }

    fn issue(&self, number: u64) -> ForgeFuture<'_, Option<Issue>> {
        Box::pin(common::issue(&self.0, number))
    }

    fn comments(&self, number: u64) -> ForgeFuture<'_, Vec<Comment>> {
        Box::pin(async move {
            let (plain, reviews, inline) = try_join3(
                self.0.list::<RestComment>(&format!("issues/{number}/comments?per_page=100")),
                self.0.list::<RestComment>(&format!("pulls/{number}/reviews?per_page=100")),
                self.0.list::<LineComment>(&format!("pulls/{number}/comments?per_page=100")),
            )
            .await?;
            let general = plain.into_iter().chain(reviews).filter(|rest| !rest.is_pending()).map(Comment::from);
            Ok(general.chain(inline.into_iter().map(Comment::from)).collect())
        })
    }

    fn resolved(&self, number: u64) -> ForgeFuture<'_, HashSet<String>> {
        Box::pin(async move {
            let threads = graphql::threads(&self.0, number).await?;
            Ok(threads.into_iter().filter(|thread| thread.resolved).map(|thread| thread.first_comment).collect())
        })
    }

    fn checks<'a>(&'a self, _pull: &'a Pull, base: &'a str, commit: &'a str) -> ForgeFuture<'a, Vec<Check>> {
        Box::pin(checks::of(&self.0, base, commit))
    }

    fn post<'a>(&'a self, pull: &'a Pull, post: &'a Post) -> ForgeFuture<'a, Posted> {
        Box::pin(async move {
            let (route, body) = match post {
                Post::Comment(body) => return common::comment(&self.0, pull.number, body).await,
                Post::Edit { comment, body } if comment.is_review => {
                    let route = format!("pulls/{}/reviews/{}", pull.number, comment.id);
                    return Ok(self.0.write::<RestComment>(Method::PUT, &route, json!({ "body": body })).await?.into());
                }
                Post::Edit { comment, body } => return common::edit(&self.0, &comment.id, body).await,
                Post::Resolve { thread, url, resolved } => {
                    graphql::resolve(&self.0, pull.number, thread, *resolved).await?;
                    return Ok(Posted { url: url.clone(), thread: Some(thread.clone()) });
                }
                Post::Review { event, body, inline } => {
                    let event = match event {
                        Event::Comment => "COMMENT",
                        Event::Approve => "APPROVE",
                        Event::RequestChanges => "REQUEST_CHANGES",
                    };
                    let comments: Vec<_> = inline.iter().map(anchored).collect();
                    let review =
                        json!({ "commit_id": pull.reviewed, "event": event, "body": body, "comments": comments });
                    ("reviews".into(), review)
                }
                Post::Inline(inline) => {
                    let mut comment = anchored(inline);
                    comment["commit_id"] = pull.reviewed.as_str().into();
                    ("comments".into(), comment)
                }
                Post::Reply { thread, body, .. } => {
                    (format!("comments/{}/replies", encode(thread)), json!({ "body": body }))
                }
            };
            let rest: RestComment = self.0.write(Method::POST, &format!("pulls/{}/{route}", pull.number), body).await?;
            let thread = if let Post::Reply { thread, .. } = post { Some(thread.clone()) } else { None };
            Ok(Posted { thread, ..rest.into() })
        })
    }

    fn delete<'a>(&'a self, _pull: &'a Pull, comment: &'a Comment) -> ForgeFuture<'a, ()> {
        let kind = if comment.place.is_some() { "pulls" } else { "issues" };
        Box::pin(async move { common::delete(&self.0, &format!("{kind}/comments/{}", comment.id)).await })
    }

    fn set_status<'a>(&'a self, pull: &'a Pull, status: &'a Status) -> ForgeFuture<'a, ()> {
        Box::pin(common::set_status(&self.0, pull, status, "per_page=100"))
    }

    fn dismiss<'a>(&'a self, pull: &'a Pull, review: &'a Comment) -> ForgeFuture<'a, ()> {
        Box::pin(async move {
            let route = format!("pulls/{}/reviews/{}/dismissals", pull.number, review.id);
            self.0.write::<IgnoredAny>(Method::PUT, &route, json!({ "message": common::DISMISSAL })).await.map(drop)
        })
    }

    fn open<'a>(&'a self, new_request: &'a NewRequest) -> ForgeFuture<'a, Request> {
        Box::pin(async move {
            let mut body = common::new_request(&self.0, new_request);
            body["draft"] = new_request.draft.into();
            Ok(self.0.write::<PullRequest>(Method::POST, "pulls", body).await?.into())
        })
    }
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
