//! The [`Forge`] implementation for Gitea and Forgejo.

mod checks;
mod reviews;
mod writers;

use reqwest::Method;
use serde::de::IgnoredAny;
use serde_json::json;

use super::api::{Api, encode, encode_path};
use super::common::{self, File, PullRequest, RestComment, TreePage, User};
use super::{
    Check, Comment, Event, Forge, ForgeFuture, Inline, NewRequest, Place, Post, Posted, Request, Status, Tree,
};
use crate::external::net::JsonExt;
use crate::review::{ChangedFile, Issue, Project, Pull, diff};

pub struct Gitea(pub Api);

impl Forge for Gitea {
    fn account(&self) -> ForgeFuture<'_, String> {
        Box::pin(async { Ok(self.0.get::<User>("/user").await?.login) })
    }

    fn may_push<'a>(&'a self, account: &'a str) -> ForgeFuture<'a, bool> {
        Box::pin(writers::may_push(&self.0, account))
    }

    fn request(&self, number: u64) -> ForgeFuture<'_, Request> {
        Box::pin(common::request(&self.0, number))
    }

    fn request_from<'a>(&'a self, source: &'a Project, branch: &'a str) -> ForgeFuture<'a, Option<Request>> {
        Box::pin(async move {
            let open: Vec<PullRequest> = self.0.list("pulls?state=open&limit=50").await?;
            Ok(open.into_iter().find(|pull| pull.is_from(source, branch)).map(Request::from))
        })
    }

    fn recent(&self, count: usize) -> ForgeFuture<'_, Vec<Request>> {
        let route = "pulls?state=all&sort=recentupdate&limit=50";
        Box::pin(self.0.list_as::<PullRequest, _>(route, count))
    }

    fn files(&self, number: u64) -> ForgeFuture<'_, Vec<ChangedFile>> {
        Box::pin(async move {
            let whole = self.0.download(&format!("pulls/{number}.diff"), "*/*").await;
            if let Some(mut files) = whole.ok().and_then(|response| diff::parse(&response.body).ok()) {
                // A git attribute can mark a source file as binary, so fetch such files and judge by their content.
                files.iter_mut().for_each(|file| file.unread |= file.binary);
                return Ok(files);
            }
            let files: Vec<File> = self.0.list(&format!("pulls/{number}/files?limit=50")).await?;
            Ok(files.into_iter().map(ChangedFile::from).collect())
        })
    }

    fn blob<'a>(&'a self, commit: &'a str, path: &'a str) -> ForgeFuture<'a, Vec<u8>> {
        Box::pin(async move {
            Ok(self.0.download(&format!("raw/{}?ref={}", encode_path(path), encode(commit)), "*/*").await?.body)
        })
    }

    fn tree<'a>(&'a self, commit: &'a str, max: usize) -> ForgeFuture<'a, Option<Tree>> {
        Box::pin(async move {
            let mut entries = Vec::new();
            for number in 1.. {
                let page: TreePage =
                    self.0.get(&format!("git/trees/{}?recursive=true&page={number}", encode(commit))).await?;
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
            Ok(Some(common::tree(entries)))
        })
    }

    fn default_branch(&self) -> ForgeFuture<'_, String> {
        Box::pin(common::default_branch(&self.0))
    }

    fn branch_head<'a>(&'a self, branch: &'a str) -> ForgeFuture<'a, String> {
        Box::pin(async move {
            let found = self.0.get_with("commit", &format!("branches/{}", encode_path(branch))).await?;
            Ok(found["commit"]["id"].text().into())
        })
    }

    fn issue(&self, number: u64) -> ForgeFuture<'_, Option<Issue>> {
        Box::pin(common::issue(&self.0, number))
    }

    fn comments(&self, number: u64) -> ForgeFuture<'_, Vec<Comment>> {
        Box::pin(async move {
            // This route is not paginated, and its total count includes events that it does not list.
            let plain: Option<Vec<RestComment>> = self.0.get(&format!("issues/{number}/comments")).await?;
            let plain = plain.into_iter().flatten().map(Comment::from);
            Ok(plain.chain(reviews::comments(&self.0, number).await?).collect())
        })
    }

    fn checks<'a>(&'a self, _pull: &'a Pull, base: &'a str, commit: &'a str) -> ForgeFuture<'a, Vec<Check>> {
        Box::pin(checks::of(&self.0, base, commit))
    }

    fn post<'a>(&'a self, pull: &'a Pull, post: &'a Post) -> ForgeFuture<'a, Posted> {
        Box::pin(async move {
            let placed = |Inline { anchor, body }: &'a Inline| {
                (Place { path: anchor.path.clone(), line: Some(anchor.last), side: anchor.side }, body.as_str())
            };
            let (event, body, comments) = match post {
                Post::Comment(body) | Post::Reply { place: None, body, .. } => {
                    return common::comment(&self.0, pull.number, body).await;
                }
                // A review's body is edited through the comment that shows it.
                Post::Edit { comment, body } => {
                    let shown = comment.url.rsplit_once("#issuecomment-");
                    let id = if comment.is_review { shown.map_or("", |(_, id)| id) } else { &comment.id };
                    return common::edit(&self.0, id, body).await;
                }
                Post::Resolve { thread, url, resolved } => {
                    reviews::resolve(&self.0, thread, *resolved).await?;
                    return Ok(Posted { url: url.clone(), thread: Some(thread.clone()) });
                }
                Post::Review { event, body, inline } => (*event, body.as_str(), inline.iter().map(placed).collect()),
                Post::Inline(inline) => (Event::Comment, "", vec![placed(inline)]),
                Post::Reply { place: Some(place), body, .. } => {
                    (Event::Comment, "", vec![(place.clone(), body.as_str())])
                }
            };
            let thread = if let Post::Reply { thread, .. } = post { Some(thread.clone()) } else { None };
            Ok(Posted { thread, ..reviews::submit(&self.0, pull, event, body, &comments).await? })
        })
    }

    fn delete<'a>(&'a self, _pull: &'a Pull, comment: &'a Comment) -> ForgeFuture<'a, ()> {
        Box::pin(async move { common::delete(&self.0, &format!("issues/comments/{}", comment.id)).await })
    }

    fn set_status<'a>(&'a self, pull: &'a Pull, status: &'a Status) -> ForgeFuture<'a, ()> {
        Box::pin(common::set_status(&self.0, pull, status, "limit=50"))
    }

    fn dismiss<'a>(&'a self, pull: &'a Pull, review: &'a Comment) -> ForgeFuture<'a, ()> {
        Box::pin(async move {
            let route = format!("pulls/{}/reviews/{}/dismissals", pull.number, review.id);
            self.0.write::<IgnoredAny>(Method::POST, &route, json!({ "message": common::DISMISSAL })).await.map(drop)
        })
    }

    fn open<'a>(&'a self, new_request: &'a NewRequest) -> ForgeFuture<'a, Request> {
        Box::pin(async move {
            Ok(self
                .0
                .write::<PullRequest>(Method::POST, "pulls", common::new_request(&self.0, new_request))
                .await?
                .into())
        })
    }
}
