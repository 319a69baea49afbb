//! The [`Forge`] trait, and the forge-neutral types that it takes and returns.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::{Anchor, ForgeError};
use crate::language::expr::record;
use crate::review::{Change, ChangedFile, Issue, Project, Pull, PullState, Side};

pub type ForgeFuture<'a, T> = BoxFuture<'a, Result<T, ForgeError>>;

/// One repository's API. Reads are retried and follow every page. A write is attempted only once.
pub trait Forge: Send + Sync {
    /// The login that the token belongs to.
    fn account(&self) -> ForgeFuture<'_, String>;

    /// Whether that account may push to the repository.
    fn may_push<'a>(&'a self, account: &'a str) -> ForgeFuture<'a, bool>;

    fn request(&self, number: u64) -> ForgeFuture<'_, Request>;

    /// The open request from a branch of `source`, which is this repository or a fork of it.
    fn request_from<'a>(&'a self, source: &'a Project, branch: &'a str) -> ForgeFuture<'a, Option<Request>>;

    /// At least `count` requests in any state, if that many exist, most recently updated first.
    fn recent(&self, count: usize) -> ForgeFuture<'_, Vec<Request>>;

    fn merge_base<'a>(&'a self, request: &'a Request) -> ForgeFuture<'a, String> {
        Box::pin(async { Ok(request.merge_base.clone().unwrap_or_else(|| request.base.sha.clone())) })
    }

    /// The changed files that the forge lists, which may not be all. A file whose diff is omitted is marked `unread`.
    fn files(&self, number: u64) -> ForgeFuture<'_, Vec<ChangedFile>>;

    fn blob<'a>(&'a self, commit: &'a str, path: &'a str) -> ForgeFuture<'a, Vec<u8>>;

    /// Returns `None` if the commit has more than `max` files, or more than the forge will list.
    fn tree<'a>(&'a self, commit: &'a str, max: usize) -> ForgeFuture<'a, Option<Tree>>;

    fn default_branch(&self) -> ForgeFuture<'_, String>;

    fn branch_head<'a>(&'a self, branch: &'a str) -> ForgeFuture<'a, String>;

    /// Returns `None` for a pull request, and for an issue that some readers of the request may not see.
    fn issue(&self, number: u64) -> ForgeFuture<'_, Option<Issue>>;

    /// All comments and reviews on a request, except pending ones.
    fn comments(&self, number: u64) -> ForgeFuture<'_, Vec<Comment>>;

    /// The resolved threads, for a forge whose `comments` cannot tell.
    fn resolved(&self, _number: u64) -> ForgeFuture<'_, HashSet<String>> {
        Box::pin(async { Ok(HashSet::new()) })
    }

    fn checks<'a>(&'a self, pull: &'a Pull, base: &'a str, commit: &'a str) -> ForgeFuture<'a, Vec<Check>>;

    fn post<'a>(&'a self, pull: &'a Pull, post: &'a Post) -> ForgeFuture<'a, Posted>;

    /// Deletes a comment. A review cannot be deleted.
    fn delete<'a>(&'a self, pull: &'a Pull, comment: &'a Comment) -> ForgeFuture<'a, ()>;

    /// Sets a status on the reviewed commit, unless the same status is already set.
    fn set_status<'a>(&'a self, pull: &'a Pull, status: &'a Status) -> ForgeFuture<'a, ()>;

    /// Withdraws a review that requested changes.
    fn dismiss<'a>(&'a self, pull: &'a Pull, review: &'a Comment) -> ForgeFuture<'a, ()>;

    fn open<'a>(&'a self, new_request: &'a NewRequest) -> ForgeFuture<'a, Request>;
}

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
    /// A lower bound on the number of changed files.
    pub files: usize,
    /// Whether the forge stopped counting the files, so that there are more.
    pub overflows: bool,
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
    change.pull.as_ref().ok_or_else(|| {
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

record! {
    pub struct Check {
        /// The check's name on the forge.
        pub name: String,
        /// The check's result.
        pub state: CheckState,
        /// Whether it must pass before the request is merged.
        pub required: bool,
        /// The check's URL.
        pub url: Option<String>,
        /// The check's own summary.
        pub summary: String,
        /// For a failed check, its log around the failure, if that can be read.
        pub log: Option<String>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckState {
    Passed,
    Failed,
    Pending,
}

/// A commit status, which branch protection can require. Its `Display` is the preview.
pub struct Status {
    pub pull: Arc<Pull>,
    pub name: String,
    pub state: CheckState,
    pub description: String,
}

/// One write to a request, with its final text.
#[derive(Clone, Debug)]
pub enum Post {
    Comment(String),
    /// `inline` is empty on a forge without `Features::reviews`.
    Review {
        event: Event,
        body: String,
        inline: Vec<Inline>,
    },
    Inline(Inline),
    Reply {
        thread: String,
        url: String,
        place: Option<Place>,
        body: String,
    },
    Resolve {
        thread: String,
        url: String,
        resolved: bool,
    },
    /// Edits a comment on the request as a whole, or the body of a review.
    Edit {
        comment: Box<Comment>,
        body: String,
    },
}

impl Post {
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

/// A request to be opened.
#[derive(Clone, Debug)]
pub struct NewRequest {
    pub source: Project,
    pub branch: String,
    pub base: String,
    /// Includes the forge's prefix for a draft.
    pub title: String,
    pub body: String,
    pub draft: bool,
}
