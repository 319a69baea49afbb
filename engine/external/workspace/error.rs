//! The error type of the workspace module.

use std::io;
use std::path::Path;

use tokio::task::JoinError;

use crate::review::{GlobError, SnapshotError};
use crate::util::error::HintedError;

pub type WorkspaceError = HintedError<WorkspaceErrorKind>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkspaceErrorKind {
    Usage,
    Failed,
    Limit,
}

impl WorkspaceError {
    pub(super) fn usage(message: impl Into<String>) -> Self {
        Self::new(WorkspaceErrorKind::Usage, message)
    }

    pub(super) fn failed(message: impl Into<String>) -> Self {
        Self::new(WorkspaceErrorKind::Failed, message)
    }

    pub(super) fn limit(message: impl Into<String>) -> Self {
        Self::new(WorkspaceErrorKind::Limit, message)
    }

    pub(super) fn unreadable(path: impl AsRef<Path>, cause: &io::Error) -> Self {
        Self::failed(format!("cannot read `{}`: {cause}", path.as_ref().display()))
    }

    pub(super) fn temporary(cause: io::Error) -> Self {
        Self::failed(format!("cannot write a temporary file: {cause}")).hint("set TMPDIR to a folder with free space")
    }
}

impl From<SnapshotError> for WorkspaceError {
    fn from(error: SnapshotError) -> Self {
        Self::failed(error.to_string())
    }
}

impl From<JoinError> for WorkspaceError {
    fn from(error: JoinError) -> Self {
        Self::failed(error.to_string())
    }
}

impl From<GlobError> for WorkspaceError {
    fn from(error: GlobError) -> Self {
        Self::usage(error.to_string())
    }
}
