//! The failures that come from the system rather than from git.

use std::io;
use std::path::Path;

use tokio::task::JoinError;

use crate::review::failure::{Failure, failed};

pub fn cannot_read(path: impl AsRef<Path>, cause: &io::Error) -> Failure {
    failed(format!("cannot read `{}`: {cause}", path.as_ref().display()))
}

pub fn temporary_failed(cause: io::Error) -> Failure {
    failed(format!("cannot write a temporary file: {cause}")).hint("set TMPDIR to a folder with free space")
}

impl From<JoinError> for Failure {
    fn from(error: JoinError) -> Self {
        failed(error.to_string())
    }
}
