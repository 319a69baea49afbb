//! Why a model gave no answer.

use std::time::Duration;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ModelError {
    pub kind: ModelErrorKind,
    /// The cause, with the provider's own words where it gave any.
    pub message: String,
    /// What the user can do about it.
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModelErrorKind {
    /// No model is set, a key is missing, a provider is unknown: no request was sent.
    Configuration,
    /// `--budget` or `--max-calls` would be passed.
    Budget,
    /// A wrong key or a spent quota. Asking again cannot help.
    Denied,
    /// The key cannot use this model, though it may use others.
    Unavailable,
    /// The request does not fit the model's context.
    Overflow,
    /// The answer was cut short or refused.
    Incomplete,
    /// The provider threw the answer away as malformed. Another sample may be sound.
    Malformed,
    /// The server takes no tools for this model.
    NoTools,
    /// The server takes tools and a schema, but not in one request.
    ToolsWithSchema,
    RateLimited {
        retry_after: Option<Duration>,
    },
    /// A 5xx, a broken stream, a stall.
    Transient {
        retry_after: Option<Duration>,
    },
    /// No connection came about.
    Unreachable,
    /// Any other refusal of the request.
    Rejected,
}

impl ModelError {
    pub fn new(kind: ModelErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}
