//! Vertex AI, which serves Gemini and Claude each in its maker's dialect.

use percent_encoding::{AsciiSet, utf8_percent_encode};
use serde_json::Value as Json;

use super::anthropic::Anthropic;
use super::dialect::{Call, Dialect};
use super::draft::Draft;
use super::gemini::Gemini;
use super::quirks::Quirks;
use crate::external::net::PATH_SEGMENT;

/// A snapshot is `NAME@DATE`.
const MODEL: &AsciiSet = &PATH_SEGMENT.remove(b'@');

pub struct Vertex;

impl Dialect for Vertex {
    fn path(&self, model: &str) -> (&'static str, String) {
        let (publisher, method) = if is_claude(model) {
            ("anthropic", "streamRawPredict")
        } else {
            ("google", "streamGenerateContent?alt=sse")
        };
        ("", format!("/publishers/{publisher}/models/{}:{method}", utf8_percent_encode(model, MODEL)))
    }

    fn quirks(&self, model: &str) -> Quirks {
        Gemini.quirks(model)
    }

    fn body(&self, call: &Call) -> Json {
        if !is_claude(call.model) {
            return Gemini.body(call);
        }
        let mut body = Anthropic.body(call);
        (body["model"], body["anthropic_version"]) = (Json::Null, "vertex-2023-10-16".into());
        body
    }

    fn read(&self, event: &Json, draft: &mut Draft) {
        if event.get("type").is_some() { Anthropic.read(event, draft) } else { Gemini.read(event, draft) }
    }
}

pub fn is_claude(model: &str) -> bool {
    model.starts_with("claude")
}
