//! The dialect for Anthropic's Messages API.

use serde_json::{Value as Json, json};

use super::dialect::{Call, Dialect};
use super::json::{arguments_object, without_nulls};
use super::partial::{End, PartialReply};
use super::schema::BOUNDS;
use crate::external::model::{Message, Reply, ToolCall, ToolResult, Usage};
use crate::external::net::JsonExt;

/// The key in `Reply::opaque` for an answer's content blocks. Thinking blocks must be sent back unchanged and in order.
const BLOCKS: &str = "blocks";

pub struct Anthropic;

impl Dialect for Anthropic {
    fn path(&self, _model: &str) -> String {
        "/messages".into()
    }

    fn body(&self, call: &Call) -> Json {
        let breakpoint = json!({"type": "ephemeral"});
        let mut messages = vec![("user", call.opening_blocks("text", ("cache_control", breakpoint.clone())))];
        messages.extend(call.request.history.iter().map(|message| match message {
            Message::User(text) => ("user", vec![json!({"type": "text", "text": text})]),
            Message::Assistant(reply) => ("assistant", assistant(reply)),
            Message::ToolResults(results) => ("user", results.iter().map(tool_result).collect()),
        }));
        // The API rejects an empty message. It merges the user messages on either side of a dropped one.
        messages.retain(|(_, content)| !content.is_empty());
        // With tools there will be another turn, which can then read the whole conversation from the cache.
        let continues = !call.request.tools.is_empty() && !call.workarounds.no_breakpoints;
        if let Some(last) = messages.last_mut().and_then(|(_, content)| content.last_mut()).filter(|_| continues) {
            last["cache_control"] = breakpoint;
        }
        let messages: Vec<_> =
            messages.iter().map(|(role, content)| json!({"role": role, "content": content})).collect();
        let format = call.schema(BOUNDS).map(|schema| json!({"type": "json_schema", "schema": schema.json}));
        json!({
            "model": call.model,
            "system": call.preamble(),
            "messages": messages,
            "tools": call.tools(|it| json!({"name": it.name, "description": it.about, "input_schema": it.parameters})),
            "output_config": without_nulls(json!({"format": format, "effort": call.effort()})),
            "max_tokens": call.answer_tokens,
            "stream": true,
        })
    }

    fn read(&self, event: &Json, partial: &mut PartialReply) {
        match event["type"].text() {
            "message_start" => {
                partial.begun = true;
                read_input_usage(&event["message"]["usage"], partial);
            }
            "content_block_start" => start_block(&event["content_block"], partial),
            "content_block_delta" => extend_block(&event["delta"], partial),
            "message_delta" => read_end(&event["delta"]["stop_reason"], &event["usage"], partial),
            "message" | "" if event["content"].is_array() => {
                event["content"].items().iter().for_each(|block| start_block(block, partial));
                read_end(&event["stop_reason"], &event["usage"], partial);
            }
            _ => {}
        }
    }
}

fn assistant(reply: &Reply) -> Vec<Json> {
    let tool_use = |call: &ToolCall| json!({"type": "tool_use", "id": call.id, "name": call.name, "input": arguments_object(call)});
    let plain = [json!({"type": "text", "text": reply.text})];
    let mut calls = reply.tool_calls.iter().map(tool_use);
    let kept = reply.opaque[BLOCKS].as_array().map_or(&plain[..], Vec::as_slice).iter();
    let kept = kept.filter_map(|block| match block["type"].text() {
        "tool_use" => calls.next(),
        "text" if block["text"].text().trim().is_empty() => None,
        _ => Some(block.clone()),
    });
    let mut blocks: Vec<Json> = kept.collect();
    blocks.extend(calls);
    blocks
}

fn tool_result(result: &ToolResult) -> Json {
    json!({"type": "tool_result", "tool_use_id": result.call.id, "content": result.text, "is_error": result.failed})
}

fn start_block(block: &Json, partial: &mut PartialReply) {
    partial.begun = true;
    match block["type"].text() {
        "" => return,
        "text" => partial.text += block["text"].text(),
        "tool_use" => {
            // In a stream, the input starts as an empty object and then arrives as text.
            let input = block.get("input").filter(|input| **input != json!({})).unwrap_or(&Json::Null);
            partial.extend_call(partial.next_call(), block["id"].text(), block["name"].text(), input);
        }
        _ => {}
    }
    partial.keep(BLOCKS, block.clone());
}

/// Blocks arrive in order, so a delta belongs to the last block.
fn extend_block(delta: &Json, partial: &mut PartialReply) {
    partial.text += delta["text"].text();
    if let (Some(piece), Some(last)) = (delta.get("partial_json"), partial.next_call().checked_sub(1)) {
        partial.extend_call(last, "", "", piece);
    }
    partial.extend_last(BLOCKS, &["text", "thinking", "signature"], delta);
}

/// The counts are running totals, and a later event may omit some. `input_tokens` excludes cached tokens.
fn read_input_usage(reported: &Json, partial: &mut PartialReply) {
    let usage = partial.usage;
    partial.usage = Usage::of_parts([
        usage.fresh_tokens().max(reported["input_tokens"].count()),
        usage.cached_tokens.max(reported["cache_read_input_tokens"].count()),
        usage.cache_write_tokens.max(reported["cache_creation_input_tokens"].count()),
        usage.output_tokens,
    ]);
}

fn read_end(reason: &Json, usage: &Json, partial: &mut PartialReply) {
    read_input_usage(usage, partial);
    partial.usage.output_tokens = usage["output_tokens"].count();
    partial.end = reason.as_str().map(stop_reason);
}

/// Bedrock uses the same stop reasons.
pub fn stop_reason(reason: &str) -> End {
    match reason {
        "end_turn" | "stop_sequence" | "tool_use" => End::Finished,
        "max_tokens" => End::OutOfTokens,
        "model_context_window_exceeded" => End::OutOfContext,
        other => End::Stopped(other.into()),
    }
}
