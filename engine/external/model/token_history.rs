//! Records the tokens of earlier turns, which bound the next turn's input much more tightly than its bytes do.

use std::collections::HashMap;
use std::sync::Mutex;

use super::{Message, Request, Usage};
use crate::util::digest::Digest;
use crate::util::mutex::MutexExt;

/// Keyed by a hash of the request.
#[derive(Default)]
pub struct TokenHistory(Mutex<HashMap<String, Counted>>);

#[derive(Clone, Copy)]
struct Counted {
    /// The input and output tokens that the provider reported.
    reported: u64,
    /// The upper bound on the input that was computed from its bytes.
    bound: u64,
}

impl TokenHistory {
    pub fn record(&self, model: &str, request: &Request, usage: Usage) {
        // Ignore servers that report no tokens, or only those that missed their cache.
        if usage.input_tokens >= request.min_tokens() {
            // The output includes reasoning, which the next request may send back.
            let reported = usage.input_tokens.saturating_add(usage.output_tokens);
            let counted = Counted { reported, bound: request.max_tokens() };
            self.0.lock_unpoisoned().insert(key(model, request, &request.history), counted);
        }
    }

    /// An upper bound on a request's input: the previous turn's tokens, plus one token for each byte added since.
    pub fn max_tokens(&self, model: &str, request: &Request) -> u64 {
        let by_bytes = request.max_tokens();
        let earlier = match &request.history[..] {
            [earlier @ .., Message::Assistant(_), _] => {
                self.0.lock_unpoisoned().get(&key(model, request, earlier)).copied()
            }
            _ => None,
        };
        earlier.map_or(by_bytes, |Counted { reported, bound }| reported.saturating_add(by_bytes.saturating_sub(bound)))
    }
}

fn key(model: &str, request: &Request, history: &[Message]) -> String {
    let Request { preamble, evidence, instructions, tools, schema, .. } = request;
    let sent = serde_json::to_vec(&(model, preamble, evidence, instructions, history, tools, schema));
    Digest::of([sent.unwrap_or_default()])
}
