//! The trait for one HTTP API, and the request as that API will receive it.

use std::borrow::Cow;

use serde_json::{Value as Json, json};

use super::json::without_nulls;
use super::partial::PartialReply;
use super::schema;
use super::workarounds::{Format, Workarounds};
use crate::external::model::{Effort, Request, Schema, ToolSpec};

pub trait Dialect: Sync {
    /// The request's path below the API's root.
    fn path(&self, model: &str) -> String;

    /// The workarounds that a model is known to need before any request is sent.
    fn workarounds(&self, _model: &str) -> Workarounds {
        Workarounds::default()
    }

    /// The request's body. Top-level fields that are null are removed before it is sent.
    fn body(&self, call: &Call) -> Json;

    /// Reads one event of a stream, or the whole response of a server that does not stream.
    fn read(&self, event: &Json, partial: &mut PartialReply);
}

/// A request, with the workarounds that its model needs.
pub struct Call<'a> {
    pub model: &'a str,
    pub request: &'a Request,
    pub workarounds: Workarounds,
    pub answer_tokens: u64,
}

impl Call<'_> {
    pub fn effort(&self) -> Option<Effort> {
        self.request.effort.filter(|_| !self.workarounds.no_effort)
    }

    /// The schema for the API to enforce, without the bounds that the API or the model does not support.
    pub fn schema(&self, refused_bounds: &[&str]) -> Option<Schema> {
        let dropped = match self.workarounds.format {
            Format::Schema => refused_bounds,
            Format::UnboundedSchema => schema::BOUNDS,
            Format::AnyJson | Format::Text => return None,
        };
        self.request.schema.as_ref().map(|schema| schema::portable(schema, dropped))
    }

    pub fn wants_any_json(&self) -> bool {
        self.request.schema.is_some() && self.workarounds.format == Format::AnyJson
    }

    /// The system prompt, unless it is empty.
    pub fn preamble(&self) -> Option<&str> {
        Some(&*self.request.preamble).filter(|preamble| !preamble.is_empty())
    }

    /// The texts of the first user message, each with whether a cache breakpoint follows it. If the API cannot enforce
    /// the schema, the last text asks for it.
    pub fn opening_texts(&self) -> impl Iterator<Item = (Cow<'_, str>, bool)> {
        const ASK: &str = "Answer with one JSON object, and nothing else, that follows this JSON Schema:";
        let Workarounds { format, no_breakpoints, .. } = self.workarounds;
        let texts = self.request.opening_blocks().map(move |(text, marked)| (text.into(), marked && !no_breakpoints));
        let schema = self.request.schema.as_ref().filter(|_| format >= Format::AnyJson);
        texts.chain(schema.map(|schema| (format!("{ASK}\n{}", schema.json).into(), false)))
    }

    /// The first user message as one string.
    pub fn opening(&self) -> String {
        self.opening_texts().map(|(text, _)| text).collect::<Vec<_>>().join("\n\n")
    }

    /// The first user message as content blocks, with the field `mark` on each block before a cache breakpoint.
    pub fn opening_blocks(&self, kind: &str, mark: (&str, Json)) -> Vec<Json> {
        let block = |text, marked: bool| json!({"type": kind, "text": text, mark.0: marked.then_some(&mark.1)});
        self.opening_texts().map(|(text, marked)| without_nulls(block(text, marked))).collect()
    }

    /// `None` if there are no tools, because some servers reject an empty list.
    pub fn tools(&self, write: impl Fn(&ToolSpec) -> Json) -> Option<Vec<Json>> {
        Some(self.request.tools.iter().map(write).collect::<Vec<_>>()).filter(|tools| !tools.is_empty())
    }
}
