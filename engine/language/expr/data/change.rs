//! A change, a changed file and an excerpt as values. Their fields are built only when they are read.

use std::cmp::Ordering;
use std::fmt;
use std::sync::{Arc, OnceLock};

use minijinja::Value;
use minijinja::value::{DynObject, Enumerator, Object, ObjectRepr, Serde};
use serde_json::json;

use crate::review::{Change, ChangedFile, Document, LineKind, render};

#[derive(Debug)]
struct ChangeValue {
    change: Arc<Change>,
    files: OnceLock<Value>,
    totals: OnceLock<(usize, usize)>,
}

pub fn change(change: Arc<Change>) -> Value {
    Value::from_object(ChangeValue { change, files: OnceLock::new(), totals: OnceLock::new() })
}

pub fn as_change(value: &Value) -> Option<Arc<Change>> {
    value.downcast_object_ref::<ChangeValue>().map(|value| value.change.clone())
}

impl Object for ChangeValue {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let change = &self.change;
        let pull = self.change.info.pull.as_deref();
        let totals = || *self.totals.get_or_init(|| totals(change));
        let files = || change.files.iter().cloned().map(Value::from_dyn_object).collect();
        Some(match key.as_str()? {
            "kind" => Serde(change.info.kind).into(),
            "title" => change.info.title.as_str().into(),
            "description" => change.info.description.as_str().into(),
            "messages" => change.info.messages.as_str().into(),
            "author" => change.info.author.as_str().into(),
            "base" => Serde(&change.info.base).into(),
            "head" => Serde(&change.info.head).into(),
            "files" => self.files.get_or_init(files).clone(),
            "additions" => totals().0.into(),
            "deletions" => totals().1.into(),
            "lines" => (totals().0 + totals().1).into(),
            "lines_to_read" => {
                let lines = change.files.iter().flat_map(|file| file.shown_lines());
                lines.filter(|line| line.kind != LineKind::Context).count().into()
            }
            "instructions" => change.instructions().into_iter().map(document).collect(),
            "searchable" => change.snapshot.is_whole().into(),
            "checked_out" => change.info.checked_out.into(),
            "has_diff" => pull.is_none_or(|pull| pull.has_diff).into(),
            "url" => pull.map(|pull| pull.url.as_str()).into(),
            "number" => pull.map(|pull| pull.number).into(),
            "state" => pull.map_or("local", |pull| pull.state.name()).into(),
            "draft" => pull.is_some_and(|pull| pull.draft).into(),
            "forge" => pull.map(|pull| pull.project.forge.name()).into(),
            "owner" => pull.map(|pull| pull.project.owner()).into(),
            "issues" => Serde(pull.map_or(&[][..], |pull| &pull.issues)).into(),
            _ => return None,
        })
    }

    fn custom_cmp(self: &Arc<Self>, other: &DynObject) -> Option<Ordering> {
        Some(self.change.id.cmp(&other.downcast_ref::<Self>()?.change.id))
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&render::change(&self.change))
    }
}

impl Object for ChangedFile {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        Some(match key.as_str()? {
            "path" => self.path.as_str().into(),
            "old_path" => self.old_path.as_deref().into(),
            "status" => Serde(self.status).into(),
            "hunks" => Serde(&self.hunks).into(),
            "additions" => self.additions.into(),
            "deletions" => self.deletions.into(),
            "language" => self.language.as_deref().into(),
            "generated" => self.generated.into(),
            "binary" => self.binary.into(),
            _ => return None,
        })
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Str(&[
            "path",
            "old_path",
            "status",
            "hunks",
            "additions",
            "deletions",
            "language",
            "generated",
            "binary",
        ])
    }

    fn custom_cmp(self: &Arc<Self>, other: &DynObject) -> Option<Ordering> {
        let other = other.downcast_ref::<Self>()?;
        // For two versions of one file, `None` makes MiniJinja compare them field by field.
        Some(self.path.cmp(&other.path)).filter(|order| order.is_ne() || **self == *other)
    }
}

/// The part of a change around a finding. It prints as its text.
#[derive(Debug)]
pub struct Excerpt {
    pub change: Arc<Change>,
    pub text: String,
}

impl Object for Excerpt {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

fn document(Document { path, text, .. }: &Document) -> Value {
    Value::from_pairs([("path", path.as_str()), ("text", text.as_str())])
}

/// The numbers of added and of removed lines.
fn totals(change: &Change) -> (usize, usize) {
    change.files.iter().fold((0, 0), |(added, removed), file| (added + file.additions, removed + file.deletions))
}

/// A change as JSON, without its hunks.
pub(super) fn summary(change: &Change) -> serde_json::Value {
    let (additions, deletions) = totals(change);
    let paths: Vec<&str> = change.files.iter().map(|file| file.path.as_str()).collect();
    json!({
        "kind": change.info.kind, "title": change.info.title, "base": change.info.base, "head": change.info.head,
        "files": paths, "additions": additions, "deletions": deletions,
    })
}
