//! What a forecast has learnt from the steps that it has walked so far.

use std::sync::Arc;

use super::outcome::{Forecast, UnboundedLoop};
use super::position::Position;
use crate::language::compiler::Effect;
use crate::language::expr::Count;
use crate::runtime::exec::{EarlyExit, FailureKind, Result};

pub struct State {
    pub found: Forecast,
    /// The widest effect that may have happened.
    pub widest_effect: Effect,
    /// Whether someone else's change was loaded, and the user has not yet been asked to allow commands on it.
    pub is_foreign: bool,
    /// Whether the workflow may be someone else's, and the user has not yet been asked to trust it.
    pub is_untrusted: bool,
    /// How many steps may have left a gap.
    pub gaps: usize,
    /// Whether an earlier step may have ended the run.
    may_have_ended: bool,
}

impl State {
    pub fn new(is_untrusted: bool) -> Self {
        let found = Forecast::default();
        Self { found, widest_effect: Effect::Read, is_foreign: false, is_untrusted, gaps: 0, may_have_ended: false }
    }

    /// How often a run gets to `position`, given that it may have ended earlier.
    pub fn times_reached(&self, position: &Position) -> Count {
        if self.may_have_ended { position.times.or_zero() } else { position.times }
    }

    /// The position of a loop's body that runs `count` times. If that has no bound, the loop is recorded as unbounded.
    pub fn enter_loop(&mut self, position: &Position, count: Count, source: &Arc<str>) -> Position {
        let inner = position.times(count);
        if inner.times == Count::NEVER || count.max.is_some() {
            return inner;
        }
        self.found.unbounded_loops.push(UnboundedLoop { step: position.location.path.clone(), source: source.clone() });
        Position { per_item: Some((self.found.unbounded_loops.len() - 1, Count::ONCE)), ..inner }
    }

    /// Takes the outcome of a part that runs `count` times. If the part exits early but may not run at all, the forecast
    /// goes on, and `None` is returned.
    pub fn catch_if_optional<T>(&mut self, outcome: Result<T>, count: Count) -> Result<Option<T>> {
        match outcome {
            Err(early_exit) if count.min > 0 || is_limit(&early_exit) => Err(early_exit),
            outcome => {
                self.may_have_ended |= outcome.is_err();
                Ok(outcome.ok())
            }
        }
    }
}

/// Whether the forecast itself has passed a limit, and so cannot count what follows.
fn is_limit(early_exit: &EarlyExit) -> bool {
    matches!(early_exit, EarlyExit::Failed { failure, .. } if failure.kind == FailureKind::Limit)
}
