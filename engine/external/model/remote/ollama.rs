//! Ollama's own API. Its Chat Completions endpoint can neither set the context nor forbid cutting the prompt to fit.

use serde_json::{Value as Json, json};

use super::chat;
use super::dialect::{Call, Dialect, Lenient, arguments_object, without_nulls};
use super::draft::{Draft, End, append};
use super::quirks::{Format, Quirks};
use crate::external::config::Api;
use crate::external::model::{Message, Reply, Request};

const THINKING: &str = "thinking";

/// No version of Ollama has had a smaller context by default.
const LEAST_CONTEXT: u64 = 2048;

pub struct Ollama;

impl Dialect for Ollama {
    fn path(&self, _model: &str) -> (&'static str, String) {
        ("/api", "/chat".into())
    }

    fn quirks(&self, model: &str) -> Quirks {
        // A format constrains every token, so that no tool could be called. Models in its cloud ignore one.
        let format = if model.ends_with("cloud") { Format::Text } else { Format::Schema };
        Quirks { no_tools_with_schema: true, format, ..Quirks::default() }
    }

    fn body(&self, call: &Call) -> Json {
        let mut messages = chat::opening_messages(call);
        for message in &call.request.history {
            match message {
                Message::User(text) => messages.push(json!({"role": "user", "content": text})),
                Message::Assistant(reply) => messages.push(assistant(reply)),
                Message::ToolResults(results) => messages.extend(
                    results.iter().map(|it| json!({"role": "tool", "tool_name": it.call.name, "content": it.text})),
                ),
            }
        }
        json!({
            "model": call.model,
            "messages": messages,
            "tools": call.tools(chat::function),
            "format": call.schema(&[]).map(|schema| schema.json).or(call.wants_any_json().then(|| "json".into())),
            "think": call.effort(),
            "options": {"num_ctx": call.quirks.context, "num_predict": call.answer_tokens},
            "truncate": false,
            "shift": false,
            "stream": true,
        })
    }

    fn read(&self, event: &Json, draft: &mut Draft) {
        let message = &event["message"];
        draft.begun |= message.is_object();
        draft.text += message["content"].text();
        if let Some(piece) = message[THINKING].as_str() {
            append(&mut draft.opaque[THINKING], piece);
            draft.reasoning += piece;
        }
        for call in message["tool_calls"].items() {
            let function = &call["function"];
            draft.extend_call(draft.next_call(), call["id"].text(), function["name"].text(), &function["arguments"]);
        }
        if event["done"] == true {
            draft.usage.input_tokens = event["prompt_eval_count"].count();
            draft.usage.cached_tokens = event["prompt_eval_cached_count"].count();
            draft.usage.output_tokens = event["eval_count"].count();
            draft.end = Some(match event["done_reason"].text() {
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

/// A context for the request and its answer, in few enough sizes that the model is seldom loaded again.
pub fn context_for(request: &Request, answer_tokens: u64) -> u64 {
    request.likely_tokens().saturating_add(answer_tokens).checked_next_power_of_two().unwrap_or(u64::MAX)
}

/// Whether the server read only a part of the prompt, which Ollama tells by nothing but its count of tokens.
pub fn was_cut(request: &Request, read: u64, api: Api) -> bool {
    let texts = request.texts();
    let words = || texts.iter().map(|text| text.split_whitespace().count() as u64).sum::<u64>();
    let bytes = texts.iter().map(|text| text.len() as u64).sum::<u64>();
    // The count is a context's size, or one short of it, and the text is far more than that.
    let fills_a_context =
        read >= LEAST_CONTEXT - 1 && (read.is_power_of_two() || read.wrapping_add(1).is_power_of_two());
    match api {
        Api::Chat | Api::Ollama if fills_a_context && bytes / 4 > read => true,
        Api::Ollama => read > 0 && words() > read.max(LEAST_CONTEXT),
        _ => false,
    }
}
