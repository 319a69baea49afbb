//! Checks moot's requests and the mock's answers against GitHub's published OpenAPI description, the file that
//! `MOOT_TEST_GITHUB_SPEC` names.
//!
//! Unlike JSON Schema, the check refuses a key that is not described, so that it catches a misspelt key. An answer may
//! lack required keys, since the mock sends only the keys that moot reads.

use std::fs;
use std::sync::LazyLock;

use serde_json::Value;

use super::{Request, tool_path};

static SPEC: LazyLock<Option<Value>> = LazyLock::new(|| {
    let path = tool_path("MOOT_TEST_GITHUB_SPEC")?;
    Some(serde_json::from_slice(&fs::read(path).unwrap()).unwrap())
});

pub fn is_available() -> bool {
    SPEC.is_some()
}

pub fn violations(request: &Request, route: &[&str], status: u16, answer: &Value) -> Vec<String> {
    let Some(spec) = &*SPEC else { return Vec::new() };
    let matches_route = |template: &str| {
        let parts: Vec<_> = template.split('/').skip(1).collect();
        parts.len() == route.len()
            && parts.iter().zip(route).all(|(part, given)| part.starts_with('{') || part == given)
    };
    let paths = spec["paths"].as_object().unwrap().iter().filter(|(template, _)| matches_route(template));
    let operation = paths.min_by_key(|(template, _)| template.matches('{').count());
    let Some(operation) = operation.and_then(|(_, path)| path.get(request.method.to_lowercase())) else {
        return vec![format!("{} {} is not described", request.method, request.path)];
    };
    let mut found = Vec::new();
    let query = request.path.split_once('?').map_or("", |(_, query)| query);
    for (name, _) in url::form_urlencoded::parse(query.as_bytes()) {
        if !items(&operation["parameters"]).any(|parameter| resolve(spec, parameter)["name"] == *name) {
            found.push(format!("the parameter `{name}` is not described"));
        }
    }
    let schema = |holder| &resolve(spec, holder)["content"]["application/json"]["schema"];
    if status == 204 {
        found.extend(operation["responses"].get("204").is_none().then(|| "no empty answer is described".into()));
        return found;
    }
    if request.method != "GET" {
        found.extend(
            check(spec, schema(&operation["requestBody"]), &request.json(), true)
                .map(|violation| format!("request{violation}")),
        );
    }
    found.extend(
        check(spec, schema(&operation["responses"][status.to_string()]), answer, false)
            .map(|violation| format!("answer{violation}")),
    );
    found.into_iter().map(|violation| format!("{} {}: {violation}", request.method, request.path)).collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn resolve<'a>(spec: &'a Value, node: &'a Value) -> &'a Value {
    node["$ref"].as_str().map_or(node, |reference| resolve(spec, spec.pointer(&reference[1..]).unwrap()))
}

/// The first way in which the value breaks the schema.
fn check(spec: &Value, schema: &Value, value: &Value, needs_required_keys: bool) -> Option<String> {
    let schema = resolve(spec, schema);
    if value.is_null() {
        return (schema["nullable"] != true).then(|| " may not be null".into());
    }
    let choices: Vec<_> = items(&schema["oneOf"])
        .chain(items(&schema["anyOf"]))
        .map(|one| check(spec, one, value, needs_required_keys))
        .collect();
    if !choices.is_empty() {
        return choices.into_iter().collect::<Option<Vec<_>>>().map(|violations| violations.join(", or"));
    }
    if schema["enum"].is_array() && !items(&schema["enum"]).any(|allowed| allowed == value) {
        return Some(format!(" may not be {value}"));
    }
    match (schema["type"].as_str(), value) {
        (Some("string"), Value::String(_))
        | (Some("boolean"), Value::Bool(_))
        | (Some("integer"), Value::Number(_)) => None,
        (Some("array"), Value::Array(list)) => {
            list.iter().find_map(|item| check(spec, &schema["items"], item, needs_required_keys))
        }
        (Some("object"), Value::Object(fields)) => {
            let missing = items(&schema["required"])
                .find(|key| needs_required_keys && !fields.contains_key(key.as_str().unwrap()));
            missing.map(|key| format!(" lacks {key}")).or_else(|| {
                fields.iter().find_map(|(key, field)| match schema["properties"].get(key) {
                    Some(described) => {
                        check(spec, described, field, needs_required_keys).map(|violation| format!(".{key}{violation}"))
                    }
                    None => Some(format!(".{key} is not described")),
                })
            })
        }
        (described, _) => Some(format!(" is {value}, not {described:?}")),
    }
}
