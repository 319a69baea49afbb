//! The dialect for Ollama's own API. Ollama's Chat Completions endpoint is not used, because it can neither set the
//! context size nor stop the prompt from being truncated.

use serde_json::{Value as Json, json};

use super::chat;
use super::dialect::{Call, Dialect};
use super::json::{append, arguments_object, without_nulls};
use super::partial::{End, PartialReply};
use super::workarounds::{Format, Workarounds};
use crate::external::config::Api;
use crate::external::model::{Reply, Request, ToolResult};
use crate::external::net::JsonExt;

const THINKING: &str = "thinking";

/// The smallest default context of any version of Ollama.
const MIN_CONTEXT: u64 = 2048;

pub struct Ollama;

impl Dialect for Ollama {
    fn path(&self, _model: &str) -> String {
        "/chat".into()
    }

    fn workarounds(&self, model: &str) -> Workarounds {
        // A format constrains every token, so the model could not call a tool. Ollama's cloud models ignore the format.
        let format = if model.ends_with("cloud") { Format::Text } else { Format::Schema };
        Workarounds { no_tools_with_schema: true, format, ..Workarounds::default() }
    }

    fn body(&self, call: &Call) -> Json {
        let tool_result = |it: &ToolResult| json!({"role": "tool", "tool_name": it.call.name, "content": it.text});
        json!({
            "model": call.model,
            "messages": chat::messages(call, assistant, tool_result),
            "tools": call.tools(chat::function),
            "format": call.schema(&[]).map(|schema| schema.json).or(call.wants_any_json().then(|| "json".into())),
            "think": call.effort(),
            "options": {"num_ctx": call.workarounds.context, "num_predict": call.answer_tokens},
            "truncate": false,
            "shift": false,
            "stream": true,
        })
    }

    fn read(&self, event: &Json, partial: &mut PartialReply) {
        let message = &event["message"];
        partial.begun |= message.is_object();
        partial.text += message["content"].text();
        if let Some(piece) = message[THINKING].as_str() {
            append(&mut partial.opaque[THINKING], piece);
            partial.reasoning += piece;
        }
        for call in message["tool_calls"].items() {
            let name = call["function"]["name"].text();
            partial.extend_call(partial.next_call(), call["id"].text(), name, &call["function"]["arguments"]);
        }
        if event["done"] == true {
            partial.usage.input_tokens = event["prompt_eval_count"].count();
            partial.usage.cached_tokens = event["prompt_eval_cached_count"].count();
            partial.usage.output_tokens = event["eval_count"].count();
            partial.end = Some(match event["done_reason"].text() {
                "stop" | "" => End::Finished,
                "length" => End::OutOfTokens,
                other => End::Stopped(other.into()),
            });
        }
    }
}

fn assistant(reply: &Reply) -> Json {
    let calls =
        reply.tool_calls.iter().map(|it| json!({"function": {"name": it.name, "arguments": arguments_object(it)}}));
    without_nulls(json!({
        "role": "assistant",
        "content": reply.text,
        THINKING: reply.opaque[THINKING],
        "tool_calls": (!reply.tool_calls.is_empty()).then(|| calls.collect::<Vec<_>>()),
    }))
}

/// A context size for the request and its answer. It is a power of two, so that the model is rarely reloaded.
pub fn context_for(request: &Request, answer_tokens: u64) -> u64 {
    request.likely_tokens().saturating_add(answer_tokens).checked_next_power_of_two().unwrap_or(u64::MAX)
}

/// Whether the server truncated the prompt. Ollama shows this only through `read`, its count of input tokens.
pub fn was_truncated(request: &Request, read: u64, api: Api) -> bool {
    let words = || request.texts().iter().map(|text| text.split_whitespace().count() as u64).sum::<u64>();
    // The count equals a typical context size, or is one less, although the text is much longer.
    let fills_a_context = read >= MIN_CONTEXT - 1 && (read.is_power_of_two() || read.wrapping_add(1).is_power_of_two());
    match api {
        Api::Chat | Api::Ollama if fills_a_context && request.text_bytes() / 4 > read => true,
        Api::Ollama => read > 0 && words() > read.max(MIN_CONTEXT),
        _ => false,
    }
}
