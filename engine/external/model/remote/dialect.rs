//! What differs between the providers' APIs.

use serde_json::{Value as Json, json};

use super::draft::Draft;
use super::quirks::{Format, Quirks};
use super::{anthropic, bedrock, chat, gemini, ollama, responses, schema, vertex};
use crate::external::config::Api;
use crate::external::model::{Effort, Request, Schema, ToolCall, ToolSpec};

pub trait Dialect: Sync {
    /// Where requests go: the API's root, which the base URL may include or leave out, and the path below it.
    fn path(&self, model: &str) -> (&'static str, String);

    /// The header for a key, where that is no bearer token.
    fn key_header(&self) -> Option<&'static str> {
        None
    }

    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// What is known of the model before its first refusal.
    fn quirks(&self, _model: &str) -> Quirks {
        Quirks::default()
    }

    /// A field that is null is left out.
    fn body(&self, call: &Call) -> Json;

    /// Takes one event of a stream, or the whole answer of a server that does not stream.
    fn read(&self, event: &Json, draft: &mut Draft);
}

pub fn of(api: Api) -> &'static dyn Dialect {
    match api {
        Api::Chat => &chat::Chat { azure: false },
        Api::Azure => &chat::Chat { azure: true },
        Api::Responses => &responses::Responses { azure: false },
        Api::Anthropic => &anthropic::Anthropic,
        Api::Gemini => &gemini::Gemini,
        Api::Ollama => &ollama::Ollama,
        Api::Bedrock => &bedrock::Bedrock,
        Api::Vertex => &vertex::Vertex,
    }
}

/// The Responses API that stands beside a server's Chat Completions.
pub fn responses_beside(api: Api) -> Option<&'static dyn Dialect> {
    match api {
        Api::Chat => Some(&responses::Responses { azure: false }),
        Api::Azure => Some(&responses::Responses { azure: true }),
        _ => None,
    }
}

/// A request, as this model can take it.
pub struct Call<'a> {
    pub model: &'a str,
    pub request: &'a Request,
    pub quirks: Quirks,
    pub answer_tokens: u64,
}

impl Call<'_> {
    pub fn effort(&self) -> Option<Effort> {
        self.request.effort.filter(|_| !self.quirks.no_effort)
    }

    /// The schema for the API to enforce, without the bounds that it is known or found not to take.
    pub fn schema(&self, refused_bounds: &[&str]) -> Option<Schema> {
        let dropped = match self.quirks.format {
            Format::Schema => refused_bounds,
            Format::UnboundedSchema => schema::BOUNDS,
            Format::AnyJson | Format::Text => return None,
        };
        self.request.schema.as_ref().map(|schema| schema::portable(schema, dropped))
    }

    pub fn wants_any_json(&self) -> bool {
        self.request.schema.is_some() && self.quirks.format == Format::AnyJson
    }

    /// The schema in words, where the API is not given it.
    pub fn schema_prompt(&self) -> Option<String> {
        let schema = self.request.schema.as_ref().filter(|_| self.quirks.format >= Format::AnyJson)?;
        Some(format!("Answer with one JSON object, and nothing else, that follows this JSON Schema:\n{}", schema.json))
    }

    /// The first user message as one string.
    pub fn opening(&self) -> String {
        let schema = self.schema_prompt();
        let blocks = self.request.opening_blocks().map(|(text, _)| text).chain(schema.as_deref());
        blocks.collect::<Vec<_>>().join("\n\n")
    }

    /// The first user message in blocks, with `mark` added to those that a cache breakpoint follows.
    pub fn opening_blocks(&self, kind: &str, mark: (&str, Json)) -> Vec<Json> {
        let schema = self.schema_prompt();
        let blocks = self.request.opening_blocks().chain(schema.as_deref().map(|text| (text, false)));
        let block = |(text, marked): (&str, bool)| {
            let marked = marked && !self.quirks.no_breakpoints;
            without_nulls(json!({"type": kind, "text": text, mark.0: marked.then_some(&mark.1)}))
        };
        blocks.map(block).collect()
    }

    /// `None` when there are no tools: some servers refuse an empty list.
    pub fn tools(&self, write: impl Fn(&ToolSpec) -> Json) -> Option<Vec<Json>> {
        Some(self.request.tools.iter().map(write).collect::<Vec<_>>()).filter(|tools| !tools.is_empty())
    }
}

/// The object without its null fields. With none left it is null itself.
pub fn without_nulls(mut object: Json) -> Json {
    let Some(fields) = object.as_object_mut() else { return object };
    fields.retain(|_, value| !value.is_null());
    if fields.is_empty() { Json::Null } else { object }
}

/// For APIs that take a call's arguments back only as an object, however the model wrote them.
pub fn arguments_object(call: &ToolCall) -> Json {
    serde_json::from_str(&call.arguments).ok().filter(Json::is_object).unwrap_or_else(|| json!({}))
}

/// Reads what servers send, where any field may be absent or null.
pub trait Lenient {
    fn text(&self) -> &str;
    fn count(&self) -> u64;
    fn items(&self) -> &[Json];
}

impl Lenient for Json {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn count(&self) -> u64 {
        self.as_u64().unwrap_or_default()
    }

    fn items(&self) -> &[Json] {
        self.as_array().map_or(&[], Vec::as_slice)
    }
}
