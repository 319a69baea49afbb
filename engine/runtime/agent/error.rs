//! The errors that end a conversation without an answer.

use tokio::task::JoinError;

use crate::external::model::{ModelError, ModelErrorKind};
use crate::runtime::exec::{Failure, FailureKind};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error("the model's answer is empty")]
    Empty,
    #[error("the model's answer is invalid: {0}")]
    Invalid(String),
    #[error("the model's answer is not grounded: {0}")]
    Ungrounded(String),
    #[error("the agent's work broke off: {0}")]
    Interrupted(#[from] JoinError),
}

impl Error {
    /// Whether the model's answers caused the error. Such answers must not be served from the cache again.
    pub fn is_bad_answer(&self) -> bool {
        matches!(self, Self::Empty | Self::Invalid(_) | Self::Ungrounded(_))
    }

    /// Whether a new conversation might succeed.
    pub fn is_retryable(&self) -> bool {
        use ModelErrorKind::{Budget, Configuration, Denied, Overflow, Unavailable};
        match self {
            Self::Model(error) => !matches!(error.kind, Denied | Unavailable | Budget | Configuration | Overflow),
            _ => self.is_bad_answer(),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Model(error) => error.into(),
            error if error.is_bad_answer() => Self::of_answer(error.to_string()),
            error => Self::new(FailureKind::Failed, error.to_string()),
        }
    }
}

impl From<ModelError> for Failure {
    fn from(ModelError { kind, message, hint }: ModelError) -> Self {
        let kind = match kind {
            ModelErrorKind::Configuration => FailureKind::Usage,
            ModelErrorKind::Budget => FailureKind::Limit,
            _ => FailureKind::Failed,
        };
        Self { kind, message, hint }
    }
}
