//! The `forge.*` actions, and the conversions that they share.

mod read;
mod write;

pub use read::{Checks, Comments, Current, Recent, Threads, Writers};
pub use write::{Comment, Reply, Resolve};

use crate::external::forge::{CheckState, Event, ForgeError, ForgeErrorKind};
pub use crate::external::forge::{RequestOptions as Open, ReviewOptions as Review, StatusOptions as Status};
use crate::language::expr::choice;
use crate::review::ForgeKind;
use crate::runtime::exec::{Failure, FailureKind};

choice!(ForgeKind { Github = "github", Gitlab = "gitlab", Gitea = "gitea" });
choice!(Event { Comment = "comment", Approve = "approve", RequestChanges = "request_changes" });
choice!(CheckState { Passed = "passed", Failed = "failed", Pending = "pending" });

impl From<ForgeError> for Failure {
    fn from(ForgeError { kind, message, hint }: ForgeError) -> Self {
        let kind = match kind {
            ForgeErrorKind::Usage => FailureKind::Usage,
            ForgeErrorKind::Limit => FailureKind::Limit,
            _ => FailureKind::Failed,
        };
        Self { kind, message, hint }
    }
}
