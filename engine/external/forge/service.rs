//! The forge-neutral types that the operations on a forge take and return.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::text::RESOLVED_TAG;
use super::{Anchor, ForgeError, Marker, Role};
use crate::language::expr::choice;
use crate::review::{Change, ForgeKind, Project, Pull, PullState, Side};

choice!(ForgeKind { Github = "github", Gitlab = "gitlab", Gitea = "gitea" });

/// A pull or merge request, as the forge describes it now.
#[derive(Clone, Debug)]
pub struct Request {
    pub number: u64,
    pub url: String,
    pub title: String,
    pub description: String,
    pub author: String,
    pub state: PullState,
    pub draft: bool,
    pub base: Branch,
    pub head: Branch,
    pub merge_base: Option<String>,
    /// A lower bound on the number of changed files. `None` if there are so many that the forge stopped counting.
    pub files: Option<usize>,
}

impl Request {
    /// A [`Pull`] with the facts that this description holds. Loading the change fills in the rest.
    pub fn pull(&self, project: &Project) -> Pull {
        Pull {
            project: project.clone(),
            number: self.number,
            url: self.url.clone(),
            state: self.state,
            draft: self.draft,
            reviewed: self.head.sha.clone(),
            target: self.base.sha.clone(),
            merge_base: self.base.sha.clone(),
            issues: Vec::new(),
            unshown: BTreeSet::new(),
            has_diff: true,
        }
    }
}

/// The request that a change was loaded from.
pub fn pull_of(change: &Change) -> Result<&Arc<Pull>, ForgeError> {
    change.info.pull.as_ref().ok_or_else(|| {
        ForgeError::usage("this change is not a pull or merge request").hint("load it by its URL, or as `#NUMBER`")
    })
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Branch {
    pub name: String,
    pub sha: String,
}

/// The blob id of each file, keyed by path.
pub type Tree = BTreeMap<String, String>;

#[derive(Clone, Debug, Default)]
pub struct Comment {
    pub id: String,
    pub author: String,
    pub bot: bool,
    pub body: String,
    pub url: String,
    pub created: String,
    /// The comment's thread, if it can be replied to.
    pub thread: Option<String>,
    pub place: Option<Place>,
    /// `None` if the thread cannot be resolved.
    pub resolved: Option<bool>,
    /// Whether the comment still blocks merging.
    pub blocks: bool,
    /// Whether it is the body of a review.
    pub is_review: bool,
    /// On Gitea, the review that a line comment belongs to.
    pub review: Option<u64>,
    /// Moved here from `body` when the discussion is read. It is kept only if the token's own account wrote the
    /// comment, because anyone can type a marker.
    pub marker: Option<Marker>,
}

impl Comment {
    /// Whether the comment only stores data for another comment.
    pub fn is_chunk(&self) -> bool {
        matches!(self.marker, Some(Marker { role: Role::Chunk(_), .. }))
    }

    pub(super) fn posted(&self) -> Posted {
        Posted { url: self.url.clone(), thread: self.thread.clone() }
    }

    /// Whether the comment declares its thread resolved, on a forge that cannot mark threads itself.
    pub(super) fn resolves(&self) -> bool {
        self.marker.as_ref().is_some_and(|marker| {
            marker.tag.as_deref() == Some(RESOLVED_TAG)
                || self.review.is_some() && matches!(marker.role, Role::Reply { resolves: true, .. })
        })
    }
}

/// The position of a comment in the diff.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub path: String,
    pub line: Option<u32>,
    pub side: Side,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Comment,
    Approve,
    RequestChanges,
}

choice!(Event { Comment = "comment", Approve = "approve", RequestChanges = "request_changes" });

/// One write to a request, with its final text.
#[derive(Clone, Debug)]
pub enum Post {
    /// A comment on the request as a whole.
    Comment(String),
    /// `inline` is empty on a forge without `Features::reviews`.
    Review { event: Event, body: String, inline: Vec<Inline> },
    /// A comment on lines, which starts a thread.
    Inline(Inline),
    /// `url` and `place` are those of the comment that it answers.
    Reply { thread: String, url: String, place: Option<Place>, body: String },
    /// Resolves a thread, or reopens it.
    Resolve { thread: String, url: String, resolved: bool },
    /// Edits a comment on the request as a whole, or the body of a review.
    Edit { comment: Box<Comment>, body: String },
}

impl Post {
    /// The existing thread that the post needs.
    pub fn thread(&self) -> Option<&str> {
        match self {
            Self::Reply { thread, .. } | Self::Resolve { thread, .. } => Some(thread),
            _ => None,
        }
    }

    pub fn body(&self) -> Option<&str> {
        match self {
            Self::Comment(body)
            | Self::Review { body, .. }
            | Self::Inline(Inline { body, .. })
            | Self::Reply { body, .. }
            | Self::Edit { body, .. } => Some(body),
            Self::Resolve { .. } => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Inline {
    pub anchor: Anchor,
    pub body: String,
}

#[derive(Clone, Debug)]
pub struct Posted {
    pub url: String,
    pub thread: Option<String>,
}

/// The checked-out branch and its repositories.
pub struct Origin {
    /// The repository that requests are opened against.
    pub project: Project,
    /// The repository that the branch is pushed to.
    pub source: Project,
    pub branch: String,
    pub commit: String,
}
