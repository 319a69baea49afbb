//! What a turn may take, before it is asked.

use super::facts::Facts;
use super::{Request, Usage};

/// The most that a token is taken to hold, over a whole request.
const MOST_BYTES_PER_TOKEN: u64 = 6;

/// A model that a tier or a name may lead to. One that is not set has no facts.
pub struct Quote {
    pub model: String,
    pub(super) facts: Option<Facts>,
}

impl Quote {
    pub fn window(&self) -> Option<u64> {
        self.facts?.window
    }

    /// The most tokens of an answer.
    pub fn answer(&self) -> Option<u64> {
        Some(self.facts?.answer)
    }

    /// Dollars, with nothing cached.
    pub fn list_price(&self, input_tokens: u64, output_tokens: u64) -> Option<f64> {
        Some(self.facts?.price?.cost(Usage { input_tokens, output_tokens, ..Usage::default() }))
    }

    /// Dollars for the cheapest and for the dearest way to be billed for these tokens.
    pub fn cost(&self, input_tokens: u64, output_tokens: u64) -> Option<[f64; 2]> {
        let price = self.facts?.price?;
        let plain = Usage { input_tokens, output_tokens, ..Usage::default() };
        let ways = [
            plain,
            Usage { cached_tokens: input_tokens, ..plain },
            Usage { cache_write_tokens: input_tokens, ..plain },
        ];
        let costs = ways.map(|usage| price.cost(usage));
        Some([costs.into_iter().fold(f64::INFINITY, f64::min), costs.into_iter().fold(0.0, f64::max)])
    }
}

impl Request {
    /// The least that is billed. A server may leave the schema and the tools out of it.
    pub fn least_tokens(&self) -> u64 {
        self.texts().into_iter().map(str::len).sum::<usize>() as u64 / MOST_BYTES_PER_TOKEN
    }
}
