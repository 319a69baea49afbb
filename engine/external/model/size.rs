//! Estimates a request's tokens from its bytes, without a tokenizer.

use super::{Message, Reply, Request, Usage};

/// Diffs with line numbers have about three bytes per token, and prose has about four.
pub const BYTES_PER_TOKEN: u64 = 3;
/// The highest average that a whole request is assumed to reach.
const MAX_BYTES_PER_TOKEN: u64 = 6;

impl Request {
    /// The text of every message.
    pub(super) fn texts(&self) -> Vec<&str> {
        let mut texts = vec![&*self.preamble, &self.instructions];
        texts.extend(self.evidence.iter().map(|block| &**block));
        for message in &self.history {
            match message {
                Message::User(text) => texts.push(text),
                Message::Assistant(reply) => {
                    texts.push(&reply.text);
                    texts.extend(reply.tool_calls.iter().map(|call| call.arguments.as_str()));
                }
                Message::ToolResults(results) => texts.extend(results.iter().map(|result| result.text.as_str())),
            }
        }
        texts
    }

    pub(super) fn text_bytes(&self) -> u64 {
        self.texts().iter().map(|text| text.len() as u64).sum()
    }

    /// The size of the messages, the tools and the schema.
    fn bytes(&self) -> u64 {
        let tools = self.tools.iter().map(|tool| tool.about.len() + tool.parameters.to_string().len());
        let schema = self.schema.iter().map(|schema| schema.json.to_string().len());
        self.text_bytes() + tools.chain(schema).sum::<usize>() as u64
    }

    pub fn likely_tokens(&self) -> u64 {
        self.bytes() / BYTES_PER_TOKEN
    }

    /// A low estimate, so that a request that might fit is never rejected.
    pub fn low_token_estimate(&self) -> u64 {
        self.bytes() / (BYTES_PER_TOKEN + 1)
    }

    /// A lower bound on the billed input. It leaves out the schema and the tools, which some servers do not count.
    pub fn min_tokens(&self) -> u64 {
        self.text_bytes() / MAX_BYTES_PER_TOKEN
    }

    /// An upper bound: a token has at least one byte, and the provider adds a few tokens around each message.
    pub fn max_tokens(&self) -> u64 {
        const FRAME: u64 = 16;
        self.bytes() + FRAME * self.texts().len() as u64
    }
}

impl Usage {
    /// Estimates the usage from the length of the texts, for a model that reports no tokens.
    pub fn estimate(request: &Request, reply: &Reply) -> Self {
        let written = reply.text.len() + reply.tool_calls.iter().map(|call| call.arguments.len()).sum::<usize>();
        let output_tokens = (written as u64).div_ceil(BYTES_PER_TOKEN);
        Self { input_tokens: request.likely_tokens(), output_tokens, ..Self::default() }
    }
}
