//! Reads the comments on a request, and recognises which of them moot posted.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::hosts::JOB_TOKEN;
use super::{Comment, Features, Forge, ForgeError, Marker, Post, Posted, Role, line_threads};

/// The comments on a request, oldest first.
pub struct Discussion {
    pub comments: Vec<Comment>,
}

impl Discussion {
    pub async fn read(forge: &Forge, number: u64) -> Result<Self, ForgeError> {
        let mut comments = forge.comments(number).await?;
        comments.sort_by_cached_key(|comment| {
            (comment.created.parse::<jiff::Timestamp>().ok(), comment.id.parse::<u64>().ok())
        });
        let has_account = forge.api.token.as_ref().is_some_and(|token| token.source != JOB_TOKEN);
        let has_markers = comments.iter().any(|comment| Marker::read(&comment.body).is_some());
        let account = if has_account && has_markers { Some(forge.account().await?) } else { None };
        for comment in &mut comments {
            // GitHub sometimes omits `[bot]` from an app's name. Matching is safe, as no person's comment is a bot's.
            let is_app = |account: &str| comment.bot && comment.author.strip_suffix("[bot]") == Some(account);
            let is_own = account.as_deref().is_some_and(|account| account == comment.author || is_app(account));
            comment.marker = Marker::read(&comment.body).filter(|_| is_own);
            comment.body = Marker::strip(&comment.body).into();
        }
        join_chunks(&mut comments);
        if !Features::of(forge.kind()).threads {
            line_threads::separate(&mut comments);
        }
        Ok(Self { comments })
    }

    /// Marks the comments of resolved threads. Some forges need a separate API call for that.
    pub async fn read_resolved(&mut self, forge: &Forge, number: u64) -> Result<(), ForgeError> {
        if self.comments.iter().any(|comment| comment.resolved.is_some()) {
            let resolved = forge.resolved(number).await?;
            for comment in &mut self.comments {
                if comment.thread.as_ref().is_some_and(|thread| resolved.contains(thread)) {
                    comment.resolved = Some(true);
                }
            }
        }
        Ok(())
    }

    /// The threads that can be resolved, keyed by id.
    pub fn threads(&self) -> IndexMap<&str, Vec<&Comment>> {
        let mut threads: IndexMap<_, Vec<_>> = IndexMap::new();
        for comment in &self.comments {
            if let Comment { thread: Some(thread), resolved: Some(_), .. } = comment {
                threads.entry(thread.as_str()).or_default().push(comment);
            }
        }
        threads
    }

    pub(super) fn has_thread(&self, thread: &str) -> bool {
        self.comments.iter().any(|comment| comment.thread.as_deref() == Some(thread))
    }

    /// Where `post` is, if it has already been posted.
    pub(super) fn find(&self, post: &Post) -> Option<Posted> {
        match post {
            Post::Resolve { thread, url, resolved } => {
                let is_marked =
                    self.comments.iter().any(|it| it.resolved == Some(true) && it.thread.as_ref() == Some(thread));
                (is_marked == *resolved).then(|| Posted { url: url.clone(), thread: Some(thread.clone()) })
            }
            Post::Review { body, inline, .. } if body.is_empty() => {
                inline.iter().map(|one| self.marked_as(&one.body)).collect::<Option<Vec<_>>>()?.pop()
            }
            _ => self.marked_as(post.body()?),
        }
    }

    fn marked_as(&self, body: &str) -> Option<Posted> {
        let wanted = Marker::read(body)?.fingerprint;
        let is_wanted = |comment: &&Comment| comment.marker.as_ref().is_some_and(|it| it.fingerprint == wanted);
        self.comments.iter().find(is_wanted).map(Comment::posted)
    }
}

/// Whether the forge marks a thread as resolved, or its last comment declares it so.
pub fn is_resolved(thread: &[&Comment]) -> bool {
    thread.iter().any(|comment| comment.resolved == Some(true)) || thread.last().is_some_and(|last| last.resolves())
}

/// Reassembles the data that a report stores in chunk comments. The data is dropped if a chunk is missing.
fn join_chunks(comments: &mut [Comment]) {
    let chunk = |comment: &Comment| match comment.marker.as_ref()? {
        Marker { role: Role::Chunk(chunk), fingerprint, .. } => Some((fingerprint.clone(), chunk.clone())),
        _ => None,
    };
    let chunks: HashMap<_, _> = comments.iter().filter_map(chunk).collect();
    for marker in comments.iter_mut().flat_map(|comment| &mut comment.marker).filter(|it| !it.chunks.is_empty()) {
        let whole: Option<String> = marker.chunks.iter().map(|id| chunks.get(id).map(String::as_str)).collect();
        marker.data = whole.and_then(|whole| Marker::decode(&whole));
    }
}
