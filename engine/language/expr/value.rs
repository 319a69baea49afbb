//! Making, reading and printing the values of workflows.

use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::Value;
use minijinja::value::{Enumerator, Object, ObjectRepr, ValueKind};
use serde_json::Value as Json;

use super::change::{ChangeValue, summary};
use super::{Excerpt, Member, Mismatch};
use crate::review::Change;
use crate::util::digest::Digest;

/// How much of a text a message quotes.
const MOST_QUOTED: usize = 40;

pub fn change(change: Arc<Change>) -> Value {
    Value::from_object(ChangeValue::new(change))
}

pub fn as_change(value: &Value) -> Option<Arc<Change>> {
    value.downcast_object_ref::<ChangeValue>().map(|value| value.change.clone())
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

/// The fields of such a list.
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
                // An imported member prints with a prefix that its own file does not write.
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

/// How an expression spells a declared name.
pub fn identifier(name: &str) -> String {
    name.replace(['-', '.'], "_")
}

pub fn record<K: AsRef<str>>(fields: impl IntoIterator<Item = (K, Value)>) -> Value {
    Value::from_pairs(fields.into_iter().map(|(name, value)| (Value::from(name.as_ref()), value)))
}

/// A copy of `record` with these fields set.
pub fn with<K: AsRef<str>>(record: &Value, fields: impl IntoIterator<Item = (K, Value)>) -> Value {
    Value::from_pairs(pairs(record).chain(fields.into_iter().map(|(name, value)| (name.as_ref().into(), value))))
}

/// A record's field, or `none` where there is no such thing.
pub fn field(record: &Value, name: &str) -> Value {
    record.get_attr(name).ok().filter(|value| !value.is_undefined()).unwrap_or(Value::from(()))
}

/// A record's names and values.
pub fn pairs(record: &Value) -> impl Iterator<Item = (Value, Value)> + use<> {
    record.as_object().filter(|_| is_record(record)).and_then(|record| record.try_iter_pairs()).into_iter().flatten()
}

/// A list's items. `none` has none; a text or a record is no list.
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

/// A member becomes its name, a change a summary without hunks, and an excerpt its text.
pub fn to_json(value: &Value) -> Json {
    match value.kind() {
        ValueKind::None | ValueKind::Undefined => Json::Null,
        ValueKind::Bool => value.is_true().into(),
        ValueKind::Number => serde_json::to_value(value).unwrap_or_else(|_| value.to_string().into()),
        ValueKind::Seq | ValueKind::Iterable => value.try_iter().into_iter().flatten().map(|v| to_json(&v)).collect(),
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
    feed(value, &mut digest);
    digest.hex()
}

fn feed(value: &Value, digest: &mut Digest) {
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
        value.try_iter().into_iter().flatten().for_each(|item| feed(&item, digest));
        digest.add("]");
    } else if is_record(value) {
        let mut fields: Vec<_> = pairs(value).collect();
        fields.sort();
        digest.add("{");
        fields.iter().flat_map(|(name, value)| [name, value]).for_each(|part| feed(part, digest));
        digest.add("}");
    } else {
        digest.add("scalar").add(to_text(value));
    }
}

/// A few words on a value, for messages.
pub fn describe(value: &Value) -> String {
    if let Some(text) = value.as_str() {
        let shown: String = text.chars().take(MOST_QUOTED).collect();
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
