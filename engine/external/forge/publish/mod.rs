//! Posts a draft so that nothing appears twice, whatever became of an earlier attempt.

mod in_place;

use std::sync::Arc;

use super::api::Patience;
use super::{Discussion, Draft, Forge, ForgeError, ForgeErrorKind, Forges, Post, Posted, Traits};
use crate::external::model::{Notice, Notify};
use crate::external::net;
use crate::review::ForgeKind;

/// How often the forge is searched for a write whose answer was lost. It may take a moment to show.
pub const MOST_LOOKS: u32 = 3;

pub struct Published {
    pub forge: ForgeKind,
    pub number: u64,
    /// Of the first thing that the draft posts.
    pub url: String,
    pub thread: Option<String>,
    /// Whether all of it was there already.
    pub existed: bool,
    /// Whether it was left out, because another run has posted a state that is at least as new.
    pub superseded: bool,
}

struct Publisher<'a> {
    forges: &'a Forges,
    forge: Arc<dyn Forge>,
    draft: &'a Draft,
    notify: &'a Notify,
}

impl Forges {
    pub async fn publish(&self, draft: &Draft, notify: &Notify) -> Result<Published, ForgeError> {
        let project = &draft.pull.project;
        self.need_token(project).await.map_err(|error| name_permission(error, project.forge))?;
        let publisher = Publisher { forges: self, forge: self.connect(project, notify).await, draft, notify };
        publisher.publish().await.map_err(|error| name_permission(error, project.forge))
    }
}

/// GitHub answers 404, too, to a token that may not write.
pub fn name_permission(error: ForgeError, forge: ForgeKind) -> ForgeError {
    let Traits { permission, annotations, .. } = Traits::of(forge);
    let advice =
        format!("to write, a token needs {permission}; `--format {annotations}` annotates the request without one");
    if !matches!(error.kind, ForgeErrorKind::Denied | ForgeErrorKind::Missing) {
        return error;
    }
    let hint = error.hint.iter().chain([&advice]).cloned().collect::<Vec<_>>().join("; ");
    error.hint(hint)
}

impl Publisher<'_> {
    async fn publish(&self) -> Result<Published, ForgeError> {
        let Draft { pull, posts, summary, .. } = self.draft;
        let discussion = self.discussion().await?;
        if let Some(summary) = summary {
            return self.publish_in_place(summary, discussion).await;
        }
        let mut first = posts.first().and_then(|post| discussion.find(post));
        let due = self.due(&discussion)?;
        self.post_chunks(&discussion).await?;
        for (done, post) in due.iter().enumerate() {
            let posted = self.post(post).await.map_err(|error| match done {
                0 => error,
                _ => ForgeError {
                    message: format!(
                        "{error} ({done} of {} posts were made; running again makes only the rest)",
                        due.len()
                    ),
                    ..error
                },
            })?;
            first.get_or_insert(posted);
        }
        if self.draft.unblocks {
            self.unblock(&discussion).await;
        }
        Ok(self.published(first.unwrap_or_else(|| Posted { url: pull.url.clone(), thread: None }), due.is_empty()))
    }

    fn published(&self, Posted { url, thread }: Posted, existed: bool) -> Published {
        let pull = &self.draft.pull;
        Published { forge: pull.project.forge, number: pull.number, url, thread, existed, superseded: false }
    }

    async fn post_chunks(&self, discussion: &Discussion) -> Result<(), ForgeError> {
        for chunk in self.draft.chunks.iter().filter(|chunk| discussion.find(chunk).is_none()) {
            self.post(chunk).await?;
        }
        Ok(())
    }

    fn warn(&self, warning: String) {
        (self.notify)(Notice::Warning(warning));
    }

    async fn discussion(&self) -> Result<Discussion, ForgeError> {
        let mut discussion = self.forges.discussion(&self.draft.pull, self.notify).await?;
        if matches!(self.draft.posts[..], [Post::Resolve { .. }]) {
            discussion.read_resolved(&*self.forge, self.draft.pull.number).await?;
        }
        Ok(discussion)
    }

    /// What does not stand yet. Inline comments go within their review, where the forge has reviews.
    fn due(&self, discussion: &Discussion) -> Result<Vec<Post>, ForgeError> {
        let has_reviews = Traits::of(self.draft.pull.project.forge).reviews;
        let mut due = Vec::new();
        for post in self.draft.posts.iter().filter(|post| discussion.find(post).is_none()) {
            if let Post::Reply { thread, .. } | Post::Resolve { thread, .. } = post
                && !discussion.has_thread(thread)
            {
                return Err(ForgeError::refused(format!("{} has no thread {thread}", self.draft.pull.url)));
            }
            match (post, due.first_mut()) {
                (Post::Inline(one), Some(Post::Review { inline, .. })) if has_reviews => inline.push(one.clone()),
                _ => due.push(post.clone()),
            }
        }
        Ok(due)
    }

    async fn post(&self, post: &Post) -> Result<Posted, ForgeError> {
        let mut patience = Patience::default();
        loop {
            self.check_head().await?;
            let error = match self.forge.post(&self.draft.pull, post).await {
                Ok(posted) => return Ok(posted),
                Err(error) => error,
            };
            match error.kind {
                ForgeErrorKind::RateLimited(wait) if patience.allows(wait) => {
                    patience.sit_out(wait, self.notify).await;
                    if let Some(posted) = self.discussion().await?.find(post) {
                        return Ok(posted);
                    }
                }
                ForgeErrorKind::Unsure => {
                    let hint = "it does not show on the request, and was not sent again; running again is safe";
                    return self.look_for(post).await.ok_or_else(|| error.hint(hint));
                }
                _ => return Err(error),
            }
        }
    }

    async fn look_for(&self, post: &Post) -> Option<Posted> {
        for look in 1..=MOST_LOOKS {
            tokio::time::sleep(net::backoff(look)).await;
            if let Some(posted) = self.discussion().await.ok()?.find(post) {
                return Some(posted);
            }
        }
        None
    }

    async fn check_head(&self) -> Result<(), ForgeError> {
        let pull = &self.draft.pull;
        let head = self.forge.request(pull.number).await?.head.sha;
        if head == pull.reviewed || self.forges.was_pushed(&head) {
            return Ok(());
        }
        let message = format!("not posted: the head of {} has moved from {} to {head}", pull.url, pull.reviewed);
        Err(ForgeError::refused(message).hint("review it again"))
    }

    /// The new review stands by now, so a refusal here is only a warning.
    async fn unblock(&self, discussion: &Discussion) {
        for entry in discussion.entries.iter().filter(|entry| entry.comment.blocks) {
            if entry.marker.as_ref().is_some_and(|marker| marker.blocks && marker.tag == self.draft.signer.tag) {
                let dismiss = async {
                    self.check_head().await?;
                    self.forge.dismiss(&self.draft.pull, &entry.comment).await
                };
                if let Err(error) = dismiss.await {
                    self.warn(format!("{} still requests changes: {error}", entry.comment.url));
                }
            }
        }
    }
}
