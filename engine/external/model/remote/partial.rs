//! Collects a reply from the events of a streamed response.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::json::{append, without_nulls};
use crate::external::model::{Reply, ToolCall, Usage};

#[derive(Default)]
pub struct PartialReply {
    pub text: String,
    /// The model's refusal, if it declined to answer.
    pub refusal: String,
    /// The text that a local server classified as reasoning.
    pub reasoning: String,
    /// The tool calls, keyed by their index in the stream.
    pub calls: BTreeMap<u64, ToolCall>,
    /// Becomes [`Reply::opaque`]. Each dialect has its own keys, so a fallback never sends another dialect's data.
    pub opaque: Json,
    pub usage: Usage,
    /// Whether the answer has begun, which means that the provider has read the prompt.
    pub begun: bool,
    /// If this is still `None` when the stream ends, the stream broke off.
    pub end: Option<End>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum End {
    Finished,
    OutOfTokens,
    OutOfContext,
    /// Stopped for another reason, given in the provider's words.
    Stopped(String),
}

impl PartialReply {
    /// Adds to the tool call at `index`. `arguments` is either a piece of JSON text or the complete object.
    pub fn extend_call(&mut self, index: u64, id: &str, name: &str, arguments: &Json) {
        let call = self.calls.entry(index).or_default();
        for (field, value) in [(&mut call.id, id), (&mut call.name, name)] {
            if field.is_empty() {
                field.push_str(value);
            }
        }
        match arguments {
            Json::Null => {}
            Json::String(piece) => call.arguments.push_str(piece),
            whole => call.arguments = whole.to_string(),
        }
    }

    /// The size of the reply so far.
    pub fn bytes(&self) -> usize {
        self.text.len() + self.refusal.len() + self.calls.values().map(|call| call.arguments.len()).sum::<usize>()
    }

    pub fn next_call(&self) -> u64 {
        self.calls.last_key_value().map_or(0, |(index, _)| index.saturating_add(1))
    }

    /// Appends `item` to the list under `key` in `opaque`.
    pub fn keep(&mut self, key: &str, item: Json) {
        match &mut self.opaque[key] {
            Json::Array(items) => items.push(item),
            absent => *absent = Json::Array(vec![item]),
        }
    }

    /// Appends the text in these `fields` of a delta to the last item that was kept under `key`.
    pub fn extend_last(&mut self, key: &str, fields: &[&str], delta: &Json) {
        let Some(item) = self.opaque[key].as_array_mut().and_then(|items| items.last_mut()) else { return };
        for &field in fields {
            if let Some(piece) = delta[field].as_str() {
                append(&mut item[field], piece);
            }
        }
    }

    /// A model that is constrained to a schema cannot close its reasoning block, so some servers report the whole
    /// answer as reasoning. Only an object at the very end is used, because an earlier one may be a first attempt.
    pub fn recover_answer_from_reasoning(&mut self) {
        if !self.text.trim().is_empty() || !self.calls.is_empty() {
            return;
        }
        let reasoning = self.reasoning.trim_end().trim_end_matches("```").trim();
        let starts = [0].into_iter().chain(reasoning.match_indices("\n{").map(|(at, _)| at + 1));
        let is_object = |text: &&str| serde_json::from_str::<Json>(text).is_ok_and(|json| json.is_object());
        if let Some(answer) = starts.map(|start| &reasoning[start..]).find(is_object) {
            self.text = answer.into();
            self.opaque = Json::Null;
        }
    }

    /// Tool calls without an id get one made from `turn`, so that it is the same in every run.
    pub fn into_reply(self, turn: usize) -> Reply {
        let mut tool_calls: Vec<ToolCall> = self.calls.into_values().collect();
        for (index, call) in tool_calls.iter_mut().enumerate() {
            if call.id.is_empty() {
                call.id = format!("call_{turn}_{index}");
            }
            if call.arguments.is_empty() {
                call.arguments = "{}".into();
            }
        }
        Reply { text: self.text, tool_calls, opaque: without_nulls(self.opaque) }
    }
}
