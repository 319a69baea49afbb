//! Helpers for building the JSON of requests.

use serde_json::{Value as Json, json};

use crate::external::model::ToolCall;

/// Removes an object's null fields. Returns null if no field is left.
pub fn without_nulls(mut object: Json) -> Json {
    let Some(fields) = object.as_object_mut() else { return object };
    fields.retain(|_, value| !value.is_null());
    if fields.is_empty() { Json::Null } else { object }
}

/// A tool call's arguments as an object, for APIs that accept nothing else. Invalid arguments become `{}`.
pub fn arguments_object(call: &ToolCall) -> Json {
    serde_json::from_str(&call.arguments).ok().filter(Json::is_object).unwrap_or_else(|| json!({}))
}

/// A tool call's arguments as text. Invalid ones become `{}`, since servers parse those of earlier turns too.
pub fn arguments_text(arguments: &str) -> &str {
    if serde_json::from_str::<Json>(arguments).is_ok_and(|json| json.is_object()) { arguments } else { "{}" }
}

/// Appends a streamed piece to a JSON string.
pub fn append(whole: &mut Json, piece: &str) {
    match whole {
        Json::String(text) => text.push_str(piece),
        _ => *whole = piece.into(),
    }
}
