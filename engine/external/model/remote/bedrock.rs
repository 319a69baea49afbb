//! The dialect for Bedrock's Converse API, which serves all of Bedrock's models.

use percent_encoding::utf8_percent_encode;
use serde_json::{Value as Json, json};

use super::anthropic::stop_reason;
use super::dialect::{Call, Dialect};
use super::json::{arguments_object, without_nulls};
use super::partial::PartialReply;
use super::schema::BOUNDS;
use super::workarounds::Workarounds;
use crate::external::model::{Message, Reply, ToolResult, Usage};
use crate::external::net::{JsonExt, PATH_SEGMENT};

/// The key in `Reply::opaque` for reasoning blocks, which must be sent back unchanged. `at` is a block's stream index.
const REASONING: &str = "converse_reasoning";

pub struct Bedrock;

impl Dialect for Bedrock {
    fn path(&self, model: &str) -> String {
        format!("/model/{}/converse-stream", utf8_percent_encode(model, PATH_SEGMENT))
    }

    /// Only Claude and Nova support cache points. Other models answer one with a 403 that does not name the cause.
    fn workarounds(&self, model: &str) -> Workarounds {
        Workarounds { no_breakpoints: !model.contains("claude") && !model.contains("nova"), ..Workarounds::default() }
    }

    fn body(&self, call: &Call) -> Json {
        let cache_point = |is_wanted: bool| is_wanted.then(|| json!({"cachePoint": {"type": "default"}}));
        let opening =
            call.opening_texts().flat_map(|(text, marked)| [Some(json!({"text": text})), cache_point(marked)]);
        let mut messages: Vec<(&str, Vec<Json>)> = vec![("user", opening.flatten().collect())];
        for message in &call.request.history {
            let (role, content) = match message {
                Message::User(text) => ("user", vec![json!({"text": text})]),
                Message::Assistant(reply) => ("assistant", assistant(reply)),
                Message::ToolResults(results) => ("user", results.iter().map(tool_result).collect()),
            };
            // Roles must alternate, and no message may be empty.
            match messages.last_mut().filter(|(last, _)| *last == role || content.is_empty()) {
                Some((_, earlier)) => earlier.extend(content),
                None => messages.push((role, content)),
            }
        }
        if let Some((_, last)) = messages.last_mut().filter(|_| !call.request.history.is_empty()) {
            last.extend(cache_point(!call.request.tools.is_empty() && !call.workarounds.no_breakpoints));
        }
        let messages: Vec<_> =
            messages.iter().map(|(role, content)| json!({"role": role, "content": content})).collect();
        let tools = call.tools(
            |it| json!({"toolSpec": {"name": it.name, "description": it.about, "inputSchema": {"json": it.parameters}}}),
        );
        let format = call.schema(BOUNDS).map(|schema| {
            let schema = json!({"name": schema.name, "schema": schema.json.to_string()});
            json!({"type": "json_schema", "structure": {"jsonSchema": schema}})
        });
        json!({
            "system": call.preamble().map(|text| json!([{"text": text}])),
            "messages": messages,
            "toolConfig": tools.map(|tools| json!({"tools": tools})),
            "outputConfig": without_nulls(json!({"textFormat": format, "effort": call.effort()})),
            "inferenceConfig": {"maxTokens": call.answer_tokens},
        })
    }

    fn read(&self, event: &Json, partial: &mut PartialReply) {
        partial.begun |= event.get("messageStart").is_some();
        let start = &event["contentBlockStart"];
        let step = &event["contentBlockDelta"];
        if let Some(tool) = start["start"].get("toolUse") {
            let at = start["contentBlockIndex"].count();
            partial.extend_call(at, tool["toolUseId"].text(), tool["name"].text(), &Json::Null);
        }
        let at = step["contentBlockIndex"].count();
        let delta = &step["delta"];
        partial.text += delta["text"].text();
        if let Some(tool) = delta.get("toolUse") {
            partial.extend_call(at, "", "", &tool["input"]);
        }
        if let Some(reasoning) = delta.get("reasoningContent") {
            extend_reasoning(at, reasoning, partial);
        }
        if let Some(reason) = event["messageStop"]["stopReason"].as_str() {
            partial.end = Some(stop_reason(reason));
        }
        if let Some(usage) = event["metadata"].get("usage") {
            let parts = ["inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens", "outputTokens"];
            partial.usage = Usage::of_parts(parts.map(|key| usage[key].count()));
        }
    }
}

fn extend_reasoning(at: u64, delta: &Json, partial: &mut PartialReply) {
    if partial.opaque[REASONING].items().last().is_none_or(|last| last["at"] != at) {
        partial.keep(REASONING, json!({"at": at}));
    }
    partial.extend_last(REASONING, &["text", "signature", "redactedContent"], delta);
}

fn assistant(reply: &Reply) -> Vec<Json> {
    let reasoning = reply.opaque[REASONING].items().iter().map(|block| match block.get("redactedContent") {
        Some(redacted) => json!({"reasoningContent": {"redactedContent": redacted}}),
        None => {
            let text = without_nulls(json!({"text": block["text"].text(), "signature": block["signature"]}));
            json!({"reasoningContent": {"reasoningText": text}})
        }
    });
    let text = (!reply.text.trim().is_empty()).then(|| json!({"text": reply.text}));
    let calls = (reply.tool_calls.iter())
        .map(|call| json!({"toolUse": {"toolUseId": call.id, "name": call.name, "input": arguments_object(call)}}));
    reasoning.chain(text).chain(calls).collect()
}

/// Only some models accept a `status` field, so a failure is reported in the text alone.
fn tool_result(result: &ToolResult) -> Json {
    let text = if result.text.trim().is_empty() { "(nothing)" } else { &result.text };
    json!({"toolResult": {"toolUseId": result.call.id, "content": [{"text": text}]}})
}
