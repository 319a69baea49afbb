//! Posts a [`Publication`] so that nothing appears twice, whatever happened to an earlier attempt.

mod in_place;

use super::api::RateLimitRetry;
use super::{Discussion, Features, Forge, ForgeError, ForgeErrorKind, Forges, Marker, Post, Posted, Publication};
use crate::external::model::{Notice, Notify};
use crate::external::net;
use crate::language::expr::record;
use crate::review::{ForgeKind, Pull};

/// How many times to look for a post whose response was lost. It may take a moment to appear.
const MAX_LOOKUPS: u32 = 3;

record! {
    pub struct Published {
        /// The post's URL.
        pub url: String,
        /// The request's number.
        pub number: usize,
        /// The kind of forge.
        pub forge: ForgeKind,
        /// The id of the post's thread, if it has one.
        pub discussion: Option<String>,
        /// Whether it was already there, so nothing was posted.
        pub existed: bool,
        /// Whether nothing was posted because another run had just posted a summary at least as new.
        pub superseded: bool,
    }
}

impl Published {
    pub fn new(pull: &Pull, Posted { url, thread: discussion }: Posted, existed: bool) -> Self {
        Self { forge: pull.project.forge, number: pull.number as usize, url, discussion, existed, superseded: false }
    }
}

pub async fn publish(forges: &Forges, publication: &Publication, notify: &Notify) -> Result<Published, ForgeError> {
    let project = &publication.pull.project;
    let published = async {
        let forge = forges.connect(project, notify).await;
        forge.require_token()?;
        let publisher = Publisher { forges, forge, publication };
        let discussion = publisher.discussion().await?;
        match &publication.summary {
            Some(summary) => publisher.publish_in_place(summary, discussion).await,
            None => publisher.publish_new(discussion).await,
        }
    };
    published.await.map_err(|error| with_permission_hint(error, project.forge))
}

/// Adds a hint about the permission to write. GitHub answers 404 to a token without it, so a 404 gets the hint too.
pub fn with_permission_hint(error: ForgeError, forge: ForgeKind) -> ForgeError {
    let Features { permission, annotations, .. } = Features::of(forge);
    let advice =
        format!("to write, a token needs {permission}; `--format {annotations}` annotates the request without one");
    if !matches!(error.kind, ForgeErrorKind::Denied | ForgeErrorKind::Missing) {
        return error;
    }
    let hint = error.hint.iter().chain([&advice]).cloned().collect::<Vec<_>>().join("; ");
    error.hint(hint)
}

/// Makes the posts of a publication one by one, skipping those that are already on the request.
struct Publisher<'a> {
    forges: &'a Forges,
    forge: Forge,
    publication: &'a Publication,
}

impl Publisher<'_> {
    /// Posts whatever is not on the request yet.
    async fn publish_new(&self, discussion: Discussion) -> Result<Published, ForgeError> {
        let Publication { pull, posts, .. } = self.publication;
        let mut first = posts.first().and_then(|post| discussion.find(post));
        let due = self.due(&discussion)?;
        self.post_chunks(&discussion).await?;
        for (done, post) in due.iter().enumerate() {
            let posted = self.post(post).await.map_err(|mut error| {
                if done > 0 {
                    let all = due.len();
                    error.message += &format!(" ({done} of {all} posts were made; running again makes only the rest)");
                }
                error
            })?;
            first.get_or_insert(posted);
        }
        if self.publication.unblocks {
            self.unblock(&discussion).await;
        }
        Ok(Published::new(pull, first.unwrap_or(Posted { url: pull.url.clone(), thread: None }), due.is_empty()))
    }

    async fn post_chunks(&self, discussion: &Discussion) -> Result<(), ForgeError> {
        for chunk in self.publication.chunks.iter().filter(|chunk| discussion.find(chunk).is_none()) {
            self.post(chunk).await?;
        }
        Ok(())
    }

    fn warn(&self, warning: String) {
        (self.forge.api.notify)(Notice::Warning(warning));
    }

    async fn discussion(&self) -> Result<Discussion, ForgeError> {
        let mut discussion = Discussion::read(&self.forge, self.publication.pull.number).await?;
        if matches!(self.publication.posts[..], [Post::Resolve { .. }]) {
            discussion.read_resolved(&self.forge, self.publication.pull.number).await?;
        }
        Ok(discussion)
    }

    /// The posts that are not on the request yet. Inline comments are put into their review, if the forge has reviews.
    fn due(&self, discussion: &Discussion) -> Result<Vec<Post>, ForgeError> {
        let has_reviews = Features::of(self.forge.kind()).reviews;
        let mut due = Vec::new();
        for post in self.publication.posts.iter().filter(|post| discussion.find(post).is_none()) {
            if let Some(thread) = post.thread().filter(|thread| !discussion.has_thread(thread)) {
                return Err(ForgeError::refused(format!("{} has no thread {thread}", self.publication.pull.url)));
            }
            match (post, due.first_mut()) {
                (Post::Inline(one), Some(Post::Review { inline, .. })) if has_reviews => inline.push(one.clone()),
                _ => due.push(post.clone()),
            }
        }
        Ok(due)
    }

    /// Makes one post. After a rate limit or a lost response, checks whether the post exists before going on.
    async fn post(&self, post: &Post) -> Result<Posted, ForgeError> {
        let mut retry = RateLimitRetry::default();
        loop {
            self.check_head().await?;
            let error = match self.forge.post(&self.publication.pull, post).await {
                Ok(posted) => return Ok(posted),
                Err(error) => error,
            };
            if error.kind == ForgeErrorKind::Unsure {
                let hint = "it does not show on the request, and was not sent again; running again is safe";
                return self.look_for(post).await.ok_or_else(|| error.hint(hint));
            }
            retry.wait_out(error, &self.forge.api.notify).await?;
            if let Some(posted) = self.discussion().await?.find(post) {
                return Ok(posted);
            }
        }
    }

    async fn look_for(&self, post: &Post) -> Option<Posted> {
        for lookup in 1..=MAX_LOOKUPS {
            tokio::time::sleep(net::backoff(lookup)).await;
            if let Some(posted) = self.discussion().await.ok()?.find(post) {
                return Some(posted);
            }
        }
        None
    }

    async fn check_head(&self) -> Result<(), ForgeError> {
        let pull = &self.publication.pull;
        let head = self.forge.request(pull.number).await?.head.sha;
        if head == pull.reviewed || self.forges.was_pushed(&head) {
            return Ok(());
        }
        let message = format!("not posted: the head of {} has moved from {} to {head}", pull.url, pull.reviewed);
        Err(ForgeError::refused(message).hint("review it again"))
    }

    /// Withdraws moot's earlier requests for changes. The new review is already posted, so a failure is only a warning.
    async fn unblock(&self, discussion: &Discussion) {
        let Publication { pull, formatter, .. } = self.publication;
        let is_own_block = |marker: &Marker| marker.blocks && marker.tag == formatter.tag;
        for comment in discussion.comments.iter().filter(|it| it.blocks && it.marker.iter().any(is_own_block)) {
            let dismiss = async {
                self.check_head().await?;
                self.forge.dismiss(pull, comment).await
            };
            if let Err(error) = dismiss.await {
                self.warn(format!("{} still requests changes: {error}", comment.url));
            }
        }
    }
}
