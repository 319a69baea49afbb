//! The error type of the public API.

use crate::runtime::app;
use crate::util::error::indent_hint;

/// Why an action could not be registered, or a run could not start. It displays as the `moot` command would say it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    pub(super) fn new(cause: app::Error) -> Self {
        match cause {
            app::Error::Usage { message, hint: Some(hint) } => {
                Self(format!("{message}\n  help: {}", indent_hint(&hint)))
            }
            other => Self(other.to_string()),
        }
    }
}
