//! Walks a command in written order, with guesses in place of answers, and counts what a run could do.
//!
//! Actions that only read really run, so loops over what they yield are counted exactly.

mod agents;
mod leaves;
mod loops;
mod scope;
mod steps;

use std::sync::Arc;

use self::scope::Scope;
use super::evaluate::At;
use super::frame::Frame;
use super::site::Site;
use super::{Conversation, FailureKind, Halt, Run, Start, World};
use crate::language::compiler::Effect;
use crate::language::expr::Count;
use crate::util::step_path::StepPath;

#[derive(Default)]
pub struct Forecast {
    pub agents: Vec<Talk>,
    pub effects: Vec<Deed>,
    pub questions: Vec<Query>,
    pub open_loops: Vec<OpenLoop>,
    /// Where the run ends early, whatever the answers.
    pub halt: Option<Halt>,
}

/// An agent or a voter.
pub struct Talk {
    /// With `[*]` for an item that cannot be numbered yet.
    pub step: StepPath,
    pub times: Count,
    /// The innermost of the open loops around it, and how often it runs for each item of that.
    pub per_item: Option<(usize, Count)>,
    /// One for each way in which its settings may turn out. There is at least one.
    pub variants: Vec<Variant>,
    /// Some of its text is a placeholder.
    pub has_holes: bool,
    /// An answer names its model, which may be any.
    pub has_open_model: bool,
}

pub struct Variant {
    /// With all that it may be told.
    pub fullest: Conversation,
    /// With only what it is sure to be told, where that is less.
    pub barest: Option<Conversation>,
}

/// An action that does more than read.
pub struct Deed {
    pub step: StepPath,
    pub action: &'static str,
    pub effect: Effect,
    pub times: Count,
}

pub struct Query {
    pub step: StepPath,
    pub ask: String,
    pub times: Count,
    /// Whether it is a yes, where a flag or `assume=` answers it.
    pub answer: Option<bool>,
}

/// An `each` or a `vote` over a list of any length.
pub struct OpenLoop {
    pub step: StepPath,
    pub source: Arc<str>,
}

/// Performs no agent, and no action that does more than read.
pub async fn forecast(start: Start<'_>, world: World) -> Forecast {
    let body = &start.command.body;
    let run = Run::new(start, world);
    let frame = Frame::with_locals(None, Vec::new());
    let site = Site::root(run.outlet.clone());
    let mut walk = Walk {
        at: At { run: &run, frame: &frame, site: &site },
        found: Forecast::default(),
        may_have_ended: false,
        widest: Effect::Read,
        is_foreign: false,
        is_unvetted: run.start.unvetted.is_some(),
        gaps: 0,
    };
    let spot = Spot { site: site.clone(), times: Count::ONCE, per_item: None };
    let halt = walk.block(body, &mut Scope::new(None, Vec::new()), &spot).await.err();
    Forecast { halt, ..walk.found }
}

struct Walk<'a> {
    /// For what the executor can work out from constants.
    at: At<'a>,
    found: Forecast,
    /// Something above may have ended the run.
    may_have_ended: bool,
    /// The widest effect that may have happened.
    widest: Effect,
    /// A change was loaded whose commands need the user's permission.
    is_foreign: bool,
    /// The workflow itself needs it, and has not asked yet.
    is_unvetted: bool,
    /// How many steps so far may have left a gap.
    gaps: usize,
}

/// Where a step stands, and how often a run gets there.
#[derive(Clone)]
struct Spot {
    site: Site,
    times: Count,
    per_item: Option<(usize, Count)>,
}

impl Spot {
    fn step(&self, name: &str) -> Self {
        Self { site: self.site.step(name), ..*self }
    }

    fn times(&self, count: Count) -> Self {
        let per_item = self.per_item.map(|(open_loop, times)| (open_loop, times * count));
        Self { site: self.site.clone(), times: self.times * count, per_item }
    }
}

impl Walk<'_> {
    fn reached(&self, spot: &Spot) -> Count {
        if self.may_have_ended { spot.times.or_none() } else { spot.times }
    }

    /// What ends a part that may not run at all need not end the run.
    fn survive<T>(&mut self, outcome: Result<T, Halt>, count: Count) -> Result<Option<T>, Halt> {
        match outcome {
            Err(halt) if count.least > 0 || is_limit(&halt) => Err(halt),
            outcome => {
                self.may_have_ended |= outcome.is_err();
                Ok(outcome.ok())
            }
        }
    }
}

/// The walk itself has passed a limit, and cannot count what follows.
fn is_limit(halt: &Halt) -> bool {
    matches!(halt, Halt::Failed { failure, .. } if failure.kind == FailureKind::Limit)
}
