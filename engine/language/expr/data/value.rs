//! Making, reading and printing the values of workflows.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::Value;
use minijinja::value::{Enumerator, Object, ObjectRepr, ValueKind};
use serde_json::Value as Json;

use super::change::summary;
pub use super::change::{as_change, change};
pub use super::member::identifier;
use super::{Excerpt, Member};
use crate::util::digest::Digest;

const MAX_QUOTED_CHARS: usize = 40;

/// The error for a value of the wrong type, which got past the checker as `any`.
#[derive(Debug, thiserror::Error)]
pub struct Mismatch {
    pub expected: String,
    pub found: String,
    /// The path from the outermost value to the wrong one, such as `rows.2.axis`. Empty if they are the same.
    pub at: String,
    pub hint: Option<String>,
}

impl Mismatch {
    pub fn new(expected: impl fmt::Display, found: &Value) -> Self {
        Self { expected: expected.to_string(), found: describe(found), at: String::new(), hint: None }
    }

    /// The same mismatch, seen from the record or list that holds it under `key`.
    pub fn within(self, key: impl fmt::Display) -> Self {
        let at = if self.at.is_empty() { key.to_string() } else { format!("{key}.{}", self.at) };
        Self { at, ..self }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "expected {}", self.expected)?;
        if !self.at.is_empty() {
            write!(f, " for `{}`", self.at)?;
        }
        write!(f, ", found {}", self.found)?;
        self.hint.iter().try_for_each(|hint| write!(f, "; {hint}"))
    }
}

pub fn as_excerpt(value: &Value) -> Option<Arc<Excerpt>> {
    value.downcast_object()
}

pub fn member(member: Arc<Member>) -> Value {
    Value::from_dyn_object(member)
}

pub fn as_member(value: &Value) -> Option<Arc<Member>> {
    value.downcast_object()
}

/// A list that also has fields.
pub fn indexed(items: Vec<Value>, fields: IndexMap<String, Value>) -> Value {
    Value::from_object(Indexed { items, fields })
}

/// The fields of a list that was made by [`indexed`].
pub fn index(value: &Value) -> Option<&IndexMap<String, Value>> {
    value.downcast_object_ref::<Indexed>().map(|indexed| &indexed.fields)
}

#[derive(Debug)]
struct Indexed {
    items: Vec<Value>,
    fields: IndexMap<String, Value>,
}

impl Object for Indexed {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        match key.as_str() {
            Some(name) => {
                // An imported member is also found by its full name, which has the import's prefix.
                let by_full_name = || self.items.iter().find(|item| as_member(item).is_some_and(|it| it.name == name));
                self.fields.get(name).or_else(|| self.fields.get(&identifier(name))).or_else(by_full_name).cloned()
            }
            None => self.items.get(key.as_usize()?).cloned(),
        }
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(self.items.len())
    }
}

pub fn record<K: AsRef<str>>(fields: impl IntoIterator<Item = (K, Value)>) -> Value {
    Value::from_pairs(fields.into_iter().map(|(name, value)| (Value::from(name.as_ref()), value)))
}

/// A copy of `record` with these fields set.
pub fn with<K: AsRef<str>>(record: &Value, fields: impl IntoIterator<Item = (K, Value)>) -> Value {
    Value::from_pairs(pairs(record).chain(fields.into_iter().map(|(name, value)| (name.as_ref().into(), value))))
}

/// A record's field, or `none` if it has no such field.
pub fn field(record: &Value, name: &str) -> Value {
    record.get_attr(name).ok().filter(|value| !value.is_undefined()).unwrap_or(Value::from(()))
}

/// A record's names and values.
pub fn pairs(record: &Value) -> impl Iterator<Item = (Value, Value)> + use<> {
    record.as_object().filter(|_| is_record(record)).and_then(|record| record.try_iter_pairs()).into_iter().flatten()
}

/// A list's items, one by one. Any other value has none.
pub fn iter(list: &Value) -> impl Iterator<Item = Value> + use<> {
    list.as_object().filter(|_| is_list(list)).and_then(|list| list.try_iter()).into_iter().flatten()
}

/// A list's items, or the values of a record's fields.
pub fn parts(whole: &Value) -> impl Iterator<Item = Value> + use<> {
    iter(whole).chain(pairs(whole).map(|(_, field)| field))
}

/// A list's items. `none` counts as an empty list, and a text or a record is an error.
pub fn items(value: &Value) -> Result<Vec<Value>, Mismatch> {
    match value.try_iter() {
        Ok(items) if is_list(value) => Ok(items.collect()),
        _ if is_absent(value) => Ok(Vec::new()),
        _ => Err(Mismatch::new("a list", value)),
    }
}

pub fn is_list(value: &Value) -> bool {
    matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable)
}

pub fn is_record(value: &Value) -> bool {
    value.kind() == ValueKind::Map
}

pub fn is_absent(value: &Value) -> bool {
    value.is_none() || value.is_undefined()
}

/// A persona or a lane becomes its name, a change becomes a summary without hunks, and an excerpt becomes its text.
pub fn to_json(value: &Value) -> Json {
    match value.kind() {
        ValueKind::None | ValueKind::Undefined => Json::Null,
        ValueKind::Bool => value.is_true().into(),
        ValueKind::Number => serde_json::to_value(value).unwrap_or_else(|_| value.to_string().into()),
        ValueKind::Seq | ValueKind::Iterable => iter(value).map(|item| to_json(&item)).collect(),
        ValueKind::Map => pairs(value).map(|(name, value)| (to_text(&name), to_json(&value))).collect(),
        _ => as_change(value).map_or_else(|| value.to_string().into(), |change| summary(&change)),
    }
}

/// A value as a hole prints it.
pub fn to_text(value: &Value) -> String {
    match value.kind() {
        ValueKind::None => "none".into(),
        ValueKind::Bool => value.is_true().to_string(),
        ValueKind::Seq | ValueKind::Iterable | ValueKind::Map => to_json(value).to_string(),
        _ => value.to_string(),
    }
}

/// A hash that is the same in every run.
pub fn digest(value: &Value) -> String {
    let mut digest = Digest::default();
    add_to_digest(value, &mut digest);
    digest.hex()
}

fn add_to_digest(value: &Value, digest: &mut Digest) {
    if let Some(change) = as_change(value) {
        digest.add("change").add(&change.id);
    } else if let Some(excerpt) = as_excerpt(value) {
        digest.add("excerpt").add(&excerpt.change.id).add(&excerpt.text);
    } else if let Some(member) = as_member(value) {
        digest.add(member.role.name()).add(&member.name);
    } else if let Some(text) = value.as_str() {
        digest.add("text").add(text);
    } else if is_list(value) {
        digest.add("[");
        iter(value).for_each(|item| add_to_digest(&item, digest));
        digest.add("]");
    } else if is_record(value) {
        let mut fields: Vec<_> = pairs(value).collect();
        fields.sort();
        digest.add("{");
        fields.iter().flat_map(|(name, value)| [name, value]).for_each(|part| add_to_digest(part, digest));
        digest.add("}");
    } else {
        digest.add("scalar").add(to_text(value));
    }
}

/// Describes a value in a few words, for messages.
pub fn describe(value: &Value) -> String {
    if let Some(text) = value.as_str() {
        let shown: String = text.chars().take(MAX_QUOTED_CHARS).collect();
        return format!("the text {shown:?}{}", if shown.len() < text.len() { "…" } else { "" });
    }
    if let Some(member) = as_member(value) {
        return format!("the {} `{}`", member.role.name(), member.name);
    }
    match value.kind() {
        ValueKind::Undefined => "none".into(),
        ValueKind::Seq | ValueKind::Iterable => "a list".into(),
        ValueKind::Map => "a record".into(),
        _ if as_change(value).is_some() => "a change".into(),
        _ if as_excerpt(value).is_some() => "an excerpt".into(),
        _ => to_text(value),
    }
}
