//! The errors of the store, with their hints.

use std::io;
use std::path::Path;

use rusqlite::ErrorCode;

use crate::util::error::HintedError;

const ELSEWHERE: &str = "or set MOOT_HOME to another folder";

pub type StoreError = HintedError<StoreErrorKind>;

/// There is only one kind, since callers treat all errors of the store alike.
#[derive(Clone, Debug)]
pub struct StoreErrorKind;

impl StoreError {
    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(StoreErrorKind, message)
    }

    /// The error for a stored record that is missing or cannot be parsed.
    pub fn damaged(cause: impl std::fmt::Display) -> Self {
        Self::failed(format!("what the store holds of this run cannot be read: {cause}")).hint("start a new run")
    }

    pub(super) fn foreign(path: &Path) -> Self {
        let message = format!("{} is not a store of moot's, and was left as it is", path.display());
        Self::failed(message).hint(format!("move it away, {ELSEWHERE}"))
    }

    pub(super) fn corrupt(path: &Path, how: &str) -> Self {
        let message = format!("the store at {} is damaged: {}", path.display(), how.lines().last().unwrap_or(how));
        Self::failed(message).hint(format!("move it away to start a new one, {ELSEWHERE}"))
    }

    pub(super) fn newer(path: &Path, theirs: i64, ours: i64) -> Self {
        let path = path.display();
        let message = format!("{path} is from a newer moot (format {theirs}, not {ours}), and was left as it is");
        Self::failed(message).hint(format!("upgrade moot, {ELSEWHERE}"))
    }

    pub(super) fn io(path: &Path, error: &io::Error) -> Self {
        let is_full = matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded);
        let remedy = if is_full { "free some space" } else { "make it writable" };
        Self::failed(format!("cannot write the store at {}: {error}", path.display()))
            .hint(format!("{remedy}, {ELSEWHERE}"))
    }

    pub(super) fn sqlite(path: &Path, error: &rusqlite::Error) -> Self {
        let remedy = match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase) => return Self::foreign(path),
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => "the disk may be full: free some space",
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => "make it writable",
            Some(ErrorCode::DatabaseBusy) => "end the program that keeps it locked",
            _ => "move it away to start a new one",
        };
        Self::failed(format!("cannot use the store at {}: {error}", path.display()))
            .hint(format!("{remedy}, {ELSEWHERE}"))
    }
}
