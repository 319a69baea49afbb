//! The dialect for Google's Gemini API.

use serde_json::{Value as Json, json};

use super::dialect::{Call, Dialect};
use super::json::{arguments_object, without_nulls};
use super::partial::{End, PartialReply};
use super::workarounds::Workarounds;
use crate::external::model::{Message, Reply, ToolResult, Usage};
use crate::external::net::JsonExt;

/// The key in `Reply::opaque` for an answer's parts, which are sent back unchanged with their `thoughtSignature`.
const PARTS: &str = "parts";

/// The value that the API accepts instead of a signature, for a tool call that another model made.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";

pub struct Gemini;

impl Dialect for Gemini {
    fn path(&self, model: &str) -> String {
        let model = model.trim_start_matches("models/").replace('?', "%3F").replace(['/', '\\'], "%2F");
        format!("/models/{model}:streamGenerateContent?alt=sse")
    }

    fn workarounds(&self, model: &str) -> Workarounds {
        Workarounds { no_tools_with_schema: model.contains("gemini-2"), ..Workarounds::default() }
    }

    fn body(&self, call: &Call) -> Json {
        let mut contents = vec![json!({"role": "user", "parts": [{"text": call.opening()}]})];
        let mut asked: &[Json] = &[];
        for message in &call.request.history {
            let (role, parts) = match message {
                Message::User(text) => ("user", vec![json!({"text": text})]),
                Message::Assistant(reply) => {
                    asked = reply.opaque[PARTS].items();
                    ("model", model_parts(reply))
                }
                Message::ToolResults(results) => ("user", results.iter().map(|it| response(it, asked)).collect()),
            };
            if !parts.is_empty() {
                contents.push(json!({"role": role, "parts": parts}));
            }
        }
        let tools =
            call.tools(|it| json!({"name": it.name, "description": it.about, "parametersJsonSchema": it.parameters}));
        let schema = call.schema(&["maxLength", "minLength"]).map(|schema| schema.json);
        let level = call.effort().map(|effort| effort.name().to_uppercase());
        json!({
            "systemInstruction": call.preamble().map(|text| json!({"parts": [{"text": text}]})),
            "contents": contents,
            "tools": tools.map(|tools| json!([{"functionDeclarations": tools}])),
            "generationConfig": without_nulls(json!({
                "maxOutputTokens": call.answer_tokens,
                "responseMimeType": (schema.is_some() || call.wants_any_json()).then_some("application/json"),
                "responseJsonSchema": schema,
                "thinkingConfig": level.map(|level| json!({"thinkingLevel": level})),
            })),
        })
    }

    fn read(&self, event: &Json, partial: &mut PartialReply) {
        if let Some(usage) = event.get("usageMetadata") {
            let thoughts = usage["thoughtsTokenCount"].count();
            partial.usage = Usage {
                input_tokens: usage["promptTokenCount"].count(),
                cached_tokens: usage["cachedContentTokenCount"].count(),
                cache_write_tokens: 0,
                output_tokens: usage["candidatesTokenCount"].count().saturating_add(thoughts),
            };
        }
        let candidate = &event["candidates"][0];
        for part in candidate["content"]["parts"].items() {
            partial.begun = true;
            if let Some(call) = part.get("functionCall") {
                partial.extend_call(partial.next_call(), call["id"].text(), call["name"].text(), &call["args"]);
            } else if part["thought"] != true {
                partial.text += part["text"].text();
            }
            if *part != json!({"text": ""}) {
                partial.keep(PARTS, part.clone());
            }
        }
        partial.end = Some(match (candidate["finishReason"].text(), event["promptFeedback"]["blockReason"].text()) {
            ("", "") => return,
            ("STOP", "") => End::Finished,
            ("MAX_TOKENS", "") => End::OutOfTokens,
            (reason, "") => End::Stopped(reason.into()),
            (_, reason) => End::Stopped(format!("the prompt was blocked for {reason}")),
        });
    }
}

fn model_parts(reply: &Reply) -> Vec<Json> {
    if let Some(parts) = reply.opaque[PARTS].as_array() {
        return parts.clone();
    }
    let text = (!reply.text.is_empty()).then(|| json!({"text": reply.text}));
    let calls = reply.tool_calls.iter().map(|call| {
        json!({"functionCall": {"name": call.name, "args": arguments_object(call)}, "thoughtSignature": NO_SIGNATURE})
    });
    text.into_iter().chain(calls).collect()
}

/// A tool's result. It has an id only if the matching call in `asked` had one.
fn response(result: &ToolResult, asked: &[Json]) -> Json {
    let id = Some(&result.call.id).filter(|id| asked.iter().any(|part| part["functionCall"]["id"] == **id));
    let outcome = if result.failed { "error" } else { "output" };
    let response = json!({"id": id, "name": result.call.name, "response": {outcome: result.text}});
    json!({"functionResponse": without_nulls(response)})
}
