//! Lower and upper bounds on the calls, tokens and cost of conversations.

use std::iter::Sum;
use std::ops::{Add, Mul};

use serde::Serialize;

use super::typical::Typical;
use crate::external::model::ModelInfo;
use crate::language::expr::Count;
use crate::runtime::agent::{CORRECTION_TOKENS, Estimate};

#[derive(Clone, Copy, Serialize)]
pub struct Bounds {
    pub calls: Count,
    pub input_tokens: Count,
    pub output_tokens: Count,
    /// In millionths of a dollar. `None` if a price is not known.
    #[serde(serialize_with = "dollars")]
    pub cost: Option<Count>,
}

/// The calls, tokens and cost of some agents.
#[derive(Clone, Copy, Serialize)]
pub struct Spending {
    pub agents: Count,
    pub typical: Typical,
    /// The bounds if every agent's first answer stands.
    pub first_turns: Bounds,
    /// The bounds with repairs, retries, fallback models and tools.
    pub all_turns: Bounds,
}

pub const MICROS_PER_DOLLAR: f64 = 1e6;

fn dollars<S: serde::Serializer>(cost: &Option<Count>, serializer: S) -> Result<S::Ok, S::Error> {
    let dollars = |millionths: u64| millionths as f64 / MICROS_PER_DOLLAR;
    let cost = cost.map(|cost| serde_json::json!({ "least": dollars(cost.min), "most": cost.max.map(dollars) }));
    cost.serialize(serializer)
}

impl Bounds {
    const NONE: Self =
        Self { calls: Count::NEVER, input_tokens: Count::NEVER, output_tokens: Count::NEVER, cost: Some(Count::NEVER) };

    /// The bounds of one turn whose request has `input` tokens.
    fn turn(info: &ModelInfo, input: Count) -> Self {
        let input_tokens = info.window().map_or(input, |window| input.capped(window));
        let output_tokens = Count::between(0, info.answer());
        let highest = info.cost(input_tokens.max.unwrap_or(u32::MAX.into()), output_tokens.max.unwrap_or(0));
        let cost = info.cost(input_tokens.min, 0).zip(highest).map(|([min, _], [_, max])| {
            let max = (input_tokens.max.is_some() || max == 0.0).then(|| (max * MICROS_PER_DOLLAR).ceil() as u64);
            Count::between((min * MICROS_PER_DOLLAR) as u64, max)
        });
        Self { calls: Count::ONCE, input_tokens, output_tokens, cost }
    }

    /// These bounds, capped at the limits of a run.
    pub fn within(self, max_calls: Option<u64>, max_dollars: f64) -> Self {
        Self {
            calls: max_calls.map_or(self.calls, |max| self.calls.capped(max)),
            cost: self.cost.map(|cost| cost.capped((max_dollars * MICROS_PER_DOLLAR).ceil() as u64)),
            ..self
        }
    }

    fn zip(self, other: Self, join: fn(Count, Count) -> Count) -> Self {
        Self {
            calls: join(self.calls, other.calls),
            input_tokens: join(self.input_tokens, other.input_tokens),
            output_tokens: join(self.output_tokens, other.output_tokens),
            cost: self.cost.zip(other.cost).map(|(a, b)| join(a, b)),
        }
    }

    fn times(self, count: Count) -> Self {
        let all = Self { calls: count, input_tokens: count, output_tokens: count, cost: Some(count) };
        if count == Count::NEVER { Self::NONE } else { self.zip(all, Mul::mul) }
    }
}

impl Spending {
    /// The spending of one conversation whose first request has `input` tokens. `candidates` are its model, and
    /// then the fallback models.
    pub fn of(estimate: &Estimate, input: Count, candidates: &[ModelInfo]) -> Self {
        let up_to = |max: u64| Count::between(0, Some(max));
        let attempt = |info: &ModelInfo| {
            let answer = Count::between(0, info.answer()) + up_to(CORRECTION_TOKENS);
            // The results of tools are bounded only by the model's context window.
            let history = if estimate.has_tools { Count::ANY } else { answer * up_to(estimate.further_turns) };
            let later = Bounds::turn(info, input + history).times(up_to(estimate.further_turns));
            Bounds::turn(info, input).zip(later, Add::add)
        };
        let first_turns = candidates.first().map_or(Bounds::NONE, |info| Bounds::turn(info, input));
        let chance = |at| if at == 0 { Count::ONCE } else { Count::MAYBE };
        let attempts = candidates.iter().enumerate().map(|(at, info)| attempt(info).times(chance(at)));
        let attempts = attempts.fold(Bounds::NONE, |sum, more| sum.zip(more, Add::add));
        let all_turns = attempts.times(Count::ONCE + up_to(estimate.retries));
        let typical = candidates.first().map_or(Typical::NONE, |info| Typical::of(estimate, input.max.is_none(), info));
        Self { agents: Count::ONCE, typical, first_turns, all_turns }
    }

    /// Bounds that cover both, with the mean of their typical values.
    pub fn or(self, other: Self) -> Self {
        Self { typical: (self.typical + other.typical).times(0.5), ..self.zip(other, Count::or) }
    }

    pub fn times(self, count: Count) -> Self {
        let first_turns = self.first_turns.times(count);
        let all_turns = self.all_turns.times(count);
        Self { agents: self.agents * count, typical: self.typical.times(count.typical), first_turns, all_turns }
    }

    fn zip(self, other: Self, join: fn(Count, Count) -> Count) -> Self {
        Self {
            agents: join(self.agents, other.agents),
            typical: self.typical + other.typical,
            first_turns: self.first_turns.zip(other.first_turns, join),
            all_turns: self.all_turns.zip(other.all_turns, join),
        }
    }
}

impl Sum for Spending {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let none =
            Self { agents: Count::NEVER, typical: Typical::NONE, first_turns: Bounds::NONE, all_turns: Bounds::NONE };
        all.fold(none, |sum, more| sum.zip(more, Add::add))
    }
}
