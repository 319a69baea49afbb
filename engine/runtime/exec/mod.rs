//! Runs a checked program. Steps start as soon as their inputs are ready, and the outcome is that of running them in
//! written order.

mod action;
mod agent;
mod ask;
mod block;
mod carry;
mod confirm;
mod context;
mod correction;
mod coverage;
mod each;
mod early_exit;
mod event;
mod fetch;
mod forecast;
mod frame;
mod journal;
mod lanes;
mod leaf;
mod location;
mod operation;
mod ordered;
mod output;
mod permission;
mod policy;
mod preview;
mod question;
mod recording;
mod repeat;
mod state;
mod step;
mod timeout;
mod vote;

use self::context::StepContext;
pub use self::early_exit::EarlyExit;
use self::early_exit::Result;
pub use self::event::{Detail, Discard, Event, Events, Speaker};
pub use self::forecast::{AgentForecast, EffectForecast, Forecast, QuestionForecast, forecast};
use self::frame::Frame;
pub use self::journal::{Entry, Journal, Key};
use self::location::Location;
pub use self::operation::{ActionCall, Conversation, Evidence, LeafContext, Operation, Outcome, Preview, Tools};
use self::ordered::ExitAt;
pub use self::permission::{COMMAND_QUESTIONS, RUN_COMMANDS};
pub use self::policy::{Admission, Policy, Work};
pub use self::question::{Answer, Form, Question, User};
pub use self::recording::{RecordedCall, RecordedCalls};
use self::state::RunState;
pub use self::state::{RunInputs, World};
use crate::language::expr::Value;
pub use crate::review::failure::{Failure, FailureKind};

pub struct RunResult {
    /// What the workflow yields, as far as it got.
    pub result: Value,
    /// Why the run did not reach its last step.
    pub early_exit: Option<EarlyExit>,
    /// Whether the command has an agent step anywhere, even one that was not run.
    pub has_agents: bool,
}

/// Dropping the future cancels the run.
pub async fn run(inputs: RunInputs<'_>, world: World) -> RunResult {
    let body = &inputs.command.body;
    let run = RunState::new(inputs, world);
    let frame = Frame::new(None, Vec::new(), body);
    let location = Location::root(run.output.clone());
    let ctx = StepContext { run: &run, frame: &frame, location: &location };
    let (end, early_exit) = match step::run_block(ctx, body).await {
        Ok(_) => (usize::MAX, None),
        Err(ExitAt(index, early_exit)) => (index, Some(early_exit)),
    };
    RunResult { result: frame.yielded(body, end).unwrap_or(Value::from(())), early_exit, has_agents: run.has_agents() }
}

#[cfg(test)]
mod tests;
