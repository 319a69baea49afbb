//! Keeps one summary up to date, with its threads, although other runs may be writing too.
//!
//! No forge can make an edit depend on what stands. So each write is followed by a look at what came of it, and all
//! runs settle a clash by the same rules: the oldest comment stays, and has the newest state.

use std::collections::HashSet;

use super::Publisher;
use crate::external::forge::draft::Summary;
use crate::external::forge::{
    Absence, Discussion, Entry, Event, ForgeError, ForgeErrorKind, Marker, Post, Posted, Published, Role, Traits,
};

/// How often the summary is written before the run gives way to whatever keeps undoing it.
const MOST_WRITES: usize = 3;

enum Outcome {
    Stood(Posted),
    Written(Posted),
    Superseded(Posted),
}

impl Publisher<'_> {
    /// The summary goes first. It carries the state, from which the next run can make up whatever a kill leaves out.
    pub(super) async fn publish_in_place(
        &self,
        summary: &Summary,
        mut discussion: Discussion,
    ) -> Result<Published, ForgeError> {
        let replaced = self.summaries(&discussion).flat_map(|(_, marker)| marker.chunks.clone()).collect();
        let (posted, is_written) = match self.settle(summary, &mut discussion).await? {
            Outcome::Stood(posted) => (posted, false),
            Outcome::Written(posted) => (posted, true),
            Outcome::Superseded(posted) => {
                self.warn(format!("not posted: another run has just reviewed this commit, and {} stands", posted.url));
                return Ok(Published { superseded: true, ..self.published(posted, true) });
            }
        };
        let has_posted = self.post_threads(&mut discussion).await?;
        if has_posted {
            discussion = self.discussion().await.unwrap_or(discussion);
        }
        self.retire_earlier(&discussion, &posted.url).await;
        for entry in self.leftovers(&discussion, &replaced) {
            self.delete(entry).await;
        }
        if self.draft.unblocks {
            self.unblock(&discussion).await;
        }
        Ok(self.published(posted, !is_written && !has_posted))
    }

    async fn settle(&self, summary: &Summary, discussion: &mut Discussion) -> Result<Outcome, ForgeError> {
        let mut written: Option<Posted> = None;
        for _ in 0..MOST_WRITES {
            let standing = self.summaries(discussion).next();
            let is_own_copy = |entry: &Entry| written.as_ref().is_some_and(|posted| is_at(entry, &posted.url));
            for (copy, _) in self.summaries(discussion).skip(1).filter(|(entry, _)| is_own_copy(entry)) {
                self.delete(copy).await;
            }
            match (standing, &written) {
                (Some((entry, marker)), _) if marker.fingerprint == summary.marker.fingerprint => {
                    // Another run began the summary a moment earlier, and goes on to post the same threads.
                    if written.is_some() && !is_own_copy(entry) {
                        return Ok(Outcome::Superseded(entry.posted()));
                    }
                    self.post_chunks(discussion).await?;
                    return Ok(written.map_or(Outcome::Stood(entry.posted()), Outcome::Written));
                }
                (Some((entry, marker)), _) if supersedes(marker, summary) => {
                    return Ok(Outcome::Superseded(entry.posted()));
                }
                // A new comment may take a moment to be listed.
                (None, Some(_)) => break,
                _ => {}
            }
            let edits_reviews = Traits::of(self.draft.pull.project.forge).edits_reviews;
            let earlier = self.earlier_reports(discussion).last().filter(|it| edits_reviews || !it.comment.is_review);
            let body = summary.body.clone();
            let post = match standing.map(|(entry, _)| entry).or(earlier) {
                Some(entry) => Post::Edit { comment: Box::new(entry.comment.clone()), body },
                None => Post::Comment(body),
            };
            self.post_chunks(discussion).await?;
            written = Some(self.post(&post).await?);
            *discussion = self.discussion().await?;
        }
        written.map(Outcome::Written).ok_or_else(|| ForgeError::refused("the summary was not written"))
    }

    /// With the draft's tag, oldest first. There are several only while two runs clash, or after one was killed then.
    fn summaries<'d>(&self, discussion: &'d Discussion) -> impl Iterator<Item = (&'d Entry, &'d Marker)> {
        self.tagged(discussion).filter(|(_, marker)| matches!(marker.role, Role::Summary(_)))
    }

    /// The summaries of reviews that were each posted anew, oldest first.
    fn earlier_reports<'d>(&self, discussion: &'d Discussion) -> impl Iterator<Item = &'d Entry> {
        let is_report = |(entry, marker): &(&Entry, &Marker)| {
            marker.role == Role::Plain && !marker.blocks && (entry.comment.is_review || marker.data.is_some())
        };
        self.tagged(discussion).filter(is_report).map(|(entry, _)| entry)
    }

    fn tagged<'d>(&self, discussion: &'d Discussion) -> impl Iterator<Item = (&'d Entry, &'d Marker)> {
        let general = discussion.entries.iter().filter(|entry| entry.comment.place.is_none());
        let marked = general.filter_map(|entry| Some((entry, entry.marker.as_ref()?)));
        marked.filter(|(_, marker)| marker.tag == self.draft.signer.tag)
    }

    /// Whether anything was due. New comments on lines go in one review where they can, which notifies people once.
    async fn post_threads(&self, discussion: &mut Discussion) -> Result<bool, ForgeError> {
        let Self { draft, forge, .. } = self;
        if draft.posts.iter().any(|post| matches!(post, Post::Resolve { .. })) {
            // If this fails, so will resolving, and that warns.
            _ = discussion.read_resolved(&**forge, draft.pull.number).await;
        }
        let is_due = |post: &&Post, discussion: &Discussion| match post {
            Post::Reply { thread, .. } | Post::Resolve { thread, .. } if !discussion.has_thread(thread) => false,
            _ => discussion.find(post).is_none(),
        };
        let mut due: Vec<&Post> = draft.posts.iter().filter(|post| is_due(post, discussion)).collect();
        let mut has_posted = false;
        let inline = due.iter().filter_map(|post| if let Post::Inline(one) = post { Some(one.clone()) } else { None });
        let inline: Vec<_> = inline.collect();
        if inline.len() > 1 && Traits::of(draft.pull.project.forge).reviews {
            has_posted = true;
            match self.post(&Post::Review { event: Event::Comment, body: String::new(), inline }).await {
                Ok(_) => due.retain(|post| !matches!(post, Post::Inline(_))),
                // GitHub's description asks for a body. Each comment is then sent alone.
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
                if let Err(error) = forge.post(&draft.pull, &marking).await {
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

    /// What to mark for a thread. Gitea shows one review's comments on a line as one conversation, which goes by the
    /// first of them, and must stay open while any is.
    fn resolvable(&self, discussion: &Discussion, thread: &str, resolved: bool) -> Option<String> {
        let threads = discussion.threads();
        let Some(first) = threads.get(thread).map(|entries| &entries[0].comment).filter(|it| it.review.is_some())
        else {
            return Some(thread.into());
        };
        let is_beside =
            |entries: &[&Entry]| (entries[0].comment.review, &entries[0].comment.place) == (first.review, &first.place);
        let beside: Vec<_> = threads.iter().filter(|(_, entries)| is_beside(entries)).collect();
        let is_closing = |id: &str| {
            self.draft
                .posts
                .iter()
                .any(|post| matches!(post, Post::Resolve { thread, resolved: true, .. } if thread == id))
        };
        let are_closed = beside.iter().all(|(id, entries)| is_closing(id) || discussion.is_resolved(id, entries));
        beside.first().filter(|_| are_closed || !resolved).map(|(id, _)| id.to_string())
    }

    /// They cannot all be deleted, and people may have answered them, so each points to the summary.
    async fn retire_earlier(&self, discussion: &Discussion, url: &str) {
        for Entry { comment, .. } in self.earlier_reports(discussion).filter(|entry| !is_at(entry, url)) {
            let marker = Marker { tag: None, ..self.draft.signer.marker(&["retired", &comment.url]) };
            let body = marker.sign(&format!("This review is out of date. The current one is {url}"));
            if let Err(error) = self.post(&Post::Edit { comment: Box::new(comment.clone()), body }).await {
                self.warn(format!("{} still shows an earlier review: {error}", comment.url));
            }
        }
    }

    /// Second copies of what this draft posts, and what belonged to a summary that is gone.
    fn leftovers<'d>(&self, discussion: &'d Discussion, replaced: &HashSet<String>) -> Vec<&'d Entry> {
        let further: Vec<_> = self.summaries(discussion).skip(1).map(|(entry, _)| &entry.comment.url).collect();
        let is_further = |entry: &Entry| further.contains(&&entry.comment.url);
        let staying = discussion.entries.iter().filter(|entry| !is_further(entry)).flat_map(|entry| &entry.marker);
        let needed: HashSet<&String> = staying.clone().flat_map(|marker| &marker.chunks).collect();
        let standing: HashSet<&String> = staying.map(|marker| &marker.fingerprint).collect();
        let drafted = self.draft.posts.iter().chain(&self.draft.chunks).filter_map(|post| Marker::read(post.body()?));
        let drafted: HashSet<String> = drafted.map(|marker| marker.fingerprint).collect();

        let mut met = HashSet::new();
        let is_left_over = |entry: &&'d Entry| {
            let Some(Marker { fingerprint, role, commit, .. }) = &entry.marker else { return false };
            let is_copy = drafted.contains(fingerprint) && !met.insert(fingerprint);
            let is_orphan = match role {
                Role::PartOf(summary) => !standing.contains(summary),
                // Any other may be waiting for the summary of a run that is under way.
                Role::Chunk(_) => {
                    !needed.contains(fingerprint)
                        && (replaced.contains(fingerprint) || *commit != self.draft.signer.commit)
                }
                _ => false,
            };
            (is_copy || is_orphan || is_further(entry)) && !is_answered(entry, discussion)
        };
        discussion.entries.iter().filter(is_left_over).collect()
    }

    async fn delete(&self, Entry { comment, .. }: &Entry) {
        if let Err(error) = self.forge.delete(&self.draft.pull, comment).await.found() {
            self.warn(format!("{} is left over, and was not deleted: {error}", comment.url));
        }
    }
}

/// Whether a run that overlapped with this one wrote it, and knew at least as much.
fn supersedes(standing: &Marker, Summary { marker, seen, .. }: &Summary) -> bool {
    let is_new = seen.as_ref().is_some_and(|seen| !seen.contains(&standing.fingerprint));
    let knew_as_much =
        matches!((&standing.role, &marker.role), (Role::Summary(theirs), Role::Summary(ours)) if theirs >= ours);
    is_new && standing.commit == marker.commit && knew_as_much
}

/// What stands before the fragment may be spelt as the user typed it, or as the forge does.
fn is_at(entry: &Entry, url: &str) -> bool {
    entry.comment.url.rsplit('#').next() == url.rsplit('#').next()
}

/// Whether it begins a thread in which someone else has written.
fn is_answered(entry: &Entry, discussion: &Discussion) -> bool {
    let mut thread = discussion.entries.iter().filter(|other| other.comment.thread == entry.comment.thread);
    entry.comment.thread.is_some()
        && thread.next().is_some_and(|first| std::ptr::eq(first, entry))
        && thread.any(|other| other.marker.is_none())
}
