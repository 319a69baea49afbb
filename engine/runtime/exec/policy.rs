//! What a run may do. The executor asks before each leaf and each question, and nobody else does.

use super::{ActionCall, Answer, Conversation, Failure, Question};
use crate::external::model::Notify;
use crate::util::step_path::StepPath;

pub trait Policy: Send + Sync {
    /// Is asked about a leaf that the journal does not hold, before anything is done or recorded.
    fn admit(&self, work: Work, step: &StepPath) -> Admission;

    /// The answer that needs nobody present. `is_assumed` says that the workflow takes a yes for granted.
    fn answer(&self, question: &Question, is_assumed: bool, notify: &Notify) -> Result<Option<Answer>, Failure>;
}

/// What a leaf does.
#[derive(Clone, Copy)]
pub enum Work<'a> {
    Action(&'a ActionCall),
    Agent(&'a Conversation),
}

pub enum Admission {
    Granted,
    /// A command that starts nothing, and says so in its value.
    Declined,
    /// It is left to another process, and so is all that waits for it.
    Deferred,
    Refused(Failure),
}
