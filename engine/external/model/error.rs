//! The error of a model call.

use std::time::Duration;

use crate::external::net::{NetError, NetErrorKind};
use crate::util::error::HintedError;

pub type ModelError = HintedError<ModelErrorKind>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModelErrorKind {
    /// No model is set, a key is missing or a provider is unknown. No request was sent.
    Configuration,
    /// The call would exceed `--budget`, `--max-calls` or `--max-tokens`.
    Budget,
    /// The key is wrong or its quota is spent, so a retry cannot help.
    Denied,
    /// The key cannot use this model, though it may use others.
    Unavailable,
    /// The request does not fit the model's context.
    Overflow,
    /// The answer was cut short or refused.
    Incomplete,
    /// The provider discarded the answer as malformed. A retry may succeed.
    Malformed,
    /// The server does not support tools for this model.
    NoTools,
    /// The server supports tools and a schema, but not in the same request.
    ToolsWithSchema,
    RateLimited {
        retry_after: Option<Duration>,
    },
    /// A 5xx status, or a stream that broke or stalled.
    Transient {
        retry_after: Option<Duration>,
    },
    /// No connection was made.
    Unreachable,
    /// The server rejected the request for another reason.
    Rejected,
}

impl ModelError {
    /// Whether a fallback model should take over. The user must be told of a configuration error or a spent budget,
    /// and the agent works around `ToolsWithSchema` itself.
    pub(super) fn allows_fallback(&self) -> bool {
        use ModelErrorKind::{Budget, Configuration, ToolsWithSchema};
        !matches!(self.kind, Configuration | Budget | ToolsWithSchema)
    }
}

impl From<NetError> for ModelError {
    fn from(error: NetError) -> Self {
        let kind = match error.kind {
            NetErrorKind::Setup | NetErrorKind::Certificate => ModelErrorKind::Configuration,
            NetErrorKind::Unreachable => ModelErrorKind::Unreachable,
            NetErrorKind::Broken => ModelErrorKind::Transient { retry_after: None },
            NetErrorKind::TooLarge => ModelErrorKind::Rejected,
        };
        Self { kind, message: error.message, hint: error.hint }
    }
}

pub fn misconfigured(message: impl Into<String>) -> ModelError {
    ModelError::new(ModelErrorKind::Configuration, message)
}

pub fn overflow(message: String) -> ModelError {
    ModelError::new(ModelErrorKind::Overflow, message).hint(
        "review less at once, or use a model with a larger context; a workflow that splits its change fits the parts \
         to `model \"PROVIDER/NAME\" window=TOKENS` in the configuration",
    )
}
