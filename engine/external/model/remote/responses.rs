//! The dialect for OpenAI's Responses API.

use serde_json::{Value as Json, json};

use super::dialect::{Call, Dialect};
use super::json::arguments_text;
use super::partial::{End, PartialReply};
use super::workarounds::Workarounds;
use crate::external::model::{Message, Reply, Usage};
use crate::external::net::JsonExt;

/// The key in `Reply::opaque` for an answer's output items, which are sent back unchanged.
const OUTPUT: &str = "output";

pub struct Responses;

impl Dialect for Responses {
    fn path(&self, _model: &str) -> String {
        "/responses".into()
    }

    fn workarounds(&self, model: &str) -> Workarounds {
        let version = model.strip_prefix("gpt-").and_then(|rest| rest.split('-').next()?.parse::<f64>().ok());
        Workarounds { no_breakpoints: version.is_none_or(|version| version < 5.6), ..Workarounds::default() }
    }

    fn body(&self, call: &Call) -> Json {
        let opening = call.opening_blocks("input_text", ("prompt_cache_breakpoint", json!({"mode": "explicit"})));
        let mut input = vec![json!({"role": "user", "content": opening})];
        for message in &call.request.history {
            match message {
                Message::User(text) => input.push(json!({"role": "user", "content": text})),
                Message::Assistant(reply) => input.extend(assistant(reply)),
                Message::ToolResults(results) => input.extend(results.iter().map(
                    |result| json!({"type": "function_call_output", "call_id": result.call.id, "output": result.text}),
                )),
            }
        }
        for item in input.iter_mut().filter(|item| item["type"] == "function_call") {
            item["arguments"] = arguments_text(item["arguments"].text()).into();
        }
        let schema = (call.schema(&[]))
            .map(|schema| json!({"type": "json_schema", "name": schema.name, "strict": true, "schema": schema.json}));
        let format = schema.or(call.wants_any_json().then(|| json!({"type": "json_object"})));
        json!({
            "model": call.model,
            "instructions": call.request.preamble,
            "input": input,
            "tools": call.tools(|tool| json!({
                "type": "function",
                "name": tool.name,
                "description": tool.about,
                "parameters": tool.parameters,
                "strict": false,
            })),
            "text": format.map(|format| json!({"format": format})),
            "reasoning": call.effort().map(|effort| json!({"effort": effort})),
            "max_output_tokens": call.answer_tokens,
            // The provider must not store the reviewed code, so the reasoning is sent back with each turn instead.
            "store": false,
            "include": (!call.workarounds.no_encrypted_reasoning).then_some(["reasoning.encrypted_content"]),
            "stream": true,
        })
    }

    fn read(&self, event: &Json, partial: &mut PartialReply) {
        match event["type"].text() {
            "response.output_item.done" => read_item(&event["item"], partial),
            "response.completed" | "response.incomplete" | "response.failed" => read_end(&event["response"], partial),
            "" if event["output"].is_array() => read_end(event, partial),
            kind => partial.begun |= kind.starts_with("response.output"),
        }
    }
}

fn assistant(reply: &Reply) -> Vec<Json> {
    if let Some(items) = reply.opaque[OUTPUT].as_array() {
        // A reasoning item without content refers to stored data, and nothing is stored.
        let replayable = |item: &&Json| item["type"] != "reasoning" || item["encrypted_content"].is_string();
        return items.iter().filter(replayable).cloned().collect();
    }
    let text = (!reply.text.is_empty()).then(|| json!({"role": "assistant", "content": reply.text}));
    let calls = reply.tool_calls.iter().map(
        |call| json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}),
    );
    text.into_iter().chain(calls).collect()
}

fn read_item(item: &Json, partial: &mut PartialReply) {
    partial.begun = true;
    match item["type"].text() {
        // Commentary is what the model says while it works, and is not part of the answer.
        "message" if item["phase"] != "commentary" => {
            for part in item["content"].items() {
                partial.text += part["text"].text();
                partial.refusal += part["refusal"].text();
            }
        }
        "reasoning" => item["content"].items().iter().for_each(|part| partial.reasoning += part["text"].text()),
        "function_call" => {
            partial.extend_call(partial.next_call(), item["call_id"].text(), item["name"].text(), &item["arguments"]);
        }
        _ => {}
    }
    partial.keep(OUTPUT, item.clone());
}

fn read_end(response: &Json, partial: &mut PartialReply) {
    if partial.opaque[OUTPUT].is_null() {
        response["output"].items().iter().for_each(|item| read_item(item, partial));
    }
    let usage = &response["usage"];
    let details = &response["usage"]["input_tokens_details"];
    partial.usage = Usage {
        input_tokens: usage["input_tokens"].count(),
        cached_tokens: details["cached_tokens"].count(),
        cache_write_tokens: details["cache_write_tokens"].count(),
        output_tokens: usage["output_tokens"].count(),
    };
    partial.end = Some(match (response["status"].text(), response["incomplete_details"]["reason"].text()) {
        (_, "max_output_tokens") => End::OutOfTokens,
        ("completed" | "", "") => End::Finished,
        (reason, "") | (_, reason) => End::Stopped(reason.into()),
    });
}
