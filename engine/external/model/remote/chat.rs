//! The dialect for OpenAI's Chat Completions API, which nearly every server and gateway supports.

use serde_json::{Value as Json, json};

use super::dialect::{Call, Dialect};
use super::json::{append, arguments_text, without_nulls};
use super::partial::{End, PartialReply};
use super::workarounds::ApiFallback;
use crate::external::model::{Effort, Message, Reply, ToolResult, ToolSpec, Usage};
use crate::external::net::JsonExt;

/// The fields for reasoning, which a server may need back together with the tool calls that followed it.
const REASONING: &str = "reasoning_content";
const REASONING_DETAILS: &str = "reasoning_details";
/// The field for a tool call's signature. In `Reply::opaque` the signatures are keyed by the call's index.
const EXTRA_CONTENT: &str = "extra_content";

pub struct Chat {
    pub azure: bool,
}

impl Dialect for Chat {
    fn path(&self, _model: &str) -> String {
        "/chat/completions".into()
    }

    fn body(&self, call: &Call) -> Json {
        let tool_result = |it: &ToolResult| json!({"role": "tool", "tool_call_id": it.call.id, "content": it.text});
        let schema = call.schema(&[]).map(|schema| {
            json!({"type": "json_schema", "json_schema": {"name": schema.name, "strict": true, "schema": schema.json}})
        });
        // Older servers silently ignore `max_completion_tokens`, which would leave the answer unbounded.
        let bound =
            if self.azure == call.workarounds.other_token_field { "max_tokens" } else { "max_completion_tokens" };
        let forbids_reasoning =
            call.workarounds.api_fallback == ApiFallback::NoReasoning && !call.request.tools.is_empty();
        let mut body = json!({
            "model": call.model,
            "messages": [],
            "tools": call.tools(function),
            "response_format": schema.or(call.wants_any_json().then(|| json!({"type": "json_object"}))),
            "reasoning_effort": if forbids_reasoning { Some("none") } else { call.effort().map(Effort::name) },
            bound: call.answer_tokens,
            "stream": true,
            "stream_options": (!call.workarounds.no_stream_options).then(|| json!({"include_usage": true})),
        });
        // Assigned separately, because `json!` would copy the messages.
        body["messages"] = messages(call, assistant, tool_result).into();
        body
    }

    fn read(&self, event: &Json, partial: &mut PartialReply) {
        if let Some(usage) = event.get("usage").filter(|usage| usage.is_object()) {
            let details = &usage["prompt_tokens_details"];
            partial.usage = Usage {
                input_tokens: usage["prompt_tokens"].count(),
                cached_tokens: details["cached_tokens"].count(),
                cache_write_tokens: details["cache_write_tokens"].count(),
                output_tokens: usage["completion_tokens"].count(),
            };
        }
        let choice = &event["choices"][0];
        let delta = &choice["delta"];
        let whole = &choice["message"];
        if delta.is_object() || whole.is_object() {
            read_message(if delta.is_object() { delta } else { whole }, partial);
        }
        partial.end = Some(match choice["finish_reason"].text().to_lowercase().as_str() {
            "" if delta.is_object() || !whole.is_object() => return,
            "" | "stop" | "tool_calls" | "function_call" | "eos" | "eos_token" | "end_turn" => End::Finished,
            "length" | "max_tokens" | "model_length" => End::OutOfTokens,
            other => End::Stopped(other.into()),
        });
    }
}

/// The conversation as messages. Ollama differs only in how it writes a reply and a tool's result.
pub fn messages(call: &Call, assistant: fn(&Reply) -> Json, tool_result: fn(&ToolResult) -> Json) -> Vec<Json> {
    let mut messages = Vec::from_iter(call.preamble().map(|text| json!({"role": "system", "content": text})));
    messages.push(json!({"role": "user", "content": call.opening()}));
    for message in &call.request.history {
        match message {
            Message::User(text) => messages.push(json!({"role": "user", "content": text})),
            Message::Assistant(reply) => messages.push(assistant(reply)),
            Message::ToolResults(results) => messages.extend(results.iter().map(tool_result)),
        }
    }
    messages
}

pub fn function(tool: &ToolSpec) -> Json {
    json!({"type": "function", "function": {"name": tool.name, "description": tool.about, "parameters": tool.parameters}})
}

fn assistant(reply: &Reply) -> Json {
    let calls = reply.tool_calls.iter().enumerate().map(|(index, call)| {
        without_nulls(json!({
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": arguments_text(&call.arguments)},
            EXTRA_CONTENT: reply.opaque[EXTRA_CONTENT][index.to_string()],
        }))
    });
    if reply.tool_calls.is_empty() {
        return json!({"role": "assistant", "content": reply.text});
    }
    without_nulls(json!({
        "role": "assistant",
        "content": reply.text,
        "tool_calls": calls.collect::<Vec<_>>(),
        REASONING: reply.opaque[REASONING],
        REASONING_DETAILS: reply.opaque[REASONING_DETAILS],
    }))
}

fn read_message(message: &Json, partial: &mut PartialReply) {
    partial.begun = true;
    partial.text += message["content"].text();
    for part in message["content"].items().iter().filter(|part| part["type"] == "text") {
        partial.text += part["text"].text();
    }
    partial.refusal += message["refusal"].text();
    // A server may send the same text under both names.
    partial.reasoning += message[REASONING].as_str().filter(|it| !it.is_empty()).unwrap_or(message["reasoning"].text());
    if let Some(piece) = message[REASONING].as_str() {
        append(&mut partial.opaque[REASONING], piece);
    }
    for detail in message[REASONING_DETAILS].items() {
        keep_detail(detail, partial);
    }
    for call in message["tool_calls"].items() {
        let id = call["id"].text();
        let function = &call["function"];
        let index = call_index(call, partial);
        partial.extend_call(index, id, function["name"].text(), &function["arguments"]);
        if let Some(extra) = call.get(EXTRA_CONTENT) {
            partial.opaque[EXTRA_CONTENT][(partial.calls.len() - 1).to_string()] = extra.clone();
        }
    }
}

/// The index of the tool call that a delta belongs to. Some servers send no index, or the same index for every call. A
/// new id or name then starts a new call.
fn call_index(call: &Json, partial: &PartialReply) -> u64 {
    let id = call["id"].text();
    let last = partial.next_call().saturating_sub(1);
    let index = call["index"].as_u64().unwrap_or(last);
    let starts = !call["function"]["name"].text().is_empty();
    let other = |known: &str| if id.is_empty() { call["index"].is_null() } else { known != id };
    if starts && partial.calls.get(&index).is_some_and(|known| other(&known.id)) { partial.next_call() } else { index }
}

/// Adds a reasoning detail. Its text arrives in pieces, followed by its signature.
fn keep_detail(detail: &Json, partial: &mut PartialReply) {
    let last = partial.opaque[REASONING_DETAILS].as_array_mut().and_then(|details| details.last_mut());
    let continues = |last: &&mut Json| last["type"] == "reasoning.text" && last["signature"].text().is_empty();
    match last.filter(continues).filter(|_| detail["type"] == "reasoning.text") {
        Some(last) => {
            append(&mut last["text"], detail["text"].text());
            last["signature"] = detail["signature"].clone();
        }
        None => partial.keep(REASONING_DETAILS, detail.clone()),
    }
}
