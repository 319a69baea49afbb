//! Records every agent, action and answer of a run, in the order of the requests, for `--record`.

use super::{ActionCall, Answer, Conversation, Outcome, Question, Work};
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

impl RecordedCalls {
    /// Adds a call, and returns its index for `end`.
    pub(super) fn begin(&mut self, work: Work, step: &StepPath) -> usize {
        fn push<R: Clone>(recorded: &mut Vec<RecordedCall<R>>, request: &R, step: &StepPath) -> usize {
            // This outcome remains if the leaf is cancelled, since `end` is then never called.
            recorded.push(RecordedCall {
                step: step.clone(),
                request: request.clone(),
                outcome: Err("it was cut short".into()),
            });
            recorded.len() - 1
        }
        match work {
            Work::Action(call) => push(&mut self.actions, call, step),
            Work::Agent(conversation) => push(&mut self.agents, conversation, step),
        }
    }

    pub(super) fn end(&mut self, work: Work, index: usize, outcome: Result<Outcome, String>) {
        match work {
            Work::Action(_) => self.actions[index].outcome = outcome,
            Work::Agent(_) => self.agents[index].outcome = outcome,
        }
    }
}
