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

pub use self::outcome::{AgentForecast, Forecast};
use self::position::Position;
use self::scope::Scope;
use self::state::State;
use super::evaluate::At;
use super::frame::Frame;
use super::site::Site;
use super::{Run, Start, World};
use crate::language::expr::Count;

/// Asks no model, and performs no action that does more than read.
pub async fn forecast(start: Start<'_>, world: World) -> Forecast {
    let body = &start.command.body;
    let run = Run::new(start, world);
    let frame = Frame::with_locals(None, Vec::new());
    let site = Site::root(run.outlet.clone());
    let mut state = State::new(run.start.unvetted.is_some());
    let mut scope = Scope::new(At { run: &run, frame: &frame, site: &site }, Vec::new());
    let position = Position { site: site.clone(), times: Count::ONCE, per_item: None };
    let halt = control_flow::block(&mut state, body, &mut scope, &position).await.err();
    Forecast { halt, ..state.found }
}
