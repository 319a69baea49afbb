//! Keeps one summary comment and its threads up to date, even while other runs are writing too.
//!
//! No forge offers a conditional edit. So every write is followed by a read, and all runs resolve a conflict by the
//! same rule: the oldest comment is kept, and holds the newest state.

use std::collections::HashSet;

use super::{Published, Publisher};
use crate::external::forge::compose::Summary;
use crate::external::forge::{
    Comment, Discussion, Event, Features, ForgeError, ForgeErrorKind, Marker, Post, Posted, ResultExt, Role,
    is_resolved,
};

/// How many times the summary is written before the run gives way to another writer.
const MAX_WRITES: usize = 3;

impl Publisher<'_> {
    /// The summary is posted first. It holds the state, from which the next run can post whatever a killed run missed.
    pub(super) async fn publish_in_place(
        &self,
        summary: &Summary,
        mut discussion: Discussion,
    ) -> Result<Published, ForgeError> {
        let replaced = self.summaries(&discussion).flat_map(|(_, marker)| marker.chunks.clone()).collect();
        let published = self.write_summary(summary, &mut discussion).await?;
        if published.superseded {
            self.warn(format!("not posted: another run has just reviewed this commit, and {} stands", published.url));
            return Ok(published);
        }
        let has_posted = self.post_threads(&mut discussion).await?;
        if has_posted {
            discussion = self.discussion().await.unwrap_or(discussion);
        }
        self.link_earlier_reviews(&discussion, &published.url).await;
        for comment in self.leftovers(&discussion, &replaced) {
            self.delete(comment).await;
        }
        if self.publication.unblocks {
            self.unblock(&discussion).await;
        }
        Ok(Published { existed: published.existed && !has_posted, ..published })
    }

    /// Writes the summary and reads it back, until it is current or a newer one has replaced it.
    async fn write_summary(&self, summary: &Summary, discussion: &mut Discussion) -> Result<Published, ForgeError> {
        let pull = &self.publication.pull;
        let unchanged = |comment: &Comment| Published::new(pull, comment.posted(), true);
        let superseded = |comment: &Comment| Published { superseded: true, ..unchanged(comment) };
        let wrote = |posted| Published::new(pull, posted, false);
        let mut written: Option<Posted> = None;
        for _ in 0..MAX_WRITES {
            let existing = self.summaries(discussion).next();
            let is_own_copy = |comment: &Comment| written.as_ref().is_some_and(|posted| is_at(comment, &posted.url));
            for (copy, _) in self.summaries(discussion).skip(1).filter(|(comment, _)| is_own_copy(comment)) {
                self.delete(copy).await;
            }
            match (existing, &written) {
                (Some((comment, marker)), _) if marker.fingerprint == summary.marker.fingerprint => {
                    // Another run created the same summary a moment earlier, and will post the same threads.
                    if written.is_some() && !is_own_copy(comment) {
                        return Ok(superseded(comment));
                    }
                    self.post_chunks(discussion).await?;
                    return Ok(written.map_or(unchanged(comment), wrote));
                }
                (Some((comment, marker)), _) if supersedes(marker, summary) => return Ok(superseded(comment)),
                // A new comment may take a moment to be listed.
                (None, Some(_)) => break,
                _ => {}
            }
            let edits_reviews = Features::of(self.forge.kind()).edits_reviews;
            let earlier = self.earlier_reports(discussion).last().filter(|it| edits_reviews || !it.is_review);
            let body = summary.body.clone();
            let post = match existing.map(|(comment, _)| comment).or(earlier) {
                Some(comment) => Post::Edit { comment: Box::new(comment.clone()), body },
                None => Post::Comment(body),
            };
            self.post_chunks(discussion).await?;
            written = Some(self.post(&post).await?);
            *discussion = self.discussion().await?;
        }
        written.map(wrote).ok_or_else(|| ForgeError::refused("the summary was not written"))
    }

    /// The summaries with this tag, oldest first. Only a conflict between two runs can leave more than one.
    fn summaries<'d>(&self, discussion: &'d Discussion) -> impl Iterator<Item = (&'d Comment, &'d Marker)> {
        self.tagged(discussion).filter(|(_, marker)| matches!(marker.role, Role::Summary(_)))
    }

    /// Earlier reviews with this tag that were posted without `update`, oldest first.
    fn earlier_reports<'d>(&self, discussion: &'d Discussion) -> impl Iterator<Item = &'d Comment> {
        let is_report = |(comment, marker): &(&Comment, &Marker)| {
            marker.role == Role::Plain && !marker.blocks && (comment.is_review || marker.data.is_some())
        };
        self.tagged(discussion).filter(is_report).map(|(comment, _)| comment)
    }

    fn tagged<'d>(&self, discussion: &'d Discussion) -> impl Iterator<Item = (&'d Comment, &'d Marker)> {
        let general = discussion.comments.iter().filter(|comment| comment.place.is_none());
        let marked = general.filter_map(|comment| Some((comment, comment.marker.as_ref()?)));
        marked.filter(|(_, marker)| marker.tag == self.publication.formatter.tag)
    }

    /// Returns whether anything was posted. New inline comments share one review, so people are notified once.
    async fn post_threads(&self, discussion: &mut Discussion) -> Result<bool, ForgeError> {
        let Self { publication, forge, .. } = self;
        if publication.posts.iter().any(|post| matches!(post, Post::Resolve { .. })) {
            // Ignore a failure here. Resolving will then fail too, and gives the warning.
            _ = discussion.read_resolved(forge, publication.pull.number).await;
        }
        let is_due = |post: &&Post, discussion: &Discussion| {
            post.thread().is_none_or(|thread| discussion.has_thread(thread)) && discussion.find(post).is_none()
        };
        let mut due: Vec<&Post> = publication.posts.iter().filter(|post| is_due(post, discussion)).collect();
        let mut has_posted = false;
        let inline = due.iter().filter_map(|post| if let Post::Inline(one) = post { Some(one.clone()) } else { None });
        let inline: Vec<_> = inline.collect();
        if inline.len() > 1 && Features::of(forge.kind()).reviews {
            has_posted = true;
            match self.post(&Post::Review { event: Event::Comment, body: String::new(), inline }).await {
                Ok(_) => due.retain(|post| !matches!(post, Post::Inline(_))),
                // GitHub's documentation says that a review needs a body. If it is rejected, post each comment alone.
                Err(error) if error.kind == ForgeErrorKind::Refused => {
                    let latest = self.discussion().await?;
                    due.retain(|post| !matches!(post, Post::Inline(_)) || is_due(post, &latest));
                }
                Err(error) => return Err(error),
            }
        }
        let mut may_resolve = true;
        for post in due {
            if let Post::Resolve { thread, url, resolved } = post {
                let Some(thread) = self.resolvable(discussion, thread, *resolved).filter(|_| may_resolve) else {
                    continue;
                };
                let marking = Post::Resolve { thread, url: url.clone(), resolved: *resolved };
                if let Err(error) = forge.post(&publication.pull, &marking).await {
                    may_resolve = error.kind != ForgeErrorKind::Denied;
                    let wanted = if *resolved { "resolved" } else { "reopened" };
                    self.warn(format!("{url} was not {wanted}: {}", error.with_hint()));
                }
            } else {
                self.post(post).await?;
                has_posted = true;
            }
        }
        Ok(has_posted)
    }

    /// The thread to mark in order to resolve or reopen `thread`. Gitea shows one review's comments on a line as one
    /// conversation, which is identified by its first comment and must stay open while any of its threads is.
    fn resolvable(&self, discussion: &Discussion, thread: &str, resolved: bool) -> Option<String> {
        let threads = discussion.threads();
        let Some(first) = threads.get(thread).map(|comments| comments[0]).filter(|it| it.review.is_some()) else {
            return Some(thread.into());
        };
        let is_beside =
            |comments: &[&Comment]| (comments[0].review, &comments[0].place) == (first.review, &first.place);
        let beside: Vec<_> = threads.iter().filter(|(_, comments)| is_beside(comments)).collect();
        let is_closing = |id: &str| {
            self.publication
                .posts
                .iter()
                .any(|post| matches!(post, Post::Resolve { thread, resolved: true, .. } if thread == id))
        };
        let are_closed = beside.iter().all(|(id, comments)| is_closing(id) || is_resolved(comments));
        beside.first().filter(|_| are_closed || !resolved).map(|(id, _)| id.to_string())
    }

    /// Edits each earlier review to link to the summary. Reviews cannot always be deleted, and people may have replied.
    async fn link_earlier_reviews(&self, discussion: &Discussion, url: &str) {
        for comment in self.earlier_reports(discussion).filter(|comment| !is_at(comment, url)) {
            let marker = Marker { tag: None, ..self.publication.formatter.marker(&["retired", &comment.url]) };
            let body = marker.append_to(&format!("This review is out of date. The current one is {url}"));
            if let Err(error) = self.post(&Post::Edit { comment: Box::new(comment.clone()), body }).await {
                self.warn(format!("{} still shows an earlier review: {error}", comment.url));
            }
        }
    }

    /// The comments to delete: duplicates of this publication's posts, and the parts and chunks of a replaced summary.
    fn leftovers<'d>(&self, discussion: &'d Discussion, replaced: &HashSet<String>) -> Vec<&'d Comment> {
        let further: Vec<_> = self.summaries(discussion).skip(1).map(|(comment, _)| &comment.url).collect();
        let is_further = |comment: &Comment| further.contains(&&comment.url);
        let staying =
            discussion.comments.iter().filter(|comment| !is_further(comment)).flat_map(|comment| &comment.marker);
        let needed: HashSet<&String> = staying.clone().flat_map(|marker| &marker.chunks).collect();
        let present: HashSet<&String> = staying.map(|marker| &marker.fingerprint).collect();
        let planned =
            self.publication.posts.iter().chain(&self.publication.chunks).filter_map(|post| Marker::read(post.body()?));
        let planned: HashSet<String> = planned.map(|marker| marker.fingerprint).collect();

        let mut met = HashSet::new();
        let is_left_over = |comment: &&'d Comment| {
            let Some(Marker { fingerprint, role, commit, .. }) = &comment.marker else { return false };
            let is_copy = planned.contains(fingerprint) && !met.insert(fingerprint);
            let is_orphan = match role {
                Role::PartOf(summary) => !present.contains(summary),
                // Any other chunk may belong to a run in progress that has not posted its summary yet.
                Role::Chunk(_) => {
                    !needed.contains(fingerprint)
                        && (replaced.contains(fingerprint) || *commit != self.publication.formatter.commit)
                }
                _ => false,
            };
            (is_copy || is_orphan || is_further(comment)) && !is_answered(comment, discussion)
        };
        discussion.comments.iter().filter(is_left_over).collect()
    }

    async fn delete(&self, comment: &Comment) {
        if let Err(error) = self.forge.delete(&self.publication.pull, comment).await.found() {
            self.warn(format!("{} is left over, and was not deleted: {error}", comment.url));
        }
    }
}

/// Whether the `existing` summary was written by a concurrent run that knew at least as much as this one.
fn supersedes(existing: &Marker, Summary { marker, seen, .. }: &Summary) -> bool {
    let is_new = seen.as_ref().is_some_and(|seen| !seen.contains(&existing.fingerprint));
    let knew_as_much =
        matches!((&existing.role, &marker.role), (Role::Summary(theirs), Role::Summary(ours)) if theirs >= ours);
    is_new && existing.commit == marker.commit && knew_as_much
}

/// Compares only the URLs' fragments, because the rest may be spelled as the user typed it or as the forge does.
fn is_at(comment: &Comment, url: &str) -> bool {
    comment.url.rsplit('#').next() == url.rsplit('#').next()
}

/// Whether the comment starts a thread in which someone else has written.
fn is_answered(comment: &Comment, discussion: &Discussion) -> bool {
    let mut thread = discussion.comments.iter().filter(|other| other.thread == comment.thread);
    comment.thread.is_some()
        && thread.next().is_some_and(|first| std::ptr::eq(first, comment))
        && thread.any(|other| other.marker.is_none())
}
