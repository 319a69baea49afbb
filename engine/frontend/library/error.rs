use std::fmt;

use crate::runtime::app;

/// Why an action could not be registered, or a run could not start. It displays as the `moot` command would say it.
#[derive(Debug)]
pub struct Error(String);

impl Error {
    pub(super) fn new(cause: app::Error) -> Self {
        match cause {
            app::Error::Usage { message, hint: Some(hint) } => Self(format!("{message}\n  help: {hint}")),
            other => Self(other.to_string()),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
