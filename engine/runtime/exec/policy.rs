//! The interface that decides what a run may do. Only the executor consults it, before each leaf and each question.

use super::{ActionCall, Answer, Conversation, Failure, Question};
use crate::external::model::Notify;
use crate::util::step_path::StepPath;

pub trait Policy: Send + Sync {
    /// Decides on a leaf that is not in the journal, before anything is done or recorded.
    fn admit(&self, work: Work, step: &StepPath) -> Admission;

    /// The answer that was given in advance, if any. `is_assumed` means that the workflow takes a yes for granted.
    fn answer(&self, question: &Question, is_assumed: bool, notify: &Notify) -> Result<Option<Answer>, Failure>;
}

/// The request that a leaf performs.
#[derive(Clone, Copy)]
pub enum Work<'a> {
    Action(&'a ActionCall),
    Agent(&'a Conversation),
}

pub enum Admission {
    Granted,
    /// The action is performed with `is_declined` set, so it starts nothing and says so in its value.
    Declined,
    /// The leaf is left to another process, along with every step that waits for it.
    Deferred,
    Refused(Failure),
}
