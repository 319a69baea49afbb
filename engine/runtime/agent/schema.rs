//! Tells a model the form of its answer: as a JSON Schema for its server, and as an outline for its prompt.

use serde_json::{Map, Value as Json, json};

use super::form::{AnswerForm, FormField};
use crate::external::model::{Request, Schema};

/// The longest name that OpenAI takes.
const MAX_NAME_LENGTH: usize = 64;

impl AnswerForm {
    pub fn ask_in(&self, request: &mut Request) {
        let gap = if request.instructions.is_empty() { "" } else { "\n\n" };
        request.instructions += &format!("{gap}Answer in JSON: {}", self.outline());
        request.schema = Some(self.schema());
    }

    pub fn schema(&self) -> Schema {
        let name = match self {
            Self::Record { shape, .. } => shape.name.as_deref(),
            _ => None,
        };
        let name = name.unwrap_or("answer").replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        Schema { name: name.chars().take(MAX_NAME_LENGTH).collect(), json: self.json_schema() }
    }

    fn json_schema(&self) -> Json {
        let limited = |mut schema: Json, keyword: &str, max: &Option<usize>| {
            if let Some(max) = *max {
                schema[keyword] = max.into();
            }
            schema
        };
        match self {
            Self::Bool => json!({"type": "boolean"}),
            Self::Int { max } => limited(json!({"type": "integer"}), "maximum", max),
            Self::Number { max } => limited(json!({"type": "number"}), "maximum", max),
            Self::Text { words, max } => {
                limited(limited(json!({"type": "string"}), "maxLength", max), "x-words", words)
            }
            Self::Choice(choices) => choice_schema(choices),
            Self::List { item, max } => limited(json!({"type": "array", "items": item.json_schema()}), "maxItems", max),
            Self::Optional(inner) => json!({"anyOf": [inner.json_schema(), {"type": "null"}]}),
            Self::Record { asked_fields, .. } => {
                let properties: Map<_, _> =
                    asked_fields.iter().map(|asked| (asked.name.clone(), asked.schema())).collect();
                let required: Vec<_> = properties.keys().collect();
                json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
            }
        }
    }

    /// Describes the form in words. Many servers use a schema only to constrain decoding, so the model never reads it.
    pub fn outline(&self) -> String {
        match self {
            Self::Bool => "bool".into(),
            Self::Int { .. } => "int".into(),
            Self::Number { .. } => "number".into(),
            Self::Text { .. } => "string".into(),
            Self::Choice(choices) => choices.iter().map(Json::to_string).collect::<Vec<_>>().join("|"),
            Self::List { item, .. } => format!("[{}]", item.outline()),
            Self::Optional(inner) => format!("{}|null", inner.outline()),
            Self::Record { asked_fields, .. } => {
                format!("{{{}}}", asked_fields.iter().map(FormField::outline).collect::<Vec<_>>().join(", "))
            }
        }
    }

    fn limits(&self) -> Vec<String> {
        let at_most = |max: &Option<usize>, unit: &str| max.map(|max| format!("at most {max}{unit}"));
        match self {
            Self::Int { max } | Self::Number { max } => at_most(max, "").into_iter().collect(),
            Self::Text { words, max } => {
                at_most(words, " words").into_iter().chain(at_most(max, " characters")).collect()
            }
            Self::List { item, max } => at_most(max, " items")
                .into_iter()
                .chain(item.limits().into_iter().map(|limit| limit + " each"))
                .collect(),
            Self::Optional(inner) => inner.limits(),
            Self::Bool | Self::Choice(_) | Self::Record { .. } => Vec::new(),
        }
    }
}

impl FormField {
    fn description(&self) -> Option<String> {
        let parts: Vec<_> = self.about.iter().cloned().chain(self.form.limits()).collect();
        (!parts.is_empty()).then(|| parts.join("; "))
    }

    fn schema(&self) -> Json {
        let mut schema = self.form.json_schema();
        if let Some(description) = self.description() {
            schema["description"] = description.into();
        }
        schema
    }

    fn outline(&self) -> String {
        let description = self.description().map(|description| format!(" ({description})")).unwrap_or_default();
        format!("{}: {}{description}", Json::from(self.name.as_str()), self.form.outline())
    }
}

/// Strict servers want a `type` beside every `enum`.
fn choice_schema(choices: &[Json]) -> Json {
    let (texts, numbers): (Vec<_>, Vec<_>) = choices.iter().partition(|choice| choice.is_string());
    let number = if numbers.iter().all(|number| number.is_i64()) { "integer" } else { "number" };
    let of = |ty: &str, choices: &[&Json]| json!({"type": ty, "enum": choices});
    match (texts.is_empty(), numbers.is_empty()) {
        (_, true) => of("string", &texts),
        (true, _) => of(number, &numbers),
        _ => json!({"anyOf": [of("string", &texts), of(number, &numbers)]}),
    }
}
