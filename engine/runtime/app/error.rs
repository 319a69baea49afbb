//! The errors that keep a run from starting.

use crate::language::syntax::Diagnostics;
use crate::util::error::HintedError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Errors in a workflow or a configuration file.
    #[error(transparent)]
    Diagnostics(#[from] Diagnostics),
    /// A command line that cannot be read, or that asks for help.
    #[error(transparent)]
    CommandLine(#[from] clap::Error),
    #[error("{message}")]
    Usage { message: String, hint: Option<String> },
}

impl<Kind> From<HintedError<Kind>> for Error {
    fn from(HintedError { message, hint, .. }: HintedError<Kind>) -> Self {
        Self::Usage { message, hint }
    }
}

impl Error {
    pub fn usage(message: impl Into<String>, hint: impl Into<Option<String>>) -> Self {
        Self::Usage { message: message.into(), hint: hint.into() }
    }
}
