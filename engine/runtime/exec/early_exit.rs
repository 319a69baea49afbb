//! The reasons why a run ends before its last step.

use super::{Failure, FailureKind, Question};
use crate::language::compiler::program::Ending;
use crate::language::syntax::Span;
use crate::review::Unfetched;
use crate::util::step_path::StepPath;

pub type Result<T, E = EarlyExit> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub enum EarlyExit {
    /// A `stop`, `reject` or `fail`, with its message.
    Ended(Ending, String),
    Failed {
        step: StepPath,
        /// The step's label, if it differs from its path.
        label: Option<String>,
        failure: Box<Failure>,
        span: Option<Span>,
    },
    /// The run reached a question that nobody is there to answer.
    Suspended(Box<Question>),
    /// All remaining steps wait for work that another process does. Unlike the other exits, this cancels nothing.
    Deferred,
    /// An expression needs a file from the forge. The step fetches the file and starts again, so this never escapes it.
    Unfetched(Box<Unfetched>),
}

impl EarlyExit {
    /// The failure, if `on-fail=continue` may catch it.
    pub(super) fn catchable(&self) -> Option<(&StepPath, &Failure)> {
        match self {
            Self::Failed { step, failure, .. } if failure.kind == FailureKind::Failed => Some((step, failure)),
            _ => None,
        }
    }
}
