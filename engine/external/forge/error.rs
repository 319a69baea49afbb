//! The error of a forge operation.

use std::time::Duration;

use crate::external::net::{NetError, NetErrorKind};
use crate::review::failure::{Failure, FailureKind};
use crate::util::error::HintedError;

pub type ForgeError = HintedError<ForgeErrorKind>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForgeErrorKind {
    /// A target or a setting is wrong.
    Usage,
    /// One of moot's own limits was exceeded.
    Limit,
    /// The thing does not exist, or this token cannot see it.
    Missing,
    /// The token was rejected, or lacks the permission.
    Denied,
    /// Nothing was done, and the call may be retried after this long.
    RateLimited(Duration),
    /// Nothing was done, and a retry will not help.
    Refused,
    /// No connection was made.
    Unreachable,
    /// The call may have taken effect: the connection broke, the server failed, or the response was unreadable.
    Unsure,
}

impl ForgeError {
    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(ForgeErrorKind::Usage, message)
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(ForgeErrorKind::Refused, message)
    }

    /// The message and the hint on one line, for a warning.
    pub fn with_hint(&self) -> String {
        self.hint.as_ref().map_or_else(|| self.to_string(), |hint| format!("{self}; {hint}"))
    }

    /// Whether the forge failed to give a usable answer, as opposed to refusing.
    pub fn is_outage(&self) -> bool {
        use ForgeErrorKind::{Limit, RateLimited, Unreachable, Unsure};
        matches!(self.kind, Limit | RateLimited(_) | Unreachable | Unsure)
    }
}

impl From<NetError> for ForgeError {
    fn from(NetError { kind, message, hint }: NetError) -> Self {
        let kind = match kind {
            NetErrorKind::Setup | NetErrorKind::Certificate => ForgeErrorKind::Usage,
            NetErrorKind::Unreachable => ForgeErrorKind::Unreachable,
            NetErrorKind::Broken => ForgeErrorKind::Unsure,
            NetErrorKind::TooLarge => ForgeErrorKind::Limit,
        };
        Self { kind, message, hint }
    }
}

impl From<Failure> for ForgeError {
    fn from(Failure { kind, message, hint }: Failure) -> Self {
        let kind = match kind {
            FailureKind::Usage => ForgeErrorKind::Usage,
            FailureKind::Limit => ForgeErrorKind::Limit,
            FailureKind::Failed => ForgeErrorKind::Refused,
        };
        Self { kind, message, hint }
    }
}

impl From<ForgeError> for Failure {
    fn from(ForgeError { kind, message, hint }: ForgeError) -> Self {
        let kind = match kind {
            ForgeErrorKind::Usage => FailureKind::Usage,
            ForgeErrorKind::Limit => FailureKind::Limit,
            _ => FailureKind::Failed,
        };
        Self { kind, message, hint }
    }
}

pub trait ResultExt<T> {
    /// Turns a `Missing` error into `None`.
    fn found(self) -> Result<Option<T>, ForgeError>;

    /// Turns a `Missing` or `Denied` error into `None`.
    fn visible(self) -> Result<Option<T>, ForgeError>;
}

impl<T> ResultExt<T> for Result<T, ForgeError> {
    fn found(self) -> Result<Option<T>, ForgeError> {
        self.map(Some).or_else(|error| if error.kind == ForgeErrorKind::Missing { Ok(None) } else { Err(error) })
    }

    fn visible(self) -> Result<Option<T>, ForgeError> {
        self.found().or_else(|error| if error.kind == ForgeErrorKind::Denied { Ok(None) } else { Err(error) })
    }
}
