//! Why a step failed, or the work on a checkout that it asked for.

use serde::{Deserialize, Serialize};

use super::{GlobError, SnapshotError};
use crate::util::error::HintedError;

pub type Failure = HintedError<FailureKind>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// The only kind that `on-fail=continue` catches.
    Failed,
    /// Wrong usage or configuration.
    Usage,
    /// A spent budget or a passed limit.
    Limit,
}

pub fn failed(problem: impl Into<String>) -> Failure {
    Failure::new(FailureKind::Failed, problem)
}

pub fn usage(problem: impl ToString) -> Failure {
    Failure::new(FailureKind::Usage, problem.to_string())
}

impl From<SnapshotError> for Failure {
    fn from(error: SnapshotError) -> Self {
        failed(error.to_string())
    }
}

impl From<GlobError> for Failure {
    fn from(error: GlobError) -> Self {
        usage(error)
    }
}
