//! What `moot plan` needs to know about a model to estimate a run.

use super::Usage;
use super::spec::ModelSpec;

/// A model's name, limits and price. If no model is configured, only the name is known.
pub struct ModelInfo {
    pub model: String,
    pub(super) spec: Option<ModelSpec>,
}

impl ModelInfo {
    pub fn window(&self) -> Option<u64> {
        self.spec?.window
    }

    /// The maximum length of an answer, in tokens.
    pub fn answer(&self) -> Option<u64> {
        Some(self.spec?.answer)
    }

    /// The cost in dollars when nothing is cached.
    pub fn list_price(&self, input_tokens: u64, output_tokens: u64) -> Option<f64> {
        Some(self.spec?.price?.cost(Usage { input_tokens, output_tokens, ..Usage::default() }))
    }

    /// The lowest and highest cost of these tokens in dollars, depending on how the provider's cache is used.
    pub fn cost(&self, input_tokens: u64, output_tokens: u64) -> Option<[f64; 2]> {
        let price = self.spec?.price?;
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
