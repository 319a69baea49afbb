//! The API calls that are particular to Gitea and Forgejo.

mod reviews;

use super::api::{Api, encode};
use super::common::{self, File, RestComment, TreeEntry, TreePage};
use super::{Comment, Event, ForgeError, Inline, Place, Post, Posted};
use crate::review::{ChangedFile, Pull, diff};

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

pub async fn comments(api: &Api, number: u64) -> Result<Vec<Comment>, ForgeError> {
    // This route is not paginated, and its total count includes events that it does not list.
    let plain: Option<Vec<RestComment>> = api.get(&format!("issues/{number}/comments")).await?;
    let plain = plain.into_iter().flatten().map(Comment::from);
    Ok(plain.chain(reviews::comments(api, number).await?).collect())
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
            reviews::resolve(api, thread, *resolved).await?;
            return Ok(Posted { url: url.clone(), thread: Some(thread.clone()) });
        }
        Post::Review { event, body, inline } => (*event, body.as_str(), inline.iter().map(placed).collect()),
        Post::Inline(inline) => (Event::Comment, "", vec![placed(inline)]),
        Post::Reply { place: Some(place), body, .. } => (Event::Comment, "", vec![(place.clone(), body.as_str())]),
    };
    Ok(Posted { thread: post.thread().map(String::from), ..reviews::submit(api, pull, event, body, &comments).await? })
}

fn placed(Inline { anchor, body }: &Inline) -> (Place, &str) {
    (Place { path: anchor.path.clone(), line: Some(anchor.last), side: anchor.side }, body)
}
