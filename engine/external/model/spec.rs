//! A model's context window, answer limit and price, from the configuration and the table of known models.

use super::error::overflow;
use super::price::{Price, WorstCase};
use super::size::BYTES_PER_TOKEN;
use super::{ModelError, Request, known, services};
use crate::external::config::{Api, ModelSettings};

/// Default limits on an answer's tokens. They are generous, because reasoning counts against them.
const HOSTED_ANSWER: u64 = 32_000;
const UNKNOWN_ANSWER: u64 = 16_384;
const OLLAMA_ANSWER: u64 = 8_192;

/// The tokens reserved for the prompt and tool results when a part of a change is sized.
const PROMPT_ROOM: u64 = 32_000;

/// The window that parts are sized for on Ollama, which allocates memory for whatever context is requested.
const OLLAMA_PART_WINDOW: u64 = 32_768;

#[derive(Clone, Copy, Debug)]
pub struct ModelSpec {
    pub window: Option<u64>,
    /// The maximum length of an answer, in tokens.
    pub answer: u64,
    pub price: Option<Price>,
    pub tools_with_schema: Option<bool>,
    /// The window that parts of a change are sized for.
    pub part_window: Option<u64>,
}

impl ModelSpec {
    pub fn of(settings: &ModelSettings, provider: &str, model: &str) -> Self {
        let name = if model.is_empty() { provider.into() } else { format!("{provider}/{model}") };
        let set = settings.models.get(&name).copied().unwrap_or_default();
        let is_host = settings.is_host(provider);
        // The host reads a task in pages, so its parts keep the default size whatever its window is.
        let known = known::find(base_name(model)).filter(|_| !is_host);
        // A gateway serves the same model at a price of its own, so the list price holds only at the maker.
        let listed = known.filter(|known| known.maker == provider.trim_end_matches("-responses"));
        let ollama = services::api(settings, provider) == Some(Api::Ollama) && !model.ends_with("cloud");
        let free = (ollama || is_host || provider == "local").then(Price::default);
        let default_answer = if ollama { OLLAMA_ANSWER } else { UNKNOWN_ANSWER };
        let window = set.window.or(known.map(|known| known.window));
        Self {
            window,
            answer: set.answer.or(known.map(|known| known.max_answer.min(HOSTED_ANSWER))).unwrap_or(default_answer),
            price: set.rates.map(|rates| Price { rates, long: None }).or(listed.map(|known| known.price)).or(free),
            tools_with_schema: set.tools_with_schema,
            part_window: window.or(ollama.then_some(OLLAMA_PART_WINDOW)),
        }
    }

    pub fn check_fit(&self, name: &str, request: &Request) -> Result<(), ModelError> {
        let Some(window) = self.window.filter(|&window| request.low_token_estimate() > window) else { return Ok(()) };
        let tokens = request.likely_tokens();
        Err(overflow(format!(
            "a request of about {tokens} tokens does not fit the context of {name}, which holds {window}"
        )))
    }

    /// The token limit for this request's answer: the model's limit, or what the window or the budget leaves.
    pub fn answer_tokens(&self, request: &Request) -> u64 {
        let left = |window: u64| window.saturating_sub(request.likely_tokens()).max(window / 16).max(1);
        self.window.map(left).into_iter().chain(request.max_answer).fold(self.answer, u64::min)
    }

    /// The cost of a request with at most `input_tokens` of input. `None` if the price is unknown.
    pub fn worst_case(&self, request: &Request, input_tokens: u64) -> Option<WorstCase> {
        let input_tokens = input_tokens.min(self.window.unwrap_or(u64::MAX));
        let rates = self.price?.rates_at(input_tokens);
        Some(WorstCase {
            input: input_tokens as f64 * rates.input.max(rates.cache_write) / 1e6,
            answer_token: rates.output / 1e6,
            answer_tokens: self.answer_tokens(request),
        })
    }

    /// How many bytes of diff fit in one request, leaving room for the prompt and the answer.
    pub fn part_bytes(&self) -> Option<usize> {
        let window = self.part_window?;
        let tokens = window - self.answer.min(window / 4) - PROMPT_ROOM.min(window / 4);
        usize::try_from(tokens.saturating_mul(BYTES_PER_TOKEN)).ok()
    }
}

/// A model's name without what a gateway or cloud adds to it, as in `us.anthropic.NAME-v1:0` and `NAME@DATE`.
fn base_name(model: &str) -> &str {
    let name = model.rsplit('/').next().unwrap_or(model);
    let name = name.rsplit_once("anthropic.").map_or(name, |(_, name)| name);
    name.split('@').next().unwrap_or(name).trim_end_matches(":0").trim_end_matches("-v1")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::external::model::Usage;

    fn spec(provider: &str, model: &str) -> ModelSpec {
        ModelSpec::of(&ModelSettings::default(), provider, model)
    }

    #[test]
    fn a_long_prompt_costs_the_higher_rates() {
        let price = spec("openai", "gpt-5.5-2026-04-23").price.unwrap();
        let cost = |input_tokens| price.cost(Usage { input_tokens, output_tokens: 100_000, ..Usage::default() });
        assert_eq!((cost(200_000), cost(300_000)), (1.0 + 3.0, 3.0 + 4.5));
    }

    #[test]
    fn a_price_belongs_to_one_model_at_its_maker() {
        assert!(spec("openai", "gpt-5.5-unheard-of").price.is_none());
        let resold = spec("openrouter", "openai/gpt-5.5");
        assert!(resold.price.is_none() && resold.window.is_some());
        assert_eq!(spec("bedrock", "eu.anthropic.claude-haiku-4-5-20251001-v1:0").window, Some(200_000));
        assert_eq!(spec("vertex", "claude-haiku-4-5@20251001").window, Some(200_000));
        assert!(spec("ollama", "qwen3").price.is_some() && spec("ollama", "gpt-oss:120b-cloud").price.is_none());
    }

    #[test]
    fn a_part_leaves_room_for_the_answer() {
        for window in [1, 2_048, 8_192, 128_000, 1_000_000] {
            let spec = ModelSpec { window: Some(window), part_window: Some(window), ..spec("openai", "unknown") };
            let part = Request { instructions: "x".repeat(spec.part_bytes().unwrap()), ..Request::default() };
            assert!(spec.check_fit("a", &part).is_ok());
            assert!(spec.answer_tokens(&part) >= spec.answer.min(window / 4));
        }
    }
}
