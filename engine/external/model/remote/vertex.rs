//! The dialect for Vertex AI, which serves Gemini and Claude through their makers' own APIs.

use percent_encoding::{AsciiSet, utf8_percent_encode};
use serde_json::Value as Json;

use super::anthropic::Anthropic;
use super::dialect::{Call, Dialect};
use super::gemini::Gemini;
use super::partial::PartialReply;
use super::workarounds::Workarounds;
use crate::external::net::PATH_SEGMENT;

/// The characters to encode in a model's name. `@` is kept, because a snapshot is named `NAME@DATE`.
const MODEL: &AsciiSet = &PATH_SEGMENT.remove(b'@');

pub struct Vertex;

impl Dialect for Vertex {
    fn path(&self, model: &str) -> String {
        let (publisher, method) = if is_claude(model) {
            ("anthropic", "streamRawPredict")
        } else {
            ("google", "streamGenerateContent?alt=sse")
        };
        format!("/publishers/{publisher}/models/{}:{method}", utf8_percent_encode(model, MODEL))
    }

    fn workarounds(&self, model: &str) -> Workarounds {
        Gemini.workarounds(model)
    }

    fn body(&self, call: &Call) -> Json {
        if !is_claude(call.model) {
            return Gemini.body(call);
        }
        let mut body = Anthropic.body(call);
        body["model"] = Json::Null;
        body["anthropic_version"] = "vertex-2023-10-16".into();
        body
    }

    fn read(&self, event: &Json, partial: &mut PartialReply) {
        if event.get("type").is_some() { Anthropic.read(event, partial) } else { Gemini.read(event, partial) }
    }
}

pub fn is_claude(model: &str) -> bool {
    model.starts_with("claude")
}
