//! The calls, tokens and cost of a conversation in a typical run.

use std::ops::Add;

use serde::Serialize;

use crate::external::model::ModelInfo;
use crate::language::expr::typical::{
    ANSWER_TOKENS, TOOL_CALL_TOKENS, TOOL_RESULT_TOKENS, TOOL_TURNS, UNKNOWN_PASSAGE_TOKENS,
};
use crate::runtime::agent::Estimate;

#[derive(Clone, Copy, Serialize)]
pub struct Typical {
    pub calls: f64,
    pub input_tokens: f64,
    pub output_tokens: f64,
    /// In dollars. `None` if a price is not known.
    pub cost: Option<f64>,
}

impl Typical {
    pub const NONE: Self = Self { calls: 0.0, input_tokens: 0.0, output_tokens: 0.0, cost: Some(0.0) };

    pub fn of(estimate: &Estimate, has_placeholders: bool, info: &ModelInfo) -> Self {
        let first = estimate.request.likely_tokens() + if has_placeholders { UNKNOWN_PASSAGE_TOKENS } else { 0 };
        let last = if estimate.has_tools { TOOL_TURNS } else { 0 };
        let turn = |turn: u64| {
            let input = first + turn * (TOOL_CALL_TOKENS + TOOL_RESULT_TOKENS);
            let output = if turn == last { ANSWER_TOKENS } else { TOOL_CALL_TOKENS };
            let output = info.answer().map_or(output, |max| output.min(max));
            let cost = info.list_price(input, output);
            Self { calls: 1.0, input_tokens: input as f64, output_tokens: output as f64, cost }
        };
        (0..=last).map(turn).fold(Self::NONE, Add::add)
    }

    pub fn times(self, times: f64) -> Self {
        Self {
            calls: self.calls * times,
            input_tokens: self.input_tokens * times,
            output_tokens: self.output_tokens * times,
            cost: if times == 0.0 { Some(0.0) } else { self.cost.map(|cost| cost * times) },
        }
    }
}

impl Add for Typical {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            calls: self.calls + other.calls,
            input_tokens: self.input_tokens + other.input_tokens,
            output_tokens: self.output_tokens + other.output_tokens,
            cost: self.cost.zip(other.cost).map(|(a, b)| a + b),
        }
    }
}
