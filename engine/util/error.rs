//! The shape that the errors of the outside world and the failures of steps share.

use serde::{Deserialize, Serialize};

/// An error of some `Kind`, with advice for the user. The journal stores a step's failure in this form.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct HintedError<Kind> {
    pub kind: Kind,
    /// The cause, including the server's own message if it sent one.
    pub message: String,
    /// What the user can do about it.
    pub hint: Option<String>,
}

impl<Kind> HintedError<Kind> {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

/// A hint as it stands after `help:`, with its later lines indented.
pub fn indent_hint(hint: &str) -> String {
    hint.replace('\n', "\n    ")
}
