//! Builds the [`Failure`] of an action from messages and from other errors.

use crate::external::workspace::{Fault, WorkspaceError};
use crate::review::SnapshotError;
use crate::runtime::exec::{Failure, FailureKind};

/// Runs blocking or slow work, such as disk access or git, on another thread.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    tokio::task::spawn_blocking(work).await.map_err(|error| failed(error.to_string()))?
}

pub fn failed(problem: impl Into<String>) -> Failure {
    Failure::new(FailureKind::Failed, problem)
}

pub fn usage(problem: impl ToString) -> Failure {
    Failure::new(FailureKind::Usage, problem.to_string())
}

impl From<WorkspaceError> for Failure {
    fn from(WorkspaceError { fault, message, hint }: WorkspaceError) -> Self {
        let kind = match fault {
            Fault::Usage => FailureKind::Usage,
            Fault::Failed => FailureKind::Failed,
            Fault::Limit => FailureKind::Limit,
        };
        Self { kind, message, hint }
    }
}

impl From<SnapshotError> for Failure {
    fn from(error: SnapshotError) -> Self {
        failed(error.to_string())
    }
}
