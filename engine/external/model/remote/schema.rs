//! Schemas as providers take them.

use serde_json::Value as Json;

use crate::external::model::Schema;

pub const BOUNDS: &[&str] = &["maxItems", "minItems", "maxLength", "minLength", "maximum", "minimum"];

const LONGEST_NAME: usize = 64;

/// The schema under a name that every API takes, with the `dropped` bounds moved into descriptions. The model still
/// reads them there, and its answer is validated against the whole schema in any case.
pub fn portable(schema: &Schema, dropped: &[&str]) -> Schema {
    let name = schema.name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    let mut json = schema.json.clone();
    describe_bounds(&mut json, dropped);
    Schema { name: name.take(LONGEST_NAME).collect(), json }
}

fn describe_bounds(schema: &mut Json, dropped: &[&str]) {
    let Some(keywords) = schema.as_object_mut() else { return };
    // Our own keyword, which a strict API would refuse. The description says the same.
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
