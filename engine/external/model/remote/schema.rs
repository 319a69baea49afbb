//! Rewrites a JSON Schema into a form that providers accept.

use serde_json::Value as Json;

use crate::external::model::Schema;

pub const BOUNDS: &[&str] = &["maxItems", "minItems", "maxLength", "minLength", "maximum", "minimum"];

const MAX_NAME_CHARS: usize = 64;

/// Gives the schema a name that every API accepts, and moves the `dropped` bounds into descriptions. The model still
/// reads them there, and its answer is always validated against the original schema.
pub fn portable(schema: &Schema, dropped: &[&str]) -> Schema {
    let name = schema.name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    let mut json = schema.json.clone();
    describe_bounds(&mut json, dropped);
    Schema { name: name.take(MAX_NAME_CHARS).collect(), json }
}

fn describe_bounds(schema: &mut Json, dropped: &[&str]) {
    let Some(keywords) = schema.as_object_mut() else { return };
    // A strict API would reject moot's own keyword. The description already states the limit.
    keywords.shift_remove("x-words");
    for bound in dropped {
        if let Some(value) = keywords.shift_remove(*bound) {
            let about = keywords.get("description").and_then(Json::as_str).unwrap_or_default();
            keywords.insert("description".into(), format!("{about} ({bound}: {value})").trim_start().into());
        }
    }
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties", Json::Object(fields)) => fields.values_mut().for_each(|it| describe_bounds(it, dropped)),
            ("anyOf", Json::Array(choices)) => choices.iter_mut().for_each(|it| describe_bounds(it, dropped)),
            ("items", item) => describe_bounds(item, dropped),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn bounds_become_words_and_a_field_named_like_one_stays() {
        let list = |item: Json| json!({"properties": {"maximum": {"items": {"anyOf": [item, {"type": "null"}]}}}});
        let schema = Schema { name: "std.é".into(), json: list(json!({"description": "Why.", "maxLength": 9})) };
        let portable = portable(&schema, BOUNDS);
        assert_eq!(portable.name, "std__");
        assert_eq!(portable.json, list(json!({"description": "Why. (maxLength: 9)"})));
    }
}
