//! The provider-neutral types of a model call, and the trait that every provider implements.

use std::ops::{AddAssign, Range};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::ModelError;
use crate::util::digest::Digest;

/// One turn's request. The fields are sent in this order, so that agents with the same evidence share a cached prefix.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Request {
    /// The system prompt.
    pub preamble: Arc<str>,
    /// The start of the first user message: blocks that other agents may share, the most widely shared first.
    pub evidence: Vec<Arc<str>>,
    /// The end of the first user message: persona, lanes and prompts.
    pub instructions: String,
    /// Everything after the first user message.
    pub history: Vec<Message>,
    pub tools: Vec<ToolSpec>,
    pub schema: Option<Schema>,
    pub effort: Option<Effort>,
    /// The lines that may be quoted, for a provider that can constrain its output to them.
    #[serde(skip)]
    #[cfg_attr(not(feature = "local"), expect(dead_code))]
    pub citable: Arc<[Citable]>,
    /// A reduced token limit for the answer, set when the budget cannot pay for the usual one.
    #[serde(skip)]
    pub max_answer: Option<u64>,
    /// The value of the `X-Moot-Step` header.
    #[serde(skip)]
    pub step: String,
}

impl Request {
    /// The key under which a reply is cached: a hash of the request, and of the sample that it belongs to.
    pub fn key(&self, sample: &str) -> String {
        Digest::of([&serde_json::to_vec(self).unwrap_or_default(), sample.as_bytes()])
    }

    pub(super) fn without_reasoning(&self) -> Self {
        let mut plain = self.clone();
        for message in &mut plain.history {
            if let Message::Assistant(reply) = message {
                reply.opaque = Json::Null;
            }
        }
        plain
    }
}

#[derive(Clone, Debug, Serialize)]
pub enum Message {
    User(String),
    Assistant(Reply),
    ToolResults(Vec<ToolResult>),
}

/// A JSON Schema for the answer. Its root is an object, it has no references, and every object requires all of its
/// properties and allows no others. An optional value is an `anyOf` with null. A citation is an object with `path`,
/// `quote` and `line`. The keyword `x-words` limits the words of a string.
#[derive(Clone, Debug, Serialize)]
pub struct Schema {
    pub name: String,
    pub json: Json,
}

/// Lines that a citation may quote, exactly as the model saw them. `path` is `None` for evidence that is not a file.
#[derive(Clone, Debug)]
pub struct Citable {
    #[cfg_attr(not(feature = "local"), expect(dead_code))]
    pub path: Option<String>,
    pub lines: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effort {
    Low,
    Medium,
    High,
}

impl Effort {
    pub fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct ToolSpec {
    pub name: String,
    pub about: String,
    pub parameters: Json,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// JSON text, which may be invalid because the model wrote it.
    pub arguments: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct ToolResult {
    pub call: ToolCall,
    pub text: String,
    pub failed: bool,
}

/// A model's complete reply to one request.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    pub tool_calls: Vec<ToolCall>,
    /// Data that the provider needs back unchanged in later turns: thinking blocks, signatures, encrypted reasoning.
    pub opaque: Json,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// Includes the tokens read from and written to the provider's cache.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub cache_write_tokens: u64,
    /// Includes reasoning.
    pub output_tokens: u64,
}

impl Usage {
    /// For a provider that counts cached input separately from fresh input.
    pub fn of_parts([fresh, cached_tokens, cache_write_tokens, output_tokens]: [u64; 4]) -> Self {
        let input_tokens = fresh.saturating_add(cached_tokens).saturating_add(cache_write_tokens);
        Self { input_tokens, cached_tokens, cache_write_tokens, output_tokens }
    }

    /// The input that was neither read from the provider's cache nor written to it.
    pub fn fresh_tokens(&self) -> u64 {
        self.input_tokens.saturating_sub(self.cached_tokens).saturating_sub(self.cache_write_tokens)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(more.cached_tokens);
        self.cache_write_tokens = self.cache_write_tokens.saturating_add(more.cache_write_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
    }
}

/// The tokens, cost and time of the call that produced a reply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bill {
    pub usage: Usage,
    pub cost: Option<f64>,
    /// The start and end of the call, in Unix milliseconds.
    pub during: Range<i64>,
}

/// An event during a model call.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    /// The answer has begun, so the provider's cache holds the prompt.
    Answering,
    /// A call has ended, successfully or not. `cost` is in dollars, and `None` if the price is unknown.
    Spent { model: String, usage: Usage, cost: Option<f64> },
    /// A turn was answered from the cache.
    Cached { model: String, bill: Option<Bill> },
    /// The tokens of this step are estimates.
    Estimated,
    /// A message for the progress display, such as a retry or a fallback.
    Note(String),
    /// A message for the report, such as that the model is too small to trust.
    Warning(String),
    /// The progress of a model's download, in bytes.
    #[cfg_attr(not(feature = "local"), expect(dead_code))]
    Download { file: String, done: u64, total: u64 },
}

pub type Notify = Arc<dyn Fn(Notice) + Send + Sync>;

pub struct ProviderCall<'a> {
    pub model: &'a str,
    pub request: &'a Request,
    pub usage: &'a mut Usage,
    pub notify: &'a Notify,
}

/// A way to call models. A provider makes a single attempt, and its caller handles retries, limits and prices.
pub trait Provider: Send + Sync {
    /// Returns the name of the model that will answer for `model`, after downloading it if necessary.
    fn resolve<'a>(&'a self, model: &'a str, _notify: &'a Notify) -> BoxFuture<'a, Result<String, ModelError>> {
        Box::pin(async move { Ok(model.into()) })
    }

    /// Makes one call, and adds its tokens to `usage` even if it fails. Dropping the future cancels the call.
    fn complete<'a>(&'a self, call: ProviderCall<'a>) -> BoxFuture<'a, Result<Reply, ModelError>>;

    /// Fails if the provider is already known to reject this request. This is instant and does not count as a call.
    fn check(&self, _model: &str, _request: &Request) -> Result<(), ModelError> {
        Ok(())
    }

    /// The length in bytes from which the provider caches a prefix at a discount. `None` if it gives no discount.
    fn min_cached_bytes(&self, _model: &str) -> Option<usize> {
        None
    }
}
