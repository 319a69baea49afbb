//! What is known of a model before it is asked: its window, and its price.

use super::size::BYTES_PER_TOKEN;
use super::{ModelError, ModelErrorKind, Request, Usage, host, known, services};
use crate::external::config::{Api, ModelSettings, Rates};

/// Reasoning counts against an answer's tokens, so these are far more than its text needs.
const HOSTED_ANSWER: u64 = 32_000;
const UNKNOWN_ANSWER: u64 = 16_384;
const OLLAMA_ANSWER: u64 = 8_192;

/// Tokens kept beside a part for the prompt and for what tools return.
const PROMPT_ROOM: u64 = 32_000;

/// Ollama's context is as large as it is asked to be, and takes memory to match.
const OLLAMA_PART_WINDOW: u64 = 32_768;

#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub window: Option<u64>,
    /// The most tokens of an answer.
    pub answer: u64,
    pub price: Option<Price>,
    pub tools_with_schema: Option<bool>,
    part_window: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Price {
    pub rates: Rates,
    /// The rates for a call with more than this many tokens of input.
    pub long: Option<(u64, Rates)>,
}

/// The most that one request can cost, in dollars.
#[derive(Clone, Copy, Default)]
pub struct WorstCase {
    input: f64,
    answer_token: f64,
    pub answer_tokens: u64,
}

impl WorstCase {
    pub fn with_answer(&self, tokens: u64) -> f64 {
        self.input + self.answer_token * tokens.min(self.answer_tokens) as f64
    }

    /// The bound on the answer that keeps the request within `dollars`, if it needs a lower one.
    pub fn answer_within(&self, dollars: f64) -> Option<u64> {
        (dollars < self.with_answer(self.answer_tokens)).then(|| ((dollars - self.input) / self.answer_token) as u64)
    }
}

impl Facts {
    pub fn of(settings: &ModelSettings, provider: &str, model: &str) -> Self {
        let name = if model.is_empty() { provider.into() } else { format!("{provider}/{model}") };
        let set = settings.models.get(&name).copied().unwrap_or_default();
        // A gateway serves the same model, under a longer name and at a price of its own.
        // An assistant reads a task in pages, so its parts keep the usual size whatever its window.
        let is_host = host::is_host(settings, provider);
        let known = known::find(makers_name(model)).filter(|_| !is_host);
        let listed = known.filter(|known| known.maker == provider.trim_end_matches("-responses"));
        let ollama = services::api(settings, provider) == Some(Api::Ollama) && !model.ends_with("cloud");
        let free = (ollama || is_host || provider == "local").then(Price::default);
        let usual_answer = if ollama { OLLAMA_ANSWER } else { UNKNOWN_ANSWER };
        let window = set.window.or(known.map(|known| known.window));
        Self {
            window,
            answer: set.answer.or(known.map(|known| known.most_answer.min(HOSTED_ANSWER))).unwrap_or(usual_answer),
            price: set.rates.map(|rates| Price { rates, long: None }).or(listed.map(|known| known.price)).or(free),
            tools_with_schema: set.tools_with_schema,
            part_window: window.or(ollama.then_some(OLLAMA_PART_WINDOW)),
        }
    }

    pub fn check_fit(&self, name: &str, request: &Request) -> Result<(), ModelError> {
        let Some(window) = self.window.filter(|&window| request.fewest_tokens() > window) else { return Ok(()) };
        let tokens = request.likely_tokens();
        Err(overflow(format!(
            "a request of about {tokens} tokens does not fit the context of {name}, which holds {window}"
        )))
    }

    /// The bound on this request's answer: the usual one, or what the window or the budget has left.
    pub fn answer_tokens(&self, request: &Request) -> u64 {
        let left = |window: u64| window.saturating_sub(request.likely_tokens()).max(window / 16).max(1);
        self.window.map(left).into_iter().chain(request.most_answer).fold(self.answer, u64::min)
    }

    /// For a request of at most so many tokens.
    pub fn worst_case(&self, request: &Request, input_tokens: u64) -> Option<WorstCase> {
        let input_tokens = input_tokens.min(self.window.unwrap_or(u64::MAX));
        let rates = self.price?.rates_at(input_tokens);
        Some(WorstCase {
            input: input_tokens as f64 * rates.input.max(rates.cache_write) / 1e6,
            answer_token: rates.output / 1e6,
            answer_tokens: self.answer_tokens(request),
        })
    }

    #[cfg(feature = "local")]
    pub fn or_part_window(self, window: impl FnOnce() -> u64) -> Self {
        Self { part_window: Some(self.part_window.unwrap_or_else(window)), ..self }
    }

    pub fn part_bytes(&self) -> Option<usize> {
        let window = self.part_window?;
        let tokens = window - self.answer.min(window / 4) - PROMPT_ROOM.min(window / 4);
        usize::try_from(tokens.saturating_mul(BYTES_PER_TOKEN)).ok()
    }
}

/// Without what a gateway or a cloud puts around it, as in `us.anthropic.NAME-v1:0` and `NAME@DATE`.
fn makers_name(model: &str) -> &str {
    let name = model.rsplit('/').next().unwrap_or(model);
    let name = name.rsplit_once("anthropic.").map_or(name, |(_, name)| name);
    name.split('@').next().unwrap_or(name).trim_end_matches(":0").trim_end_matches("-v1")
}

pub fn overflow(message: String) -> ModelError {
    ModelError::new(ModelErrorKind::Overflow, message).hint(
        "review less at once, or use a model with a larger context; a workflow that splits its change fits the parts \
         to `model \"PROVIDER/NAME\" window=TOKENS` in the configuration",
    )
}

impl Price {
    fn rates_at(&self, input_tokens: u64) -> Rates {
        self.long.filter(|(above, _)| input_tokens > *above).map_or(self.rates, |(_, long)| long)
    }

    /// Dollars.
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

#[cfg(test)]
mod tests {
    use super::*;

    fn facts(provider: &str, model: &str) -> Facts {
        Facts::of(&ModelSettings::default(), provider, model)
    }

    #[test]
    fn a_long_prompt_costs_the_higher_rates() {
        let price = facts("openai", "gpt-5.5-2026-04-23").price.unwrap();
        let cost = |input_tokens| price.cost(Usage { input_tokens, output_tokens: 100_000, ..Usage::default() });
        assert_eq!((cost(200_000), cost(300_000)), (1.0 + 3.0, 3.0 + 4.5));
    }

    #[test]
    fn a_price_belongs_to_one_model_at_its_maker() {
        assert!(facts("openai", "gpt-5.5-unheard-of").price.is_none());
        let resold = facts("openrouter", "openai/gpt-5.5");
        assert!(resold.price.is_none() && resold.window.is_some());
        assert_eq!(facts("bedrock", "eu.anthropic.claude-haiku-4-5-20251001-v1:0").window, Some(200_000));
        assert_eq!(facts("vertex", "claude-haiku-4-5@20251001").window, Some(200_000));
        assert!(facts("ollama", "qwen3").price.is_some() && facts("ollama", "gpt-oss:120b-cloud").price.is_none());
    }

    #[test]
    fn a_part_leaves_room_for_the_answer() {
        for window in [1, 2_048, 8_192, 128_000, 1_000_000] {
            let facts = Facts { window: Some(window), part_window: Some(window), ..facts("openai", "unknown") };
            let part = Request { instructions: "x".repeat(facts.part_bytes().unwrap()), ..Request::default() };
            assert!(facts.check_fit("a", &part).is_ok());
            assert!(facts.answer_tokens(&part) >= facts.answer.min(window / 4));
        }
    }
}
