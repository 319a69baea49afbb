//! A model that gives a random answer to any schema, and reports token usage in proportion to the text.

use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use serde_json::{Value, json};

use super::{Model, ModelRequest, Response};

/// Each finding quotes one of `lines`, given as path and text. Now and then the model calls a tool, misquotes, or gives
/// no valid answer. The same seed and step always give the same turn.
pub fn random_model(seed: u64, lines: &'static [(&str, &str)]) -> Model {
    Model::start(move |asked| {
        let mut hasher = DefaultHasher::new();
        (seed, &asked.step, asked.messages().len()).hash(&mut hasher);
        let rng = &mut Rng::with_seed(hasher.finish());
        let schema = &asked.body["response_format"]["json_schema"]["schema"];
        let delta = match rng.u8(..8) {
            0..3 if asked.body["tools"].is_array() => {
                let function = json!({"name": "read_file", "arguments": json!({"path": lines[0].0}).to_string()});
                json!({"tool_calls": [{"index": 0, "id": "call", "type": "function", "function": function}]})
            }
            3 if asked.messages().len() < 4 => json!({"content": "Let me think."}),
            _ => json!({"content": random_value(schema, rng, lines).to_string()}),
        };
        with_usage(asked, delta)
    })
}

/// A streamed response whose usage counts four bytes as a token.
pub fn with_usage(asked: &ModelRequest, delta: Value) -> Response {
    let usage = json!({"prompt_tokens": asked.text().len() / 4, "completion_tokens": delta.to_string().len() / 4});
    let reason = if delta["tool_calls"].is_array() { "tool_calls" } else { "stop" };
    Response::events([
        json!({"choices": [{"index": 0, "delta": delta}]}).to_string(),
        json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}).to_string(),
        json!({"choices": [], "usage": usage}).to_string(),
        "[DONE]".into(),
    ])
}

fn random_value(schema: &Value, rng: &mut Rng, lines: &[(&str, &str)]) -> Value {
    if let Some(choices) = schema["enum"].as_array() {
        return rng.choice(choices).unwrap().clone();
    }
    if let Some(forms) = schema["anyOf"].as_array() {
        return random_value(rng.choice(forms).unwrap(), rng, lines);
    }
    match schema["type"].as_str().unwrap_or("string") {
        "object" => {
            let fields = schema["properties"].as_object().unwrap().iter();
            let mut record: Value =
                fields.map(|(name, field)| (name.clone(), random_value(field, rng, lines))).collect();
            if record.get("quote").is_some() {
                let (path, line) = rng.choice(lines).unwrap();
                record["path"] = json!(path);
                record["quote"] = json!(if rng.u8(..4) == 0 { "never_written()" } else { line });
            }
            record
        }
        "array" => {
            let count = rng.u64(..=schema["maxItems"].as_u64().unwrap_or(2).min(2));
            (0..count).map(|_| random_value(&schema["items"], rng, lines)).collect()
        }
        "boolean" => rng.bool().into(),
        "integer" | "number" => 1.into(),
        "null" => Value::Null,
        _ => format!("word{}", rng.u8(..)).into(),
    }
}
