//! Reads the comments on a request, and recognises which of them moot posted.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::hosts::JOB_TOKEN;
use super::{Comment, Entry, Features, Forge, ForgeError, Marker, Post, Posted, Role, line_threads};

/// The comments on a request, oldest first.
pub struct Discussion {
    pub entries: Vec<Entry>,
    resolved: HashSet<String>,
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
        let entry = |comment: Comment| {
            // GitHub sometimes omits `[bot]` from an app's name. Matching is safe, as no person's comment is a bot's.
            let is_app = |account: &str| comment.bot && comment.author.strip_suffix("[bot]") == Some(account);
            let is_own = account.as_deref().is_some_and(|account| account == comment.author || is_app(account));
            let marker = Marker::read(&comment.body).filter(|_| is_own);
            Entry { marker, comment: Comment { body: Marker::strip(&comment.body).into(), ..comment } }
        };
        let mut entries: Vec<_> = comments.into_iter().map(entry).collect();
        join_chunks(&mut entries);
        if !Features::of(forge.kind()).threads {
            line_threads::separate(&mut entries);
        }
        let resolved = entries.iter().filter(|entry| entry.comment.resolved == Some(true));
        let resolved = resolved.filter_map(|entry| entry.comment.thread.clone()).collect();
        Ok(Self { entries, resolved })
    }

    /// Finds out which threads are resolved. Some forges need a separate API call for that.
    pub async fn read_resolved(&mut self, forge: &Forge, number: u64) -> Result<(), ForgeError> {
        if self.entries.iter().any(|entry| entry.comment.resolved.is_some()) {
            self.resolved.extend(forge.resolved(number).await?);
        }
        Ok(())
    }

    /// The threads that can be resolved, keyed by id.
    pub fn threads(&self) -> IndexMap<&str, Vec<&Entry>> {
        let mut threads: IndexMap<_, Vec<_>> = IndexMap::new();
        for entry in &self.entries {
            if let Comment { thread: Some(thread), resolved: Some(_), .. } = &entry.comment {
                threads.entry(thread.as_str()).or_default().push(entry);
            }
        }
        threads
    }

    pub fn is_resolved(&self, thread: &str, entries: &[&Entry]) -> bool {
        self.resolved.contains(thread) || entries.last().is_some_and(|entry| entry.resolves())
    }

    pub(super) fn has_thread(&self, thread: &str) -> bool {
        self.entries.iter().any(|entry| entry.comment.thread.as_deref() == Some(thread))
    }

    /// Where `post` is, if it has already been posted.
    pub(super) fn find(&self, post: &Post) -> Option<Posted> {
        match post {
            Post::Resolve { thread, url, resolved } => (self.resolved.contains(thread) == *resolved)
                .then(|| Posted { url: url.clone(), thread: Some(thread.clone()) }),
            Post::Review { body, inline, .. } if body.is_empty() => {
                inline.iter().map(|one| self.marked_as(&one.body)).collect::<Option<Vec<_>>>()?.pop()
            }
            _ => self.marked_as(post.body()?),
        }
    }

    fn marked_as(&self, body: &str) -> Option<Posted> {
        let wanted = Marker::read(body)?.fingerprint;
        self.entries.iter().find(|entry| entry.fingerprint() == Some(&wanted)).map(Entry::posted)
    }
}

/// Reassembles the data that a report stores in chunk comments. The data is dropped if a chunk is missing.
fn join_chunks(entries: &mut [Entry]) {
    let chunk = |entry: &Entry| match entry.marker.as_ref()? {
        Marker { role: Role::Chunk(chunk), fingerprint, .. } => Some((fingerprint.clone(), chunk.clone())),
        _ => None,
    };
    let chunks: HashMap<_, _> = entries.iter().filter_map(chunk).collect();
    for marker in entries.iter_mut().filter_map(|entry| entry.marker.as_mut()).filter(|it| !it.chunks.is_empty()) {
        let whole: Option<String> = marker.chunks.iter().map(|id| chunks.get(id).map(String::as_str)).collect();
        marker.data = whole.and_then(|whole| Marker::decode(&whole));
    }
}
