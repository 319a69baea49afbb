//! What earlier turns were billed, which bounds the input of the next far more tightly than its bytes do.

use std::collections::HashMap;
use std::sync::Mutex;

use super::{Message, Request, Usage};
use crate::util::digest::Digest;
use crate::util::locked::Locked;

/// By request: its tokens and its answer's, and the bound that its bytes gave.
#[derive(Default)]
pub struct Billed(Mutex<HashMap<String, (u64, u64)>>);

impl Billed {
    pub fn note(&self, model: &str, request: &Request, usage: Usage) {
        // Some servers count nothing, or only what their cache lacked.
        if usage.input_tokens >= request.least_tokens() {
            // The answer counts with its reasoning, which the next request may carry.
            let tokens = usage.input_tokens.saturating_add(usage.output_tokens);
            self.0.locked().insert(key(model, request, &request.history), (tokens, request.most_tokens()));
        }
    }

    /// The most tokens of a request's input: what the turn before it was billed, and a token for each byte since.
    pub fn most_tokens(&self, model: &str, request: &Request) -> u64 {
        let by_bytes = request.most_tokens();
        let earlier = match &request.history[..] {
            [earlier @ .., Message::Assistant(_), _] => self.0.locked().get(&key(model, request, earlier)).copied(),
            _ => None,
        };
        earlier.map_or(by_bytes, |(tokens, bound)| tokens.saturating_add(by_bytes.saturating_sub(bound)))
    }
}

fn key(model: &str, request: &Request, history: &[Message]) -> String {
    let Request { preamble, evidence, instructions, tools, schema, .. } = request;
    let sent = serde_json::to_vec(&(model, preamble, evidence, instructions, history, tools, schema));
    Digest::of([sent.unwrap_or_default()])
}
