//! Computes what a model call costs.

use super::Usage;
use crate::external::config::Rates;

#[derive(Clone, Copy, Debug, Default)]
pub struct Price {
    pub rates: Rates,
    /// A threshold in input tokens, and the rates for a call that exceeds it.
    pub long: Option<(u64, Rates)>,
}

impl Price {
    pub fn rates_at(&self, input_tokens: u64) -> Rates {
        self.long.filter(|(above, _)| input_tokens > *above).map_or(self.rates, |(_, long)| long)
    }

    /// The cost in dollars.
    pub fn cost(&self, usage: Usage) -> f64 {
        let rates = self.rates_at(usage.input_tokens);
        let lines = [
            (usage.fresh_tokens(), rates.input),
            (usage.cached_tokens, rates.cached),
            (usage.cache_write_tokens, rates.cache_write),
            (usage.output_tokens, rates.output),
        ];
        lines.iter().map(|&(tokens, rate)| tokens as f64 * rate).sum::<f64>() / 1e6
    }
}

/// The maximum cost of one request, in dollars.
#[derive(Clone, Copy, Default)]
pub struct WorstCase {
    pub input: f64,
    pub answer_token: f64,
    pub answer_tokens: u64,
}

impl WorstCase {
    /// The cost if the answer has at most `tokens` tokens.
    pub fn with_answer(&self, tokens: u64) -> f64 {
        self.input + self.answer_token * tokens.min(self.answer_tokens) as f64
    }

    /// The answer limit that keeps the request within `dollars`. `None` if the usual limit already does.
    pub fn answer_within(&self, dollars: f64) -> Option<u64> {
        (dollars < self.with_answer(self.answer_tokens)).then(|| ((dollars - self.input) / self.answer_token) as u64)
    }
}
