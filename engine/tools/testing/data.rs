//! Reads scripted values. KDL has no lists or records of its own, so a value is read by the type that its step yields.

use kdl::KdlValue;
use serde_json::{Map, Value as Json};

use crate::language::expr::{Record, Type, value};
use crate::language::syntax::{Diagnostic, Entry, Node, Span};
use crate::util::suggest;

pub fn error_at(span: &Span, message: impl Into<String>, hint: impl Into<Option<String>>) -> Diagnostic {
    Diagnostic::new(span.clone(), message.into(), hint.into())
}

pub fn scalar(entry: &Entry) -> Json {
    match &entry.value {
        KdlValue::String(text) => text.as_str().into(),
        KdlValue::Integer(int) => i64::try_from(*int).map_or_else(|_| int.to_string().into(), Json::from),
        KdlValue::Float(number) => (*number).into(),
        KdlValue::Bool(bool) => (*bool).into(),
        KdlValue::Null => Json::Null,
    }
}

pub fn text_of(entry: &Entry) -> String {
    text(&scalar(entry))
}

/// Flattens a value into the text that checks see: all of its parts, separated by spaces.
pub fn text(json: &Json) -> String {
    let joined =
        |parts: Vec<&Json>| parts.into_iter().map(text).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ");
    match json {
        Json::Null => String::new(),
        Json::String(text) => text.clone(),
        Json::Array(items) => joined(items.iter().collect()),
        Json::Object(fields) => joined(fields.values().collect()),
        _ => json.to_string(),
    }
}

/// The value that the node spells out, without defaults. `None` if the node is bare.
pub fn read(node: &Node, ty: &Type) -> Result<Option<Json>, Diagnostic> {
    let has_fields = !node.properties.is_empty() || !node.children.is_empty();
    let json = match (ty.required(), &node.arguments[..]) {
        (_, []) if !has_fields => return Ok(None),
        (_, [only]) if !has_fields && (only.value.is_null() || is_json(only, ty)) => entry(only, ty)?,
        (Type::List(item), _) => items(node, item)?.into(),
        (Type::Record(record), []) => fields(node, record)?.into(),
        (Type::Record(record), [choice]) if record.fields.contains_key("choice") => {
            fields(node, record)?.into_iter().chain([("choice".into(), scalar(choice))]).collect()
        }
        (Type::Record(record), [first, ..]) => {
            let hint = format!("name its fields: {}", suggest::listing(record.fields.keys()));
            return Err(error_at(&first.span, format!("expected a record, found `{}`", first.span.text()), hint));
        }
        (_, [only]) if !has_fields => entry(only, ty)?,
        _ => return Err(error_at(&node.name.span, format!("expected one value of the type `{ty}`"), None)),
    };
    Ok(Some(json))
}

fn is_json(entry: &Entry, ty: &Type) -> bool {
    let is_nested = matches!(ty.required(), Type::List(_) | Type::Record(_) | Type::Map(_) | Type::Any);
    let text = entry.value.as_string().unwrap_or_default().trim();
    is_nested && (text.starts_with('{') || text.starts_with('[') && text.ends_with(']'))
}

fn entry(entry: &Entry, ty: &Type) -> Result<Json, Diagnostic> {
    match (entry.value.as_string().filter(|_| is_json(entry, ty)), ty.required()) {
        (Some(text), _) => {
            serde_json::from_str(text).map_err(|error| error_at(&entry.span, format!("invalid JSON: {error}"), None))
        }
        (None, Type::List(_)) if !entry.value.is_null() => Ok([scalar(entry)].into()),
        (None, _) => Ok(scalar(entry)),
    }
}

fn items(node: &Node, item: &Type) -> Result<Vec<Json>, Diagnostic> {
    let one = |node| Ok(read(node, item)?.unwrap_or_else(|| Map::new().into()));
    if !node.properties.is_empty() || node.children.iter().any(|child| child.name.text != "-") {
        return Ok(vec![one(node)?]);
    }
    node.arguments.iter().map(|given| entry(given, item)).chain(node.children.iter().map(one)).collect()
}

fn fields(node: &Node, record: &Record) -> Result<Map<String, Json>, Diagnostic> {
    let mut fields = Map::new();
    for (name, given) in &node.properties {
        let (key, ty) = field(record, &name.text, &name.span)?;
        fields.insert(key.into(), entry(given, ty)?);
    }
    for child in &node.children {
        let (key, ty) = field(record, &child.name.text, &child.name.span)?;
        match (fields.get_mut(key), read(child, ty)?.unwrap_or_else(|| blank(ty.required(), ""))) {
            (Some(Json::Array(earlier)), Json::Array(more)) => earlier.extend(more),
            (Some(_), _) => return Err(error_at(&child.name.span, format!("`{key}` is given twice"), None)),
            (None, json) => _ = fields.insert(key.into(), json),
        }
    }
    Ok(fields)
}

fn field<'r>(record: &'r Record, name: &str, span: &Span) -> Result<(&'r str, &'r Type), Diagnostic> {
    let known = || record.fields.iter().filter(|(_, field)| !field.computed);
    let found = known().find(|(key, _)| value::identifier(key) == value::identifier(name));
    found.map(|(key, field)| (key.as_str(), &field.ty)).ok_or_else(|| {
        let hint = suggest::hint(name, known().map(|(key, _)| key));
        error_at(span, format!("a script cannot give the field `{name}` here"), hint)
    })
}

/// The default for a value that a script leaves out.
pub fn blank(ty: &Type, text: &str) -> Json {
    match ty {
        Type::Bool => false.into(),
        Type::Int | Type::Number => 0.into(),
        Type::String => text.into(),
        Type::List(_) => Json::Array(Vec::new()),
        Type::Record(_) | Type::Map(_) => Map::new().into(),
        _ => ty.choices().and_then(|choices| choices.first().map(value::to_json)).unwrap_or_default(),
    }
}

/// Adds defaults for missing fields at any depth. `text` makes the default of a text field from its name.
pub fn fill(json: &mut Json, ty: &Type, text: fn(&str) -> &str, span: &Span) -> Result<(), Diagnostic> {
    match (json, ty.required()) {
        (Json::Array(items), Type::List(item)) => items.iter_mut().try_for_each(|json| fill(json, item, text, span)),
        (Json::Object(fields), Type::Record(record)) => {
            for name in fields.keys() {
                field(record, name, span)?;
            }
            record.fields.iter().filter(|(_, field)| !field.computed).try_for_each(|(name, field)| {
                fill(fields.entry(name).or_insert_with(|| blank(&field.ty, text(name))), &field.ty, text, span)
            })
        }
        _ => Ok(()),
    }
}
