//! An answer, while it arrives.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::dialect::without_nulls;
use crate::external::model::{Reply, ToolCall, Usage};

pub struct Draft<'a> {
    pub text: String,
    /// What the model said instead of answering.
    pub refusal: String,
    /// What a local server has taken for the model's reasoning.
    pub reasoning: String,
    /// By their place in the stream.
    pub calls: BTreeMap<u64, ToolCall>,
    /// Becomes [`Reply::opaque`]. Each dialect keeps to a key of its own, so that a fallback never replays another's.
    pub opaque: Json,
    /// Outlives the draft, which a failure or a cancellation drops.
    pub usage: &'a mut Usage,
    /// The provider has read the prompt.
    pub begun: bool,
    /// `None` at the end means that the stream broke off.
    pub end: Option<End>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum End {
    Finished,
    OutOfTokens,
    OutOfContext,
    /// For this reason, in the provider's words.
    Stopped(String),
}

impl<'a> Draft<'a> {
    pub fn new(usage: &'a mut Usage) -> Self {
        let (text, refusal, reasoning) = Default::default();
        Self { text, refusal, reasoning, calls: BTreeMap::new(), opaque: Json::Null, usage, begun: false, end: None }
    }

    /// Adds to the call at `index`. The arguments are a piece of JSON text, or the whole object.
    pub fn extend_call(&mut self, index: u64, id: &str, name: &str, arguments: &Json) {
        let blank = || ToolCall { id: String::new(), name: String::new(), arguments: String::new() };
        let call = self.calls.entry(index).or_insert_with(blank);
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

    /// How much the model has said.
    pub fn bytes(&self) -> usize {
        self.text.len() + self.refusal.len() + self.calls.values().map(|call| call.arguments.len()).sum::<usize>()
    }

    pub fn next_call(&self) -> u64 {
        self.calls.last_key_value().map_or(0, |(index, _)| index.saturating_add(1))
    }

    /// The list under `key` in what is replayed.
    pub fn keep(&mut self, key: &str, item: Json) {
        match &mut self.opaque[key] {
            Json::Array(items) => items.push(item),
            absent => *absent = Json::Array(vec![item]),
        }
    }

    /// A model that is held to a schema cannot close its reasoning, so some servers file the whole answer under that.
    /// Only an object with which the model stopped counts: one that it went on from may be a draft.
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

    /// `turn` makes ids for calls that came without, which are then the same in every run.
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

/// Adds a streamed piece to a string.
pub fn append(whole: &mut Json, piece: &str) {
    match whole {
        Json::String(text) => text.push_str(piece),
        _ => *whole = piece.into(),
    }
}
