//! Builds the [`Failure`] of an action from messages and from other errors.

use tokio::task::JoinError;

use crate::external::forge::{ForgeError, ForgeErrorKind};
use crate::external::workspace::{WorkspaceError, WorkspaceErrorKind};
use crate::review::SnapshotError;
use crate::runtime::exec::{Failure, FailureKind};

pub fn failed(problem: impl Into<String>) -> Failure {
    Failure::new(FailureKind::Failed, problem)
}

pub fn usage(problem: impl ToString) -> Failure {
    Failure::new(FailureKind::Usage, problem.to_string())
}

impl From<WorkspaceError> for Failure {
    fn from(WorkspaceError { kind, message, hint }: WorkspaceError) -> Self {
        let kind = match kind {
            WorkspaceErrorKind::Usage => FailureKind::Usage,
            WorkspaceErrorKind::Failed => FailureKind::Failed,
            WorkspaceErrorKind::Limit => FailureKind::Limit,
        };
        Self { kind, message, hint }
    }
}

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

impl From<SnapshotError> for Failure {
    fn from(error: SnapshotError) -> Self {
        failed(error.to_string())
    }
}

impl From<JoinError> for Failure {
    fn from(error: JoinError) -> Self {
        failed(error.to_string())
    }
}
