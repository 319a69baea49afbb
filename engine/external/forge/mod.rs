//! GitHub, GitLab and Gitea: reading a pull or merge request, and writing to it exactly once.

mod address;
mod anchor;
mod api;
mod base;
mod ci;
mod common;
mod discussion;
mod draft;
mod error;
mod forges;
#[cfg(test)]
mod fuzz;
mod gitea;
mod github;
mod gitlab;
mod hosts;
mod lapses;
mod line_threads;
mod load;
mod log;
mod open;
mod publish;
mod refusal;
mod service;
mod standing;
mod status;
mod text;
mod token;
mod traits;

pub use address::Address;
use anchor::Anchor;
pub use base::Base;
pub use ci::outside_job;
pub use discussion::{Discussion, Entry};
pub use draft::{Draft, Remark, Reply, Seen, Target};
use error::Absence;
pub use error::{ForgeError, ForgeErrorKind};
pub use forges::Forges;
pub use lapses::Lapses;
pub use open::{Opening, Wish};
pub use publish::Published;
use service::{Answer, Branch, Forge, Inline, Post, Posted, Proposal, Tree};
pub use service::{Check, CheckState, Comment, Event, Place, Request};
pub use standing::{Known, Standing};
pub use status::Status;
use text::{Knowledge, Marker, Role};
pub use text::{code_block, split};
use traits::Traits;

use std::sync::Arc;

use crate::review::{Change, Pull};

/// The request that a change came from.
fn pull_of(change: &Change) -> Result<&Arc<Pull>, ForgeError> {
    change.pull.as_ref().ok_or_else(|| {
        ForgeError::usage("this change is not a pull or merge request").hint("load it by its URL, or as `#NUMBER`")
    })
}
