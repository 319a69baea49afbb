//! Walks a command in written order, with guesses in place of answers, and counts what a run could do.
//!
//! Actions that only read really run, so loops over what they yield are counted exactly.

mod agents;
mod control_flow;
mod leaves;
mod outcome;
mod position;
mod scope;
mod state;

pub use self::outcome::{AgentForecast, EffectForecast, Forecast, QuestionForecast};
use self::position::Position;
use self::scope::Scope;
use self::state::State;
use super::context::StepContext;
use super::frame::Frame;
use super::location::Location;
use super::{RunInputs, RunState, World};
use crate::language::expr::Count;

/// Asks no model, and performs no action that does more than read.
pub async fn forecast(inputs: RunInputs<'_>, world: World) -> Forecast {
    let body = &inputs.command.body;
    let run = RunState::new(inputs, world);
    let frame = Frame::with_locals(None, Vec::new());
    let location = Location::root(run.output.clone());
    let mut state = State::new(run.inputs.untrusted.is_some());
    let mut scope = Scope::new(StepContext { run: &run, frame: &frame, location: &location }, Vec::new());
    let position = Position { location: location.clone(), times: Count::ONCE, per_item: None };
    let early_exit = control_flow::block(&mut state, body, &mut scope, &position).await.err();
    Forecast { early_exit, ..state.found }
}
