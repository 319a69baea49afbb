//! Windows and list prices of well-known models.
//!
//! As of 2026-12-25, from the table of LiteLLM 1.114.2. Only models whose prices genai-prices 0.4.0 confirms are here.

use super::facts::Price;
use crate::config::Rates;

pub struct Known {
    pub maker: &'static str,
    name: &'static str,
    pub window: u64,
    pub most_answer: u64,
    pub price: Price,
}

/// The model, or the one that it is a dated snapshot of.
pub fn find(name: &str) -> Option<&'static Known> {
    let is_date = |rest: &str| rest.starts_with("-20") && rest.bytes().all(|byte| matches!(byte, b'-' | b'0'..=b'9'));
    KNOWN.iter().find(|known| name.strip_prefix(known.name).is_some_and(|rest| rest.is_empty() || is_date(rest)))
}

/// Prices are dollars for a million tokens: input, output, read from the cache, written to it.
const fn model(maker: &'static str, name: &'static str, window: u64, most_answer: u64, prices: [f64; 4]) -> Known {
    let [input, output, cached, cache_write] = prices;
    let price = Price { rates: Rates { input, output, cached, cache_write }, long: None };
    Known { maker, name, window, most_answer, price }
}

impl Known {
    /// Above this many tokens of input, the whole call costs these multiples for input and for output.
    const fn above(mut self, tokens: u64, input: f64, output: f64) -> Self {
        let rates = self.price.rates;
        let (cached, cache_write) = (rates.cached * input, rates.cache_write * input);
        let long = Rates { input: rates.input * input, output: rates.output * output, cached, cache_write };
        self.price.long = Some((tokens, long));
        self
    }
}

const KNOWN: &[Known] = &[
    model("anthropic", "claude-fable-5-2", 1_000_000, 128_000, [8.0, 40.0, 0.2, 10.0]),
    model("anthropic", "claude-opus-5-5", 1_000_000, 128_000, [4.0, 20.0, 0.2, 5.0]),
    model("anthropic", "claude-opus-5", 1_000_000, 128_000, [5.0, 25.0, 0.5, 6.25]),
    model("anthropic", "claude-opus-4-8", 1_000_000, 128_000, [5.0, 25.0, 0.5, 6.25]),
    model("anthropic", "claude-sonnet-5-5", 1_000_000, 128_000, [2.0, 10.0, 0.1, 2.5]),
    model("anthropic", "claude-sonnet-5", 1_000_000, 128_000, [2.0, 10.0, 0.2, 2.5]),
    model("anthropic", "claude-sonnet-4-6", 1_000_000, 128_000, [3.0, 15.0, 0.3, 3.75]),
    model("anthropic", "claude-haiku-5-5", 1_000_000, 128_000, [0.1, 0.5, 0.01, 0.125]).above(100_000, 5.0, 5.0),
    model("anthropic", "claude-haiku-4-5", 200_000, 64_000, [1.0, 5.0, 0.1, 1.25]),
    model("openai", "gpt-6.2-astra", 922_000, 128_000, [8.0, 40.0, 0.4, 10.0]).above(272_000, 2.0, 1.5),
    model("openai", "gpt-6.2-sol", 922_000, 128_000, [2.0, 10.0, 0.1, 2.5]).above(272_000, 2.0, 1.5),
    model("openai", "gpt-6.1-sol", 922_000, 128_000, [2.0, 10.0, 0.1, 2.5]).above(272_000, 2.0, 1.5),
    model("openai", "gpt-6.1-terra", 922_000, 128_000, [1.0, 5.0, 0.05, 1.25]).above(272_000, 2.0, 1.5),
    model("openai", "gpt-6-luna", 922_000, 128_000, [0.1, 0.5, 0.01, 0.125]).above(272_000, 2.0, 1.5),
    model("openai", "gpt-5.5", 1_050_000, 128_000, [5.0, 30.0, 0.5, 5.0]).above(272_000, 2.0, 1.5),
    model("openai", "gpt-5.4", 1_050_000, 128_000, [2.5, 15.0, 0.25, 2.5]).above(272_000, 2.0, 1.5),
    model("openai", "gpt-5.4-mini", 272_000, 128_000, [0.75, 4.5, 0.075, 0.75]),
    model("openai", "gpt-4.1", 1_047_576, 32_768, [2.0, 8.0, 0.5, 2.0]),
    model("openai", "gpt-4o-mini", 128_000, 16_384, [0.15, 0.6, 0.075, 0.15]),
    model("gemini", "gemini-4-neon", 1_048_576, 1_048_576, [3.0, 15.0, 0.15, 3.0]),
    model("gemini", "gemini-4-hydrogen", 1_048_576, 1_048_576, [1.5, 7.5, 0.075, 1.5]),
    model("gemini", "gemini-3.1-pro-preview", 1_048_576, 65_536, [2.0, 12.0, 0.2, 2.0]).above(200_000, 2.0, 1.5),
    model("gemini", "gemini-3.5-flash", 1_048_576, 65_536, [1.5, 9.0, 0.15, 1.5]),
    model("gemini", "gemini-3.5-flash-lite", 1_048_576, 65_536, [0.3, 2.5, 0.03, 0.3]),
];
