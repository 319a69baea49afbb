//! The error type of the sandbox.

use std::fmt;

use tokio::task::JoinError;

/// Why a command could not be run.
#[derive(Debug, thiserror::Error)]
pub enum NotRun {
    #[error("cannot start `{0}`: there is no such program")]
    Missing(String),
    /// There is no sandbox, or no copy.
    #[error("{0}")]
    Unable(String),
    #[error(transparent)]
    Panicked(#[from] JoinError),
}

impl NotRun {
    pub fn from_error(error: impl fmt::Display) -> Self {
        Self::Unable(error.to_string())
    }
}
