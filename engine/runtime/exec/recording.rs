//! Records every agent, action and answer of a run, in the order of the requests, for `--record`.

use super::{ActionCall, Answer, Conversation, Outcome, Question};
use crate::util::step_path::StepPath;

#[derive(Default)]
pub struct RecordedCalls {
    pub agents: Vec<RecordedCall<Conversation>>,
    pub actions: Vec<RecordedCall<ActionCall>>,
    pub answers: Vec<(Question, Answer)>,
}

pub struct RecordedCall<R> {
    pub step: StepPath,
    pub request: R,
    /// The error is the failure's message.
    pub outcome: Result<Outcome, String>,
}
