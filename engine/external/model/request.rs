//! One turn of a conversation, in no provider's dialect.

use std::ops::{AddAssign, Range};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::ModelError;

/// The fields stand in the order in which they are sent, so that agents on the same evidence share a prefix.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Request {
    /// The system prompt.
    pub preamble: Arc<str>,
    /// How the first user message starts: blocks that other agents may share, the most widely shared first.
    pub evidence: Vec<Arc<str>>,
    /// How it ends: persona, lanes and prompts.
    pub instructions: String,
    /// Everything after the first user message.
    pub history: Vec<Message>,
    pub tools: Vec<ToolSpec>,
    pub schema: Option<Schema>,
    pub effort: Option<Effort>,
    /// For a provider that can constrain its decoding to real text.
    #[serde(skip)]
    #[cfg_attr(not(feature = "local"), expect(dead_code))]
    pub citable: Vec<Citable>,
    /// The most tokens of the answer, where a budget leaves fewer than the model's usual bound.
    #[serde(skip)]
    pub most_answer: Option<u64>,
    /// The value of the `X-Moot-Step` header.
    #[serde(skip)]
    pub step: String,
}

impl Request {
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

/// A JSON Schema whose root is an object, with nothing by reference, every property required and no others allowed.
/// An optional value is `anyOf` it and null. A citation is an object with `path`, `quote` and `line`.
/// `x-words` is the most words of a string.
#[derive(Clone, Debug, Serialize)]
pub struct Schema {
    pub name: String,
    pub json: Json,
}

/// Lines that a citation may quote, as the model saw them. Evidence that is no file has no path.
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// JSON, if the model wrote it well.
    pub arguments: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct ToolResult {
    pub call: ToolCall,
    pub text: String,
    pub failed: bool,
}

/// A turn that ended properly.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    pub tool_calls: Vec<ToolCall>,
    /// What the provider wants back unchanged in later turns: thinking blocks, signatures, encrypted reasoning.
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
    /// From a provider whose count of input leaves out its cache.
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

/// What an answer took when it was bought.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bill {
    pub usage: Usage,
    pub cost: Option<f64>,
    /// Milliseconds since 1970.
    pub during: Range<i64>,
}

/// What happens during a call.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    /// The answer has begun, so the provider's cache holds the prompt.
    Answering,
    /// A call ended, well or not. `cost` is in dollars, where the price is known.
    Spent { model: String, usage: Usage, cost: Option<f64> },
    /// A turn was answered from the cache.
    Cached { model: String, bill: Option<Bill> },
    /// The tokens of this step are estimates.
    Estimated,
    /// Worth a line beside the progress: a retry, a fallback.
    Note(String),
    /// Belongs in the report: the model is too small to trust.
    Warning(String),
    /// Bytes of a model's file.
    #[cfg_attr(not(feature = "local"), expect(dead_code))]
    Download { file: String, done: u64, total: u64 },
}

pub type Notify = Arc<dyn Fn(Notice) + Send + Sync>;

/// One way of reaching models. It makes a single attempt; retries, limits and prices are its caller's.
pub trait Provider: Send + Sync {
    /// The model that will really answer for `model`, made ready.
    fn settle<'a>(&'a self, model: &'a str, _notify: &'a Notify) -> BoxFuture<'a, Result<String, ModelError>> {
        Box::pin(async move { Ok(model.into()) })
    }

    /// Adds to `usage` what is known of it, also when the call fails. Dropping the future ends the call.
    fn complete<'a>(
        &'a self,
        model: &'a str,
        request: &'a Request,
        usage: &'a mut Usage,
        notify: &'a Notify,
    ) -> BoxFuture<'a, Result<Reply, ModelError>>;

    /// The refusal that this request is known to meet, if any. It takes no time and counts as no call.
    fn check(&self, _model: &str, _request: &Request) -> Result<(), ModelError> {
        Ok(())
    }

    /// From how many bytes on a prefix costs less once a request with it is being answered. `None` if it never does.
    fn discounts_from(&self, _model: &str) -> Option<usize> {
        None
    }
}
