//! What moot asks of a forge, and the answers in terms that all of them share.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use futures_util::future::BoxFuture;

use super::{Anchor, ForgeError, Status};
use crate::review::{ChangedFile, Issue, Project, Pull, PullState, Side};

pub type Answer<'a, T> = BoxFuture<'a, Result<T, ForgeError>>;

/// One repository's API. Reads retry and follow every page; a write is attempted once.
pub trait Forge: Send + Sync {
    /// The login that the token belongs to.
    fn account(&self) -> Answer<'_, String>;

    /// Whether that account may push to the repository.
    fn may_push<'a>(&'a self, account: &'a str) -> Answer<'a, bool>;

    fn request(&self, number: u64) -> Answer<'_, Request>;

    /// The open request from a branch of `source`, which is this repository or a fork of it.
    fn request_from<'a>(&'a self, source: &'a Project, branch: &'a str) -> Answer<'a, Option<Request>>;

    /// At least `count` requests in any state, if there are as many, the last updated first.
    fn recent(&self, count: usize) -> Answer<'_, Vec<Request>>;

    fn merge_base<'a>(&'a self, request: &'a Request) -> Answer<'a, String> {
        Box::pin(async { Ok(request.merge_base.clone().unwrap_or_else(|| request.base.sha.clone())) })
    }

    /// The files that the forge lists, perhaps not all. One whose diff it leaves out is `unread`.
    fn files(&self, number: u64) -> Answer<'_, Vec<ChangedFile>>;

    fn blob<'a>(&'a self, commit: &'a str, path: &'a str) -> Answer<'a, Vec<u8>>;

    /// `None` where it has more than `most` files, or more than the forge will list.
    fn tree<'a>(&'a self, commit: &'a str, most: usize) -> Answer<'a, Option<Tree>>;

    fn default_branch(&self) -> Answer<'_, String>;

    fn branch_head<'a>(&'a self, branch: &'a str) -> Answer<'a, String>;

    /// `None` for a pull request, or an issue that not everyone who reads the request may see.
    fn issue(&self, number: u64) -> Answer<'_, Option<Issue>>;

    /// Everything that was said on a request, drafts apart.
    fn comments(&self, number: u64) -> Answer<'_, Vec<Comment>>;

    /// The resolved threads that `comments` does not report as such.
    fn resolved(&self, _number: u64) -> Answer<'_, HashSet<String>> {
        Box::pin(async { Ok(HashSet::new()) })
    }

    fn checks<'a>(&'a self, pull: &'a Pull, base: &'a str, commit: &'a str) -> Answer<'a, Vec<Check>>;

    fn post<'a>(&'a self, pull: &'a Pull, post: &'a Post) -> Answer<'a, Posted>;

    /// Not for a review.
    fn delete<'a>(&'a self, pull: &'a Pull, comment: &'a Comment) -> Answer<'a, ()>;

    /// On the reviewed commit, unless that has the very same status.
    fn set_status<'a>(&'a self, pull: &'a Pull, status: &'a Status) -> Answer<'a, ()>;

    /// Takes back a review that requested changes.
    fn dismiss<'a>(&'a self, pull: &'a Pull, review: &'a Comment) -> Answer<'a, ()>;

    fn open<'a>(&'a self, proposal: &'a Proposal) -> Answer<'a, Request>;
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
    /// The least number of files that it changes.
    pub files: usize,
    /// Whether the forge gave up before it had seen them all.
    pub overflows: bool,
}

impl Request {
    /// As far as this alone tells.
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Branch {
    pub name: String,
    pub sha: String,
}

/// The id of each file's content, by path.
pub type Tree = BTreeMap<String, String>;

#[derive(Clone, Debug, Default)]
pub struct Comment {
    pub id: String,
    pub author: String,
    pub bot: bool,
    pub body: String,
    pub url: String,
    pub created: String,
    /// The thread that it is in, where it can be replied to.
    pub thread: Option<String>,
    pub place: Option<Place>,
    /// `None` where its thread cannot be resolved.
    pub resolved: Option<bool>,
    /// Whether it still stands in the way of merging.
    pub blocks: bool,
    /// Whether it is the body of a review.
    pub is_review: bool,
    /// On Gitea, the review that a comment on a line is in.
    pub review: Option<u64>,
}

/// Where in the diff a comment stands.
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

#[derive(Clone, Debug)]
pub struct Check {
    pub name: String,
    pub state: CheckState,
    pub required: bool,
    pub url: Option<String>,
    pub summary: String,
    /// Of a failed one: the part of its log around the failure.
    pub log: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckState {
    Passed,
    Failed,
    Pending,
}

/// One write. Its texts are final.
#[derive(Clone, Debug)]
pub enum Post {
    Comment(String),
    /// Where `Traits::reviews` is false, it has no `inline`.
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
    /// Of a comment on the request as a whole, or a review's body.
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
pub struct Proposal {
    pub source: Project,
    pub branch: String,
    pub base: String,
    /// As `Traits::title` gives it.
    pub title: String,
    pub body: String,
    pub draft: bool,
}
