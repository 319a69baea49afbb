//! What has been said on a request, and which of it moot said.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::draft::RESOLVED;
use super::hosts::JOB_TOKEN;
use super::{Comment, Forge, ForgeError, Forges, Marker, Post, Posted};
use crate::model::Notify;
use crate::review::Pull;

/// Oldest first.
pub struct Discussion {
    pub entries: Vec<Entry>,
    resolved: HashSet<String>,
}

pub struct Entry {
    /// Its body is without the marker.
    pub comment: Comment,
    /// Only on a comment by the token's own account: anyone can type one.
    pub marker: Option<Marker>,
}

impl Forges {
    pub async fn discussion(&self, pull: &Pull, notify: &Notify) -> Result<Discussion, ForgeError> {
        let forge = self.connect(&pull.project, notify).await;
        let mut comments = forge.comments(pull.number).await?;
        comments.sort_by_cached_key(|comment| {
            (comment.created.parse::<jiff::Timestamp>().ok(), comment.id.parse::<u64>().ok())
        });
        let has_account = self.token(&pull.project).await.is_some_and(|token| token.source != JOB_TOKEN);
        let has_markers = comments.iter().any(|comment| Marker::read(&comment.body).is_some());
        let account = if has_account && has_markers { Some(forge.account().await?) } else { None };
        let resolved = comments.iter().filter(|comment| comment.resolved == Some(true));
        let resolved = resolved.filter_map(|comment| comment.thread.clone()).collect();
        let entry = |comment: Comment| {
            // GitHub leaves `[bot]` off an app's name in some answers. No person can have an app's comments.
            let is_app = |account: &str| comment.bot && comment.author.strip_suffix("[bot]") == Some(account);
            let is_own = account.as_deref().is_some_and(|account| account == comment.author || is_app(account));
            let marker = Marker::read(&comment.body).filter(|_| is_own);
            Entry { marker, comment: Comment { body: Marker::strip(&comment.body).into(), ..comment } }
        };
        Ok(Discussion { entries: comments.into_iter().map(entry).collect(), resolved })
    }
}

impl Discussion {
    /// Asks which threads are resolved, which takes a request of its own on some forges.
    pub async fn read_resolved(&mut self, forge: &dyn Forge, number: u64) -> Result<(), ForgeError> {
        if self.entries.iter().any(|entry| entry.comment.resolved.is_some()) {
            self.resolved.extend(forge.resolved(number).await?);
        }
        Ok(())
    }

    /// Those that can be resolved, by id.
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
        let last_tag = entries.last().and_then(|entry| entry.marker.as_ref()?.tag.as_deref());
        self.resolved.contains(thread) || last_tag == Some(RESOLVED)
    }

    /// Where `post` stands, if it has been made.
    pub(super) fn find(&self, post: &Post) -> Option<Posted> {
        if let Post::Resolve { thread, url } = post {
            return self.resolved.contains(thread).then(|| Posted { url: url.clone(), thread: Some(thread.clone()) });
        }
        let wanted = Marker::read(post.body()?)?.fingerprint;
        let entry = self
            .entries
            .iter()
            .find(|entry| entry.marker.as_ref().is_some_and(|marker| marker.fingerprint == wanted))?;
        Some(Posted { url: entry.comment.url.clone(), thread: entry.comment.thread.clone() })
    }
}
