//! Why a run ends before its last step.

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
        failure: Box<Failure>,
        span: Option<Span>,
    },
    /// At a `confirm` that nobody is there to answer.
    Suspended(Box<Question>),
    /// All that is left waits for work that another process does. Unlike the others, this cancels nothing.
    Deferred,
    /// An expression lacks a file. This never leaves its step, which fetches the file and starts again.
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
