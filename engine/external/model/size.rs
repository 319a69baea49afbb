//! How large a request is, without a tokenizer.

use super::{Message, Request};

/// Diffs with line numbers run at about three bytes a token, and prose at four.
pub const BYTES_PER_TOKEN: u64 = 3;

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

    /// Of the messages, the tools and the schema.
    pub(super) fn bytes(&self) -> u64 {
        let tools = self.tools.iter().map(|tool| tool.about.len() + tool.parameters.to_string().len());
        let schema = self.schema.iter().map(|schema| schema.json.to_string().len());
        self.texts().into_iter().map(str::len).chain(tools).chain(schema).sum::<usize>() as u64
    }

    pub fn likely_tokens(&self) -> u64 {
        self.bytes() / BYTES_PER_TOKEN
    }

    /// Low enough that a request is not refused on a guess.
    pub fn fewest_tokens(&self) -> u64 {
        self.bytes() / (BYTES_PER_TOKEN + 1)
    }

    /// A token holds at least a byte. The provider adds some of its own around each message.
    pub fn most_tokens(&self) -> u64 {
        const FRAME: u64 = 16;
        self.bytes() + FRAME * self.texts().len() as u64
    }
}
