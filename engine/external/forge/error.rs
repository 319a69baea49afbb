//! Why a forge did not do what was asked.

use std::time::Duration;

use crate::external::net::{NetError, NetErrorKind};
use crate::external::workspace::{Fault, WorkspaceError};

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ForgeError {
    pub kind: ForgeErrorKind,
    pub message: String,
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForgeErrorKind {
    /// A target or a setting is wrong.
    Usage,
    /// One of moot's own limits is passed.
    Limit,
    /// It is not there, or not for this token to see.
    Missing,
    /// The token is not accepted, or may not do this.
    Denied,
    /// It was not done, and may be asked again after this long.
    RateLimited(Duration),
    /// It was not done, and asking again will not help.
    Refused,
    /// No connection came about.
    Unreachable,
    /// It may have been done: the connection broke, the server failed, or its answer made no sense.
    Unsure,
}

impl ForgeError {
    pub fn new(kind: ForgeErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(ForgeErrorKind::Usage, message)
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(ForgeErrorKind::Refused, message)
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// For a warning, which has no line of its own for the hint.
    pub fn with_hint(&self) -> String {
        self.hint.as_ref().map_or_else(|| self.to_string(), |hint| format!("{self}; {hint}"))
    }

    /// Whether no usable answer came, as against a no.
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

impl From<WorkspaceError> for ForgeError {
    fn from(WorkspaceError { fault, message, hint }: WorkspaceError) -> Self {
        let kind = match fault {
            Fault::Usage => ForgeErrorKind::Usage,
            Fault::Limit => ForgeErrorKind::Limit,
            Fault::Failed => ForgeErrorKind::Refused,
        };
        Self { kind, message, hint }
    }
}

pub trait Absence<T> {
    /// `None` for what is not there.
    fn found(self) -> Result<Option<T>, ForgeError>;

    /// `None` also for what the token may not see.
    fn visible(self) -> Result<Option<T>, ForgeError>;
}

impl<T> Absence<T> for Result<T, ForgeError> {
    fn found(self) -> Result<Option<T>, ForgeError> {
        self.map(Some).or_else(|error| if error.kind == ForgeErrorKind::Missing { Ok(None) } else { Err(error) })
    }

    fn visible(self) -> Result<Option<T>, ForgeError> {
        self.found().or_else(|error| if error.kind == ForgeErrorKind::Denied { Ok(None) } else { Err(error) })
    }
}
