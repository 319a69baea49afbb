//! All that a run got from outside, in the order in which it asked.

use super::{ActionCall, Answer, Conversation, Outcome, Question, Work};
use crate::util::step_path::StepPath;

#[derive(Default)]
pub struct Takes {
    pub agents: Vec<Take<Conversation>>,
    pub actions: Vec<Take<ActionCall>>,
    pub answers: Vec<(Question, Answer)>,
}

pub struct Take<R> {
    pub step: StepPath,
    pub request: R,
    /// The error is why it failed.
    pub outcome: Result<Outcome, String>,
}

impl Takes {
    /// Gives its place, for `end`.
    pub(super) fn begin(&mut self, work: Work, step: &StepPath) -> usize {
        fn push<R: Clone>(takes: &mut Vec<Take<R>>, request: &R, step: &StepPath) -> usize {
            // A leaf that is cancelled never gets to say so.
            takes.push(Take { step: step.clone(), request: request.clone(), outcome: Err("it was cut short".into()) });
            takes.len() - 1
        }
        match work {
            Work::Action(call) => push(&mut self.actions, call, step),
            Work::Agent(conversation) => push(&mut self.agents, conversation, step),
        }
    }

    pub(super) fn end(&mut self, work: Work, place: usize, outcome: Result<Outcome, String>) {
        match work {
            Work::Action(_) => self.actions[place].outcome = outcome,
            Work::Agent(_) => self.agents[place].outcome = outcome,
        }
    }
}
