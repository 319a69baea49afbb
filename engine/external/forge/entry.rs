//! One comment of a discussion, together with moot's marker on it.

use super::text::RESOLVED_TAG;
use super::{Comment, Marker, Posted, Role};

pub struct Entry {
    /// The body has its marker removed.
    pub comment: Comment,
    /// Set only if the token's own account wrote the comment, because anyone can type a marker.
    pub marker: Option<Marker>,
}

impl Entry {
    /// Whether the comment only stores data for another comment.
    pub fn is_chunk(&self) -> bool {
        matches!(self.role(), Some(Role::Chunk(_)))
    }

    pub fn fingerprint(&self) -> Option<&str> {
        self.marker.as_ref().map(|marker| marker.fingerprint.as_str())
    }

    pub(super) fn role(&self) -> Option<&Role> {
        self.marker.as_ref().map(|marker| &marker.role)
    }

    pub(super) fn posted(&self) -> Posted {
        Posted { url: self.comment.url.clone(), thread: self.comment.thread.clone() }
    }

    /// Whether the comment declares its thread resolved, on a forge that cannot mark threads itself.
    pub(super) fn resolves(&self) -> bool {
        self.marker.as_ref().is_some_and(|marker| {
            marker.tag.as_deref() == Some(RESOLVED_TAG)
                || self.comment.review.is_some() && matches!(marker.role, Role::Reply { resolves: true, .. })
        })
    }
}
