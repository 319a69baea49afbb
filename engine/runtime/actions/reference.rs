//! The manual's page of actions, from their signatures.

use super::catalog;
use crate::language::compiler::{Effect, Signature};
use crate::language::expr::{Patch, Record, Type, Typed};

const INTRODUCTION: &str = "\
# Actions

What an [`action` step](language.md#steps) can run. This page is the output of `moot reference actions`.

An input whose type ends in `?` may be left out, and a `bool?` is then false. One item will do for a list. An action that
does more than read is a [fence](language.md#order), and one that publishes stands in a [`confirm`](language.md#confirm).
[Changes](changes.md), [Writing](writing.md), [Pull requests](forges.md) and [Runs](runs.md#remembering-between-runs) say
how they behave.

| action | effect | does |
| --- | --- | --- |
";

pub fn reference() -> String {
    let catalog = catalog();
    let index = catalog.values().map(|action| {
        let Signature { name, about, effect, .. } = &**action;
        format!("| [`{name}`](#{}) | {} | {about} |\n", name.replace('.', ""), verb(*effect))
    });
    let sections = catalog.values().map(|action| section(action));
    [INTRODUCTION.to_owned()].into_iter().chain(index).chain(sections).collect()
}

fn verb(effect: Effect) -> &'static str {
    match effect {
        Effect::Read => "reads",
        Effect::Run => "runs",
        Effect::Edit => "edits",
        Effect::Commit => "commits",
        Effect::Publish => "publishes",
    }
}

fn section(Signature { name, about, effect, inputs, output, .. }: &Signature) -> String {
    let inputs = table("input", inputs, |name| name.replace('_', "-"));
    let fields = record_in(output).map(|record| table("field", record, str::to_owned)).unwrap_or_default();
    format!("\n## `{name}`\n\n{about}\n{inputs}\nIt {}, and yields `{}`.\n{fields}", verb(*effect), spelt(output))
}

fn table(heading: &str, record: &Record, spell: fn(&str) -> String) -> String {
    let rows: String = record.fields.keys().map(|name| rows(record, name, &spell(name))).collect();
    if rows.is_empty() { rows } else { format!("\n| {heading} | type | meaning |\n| --- | --- | --- |\n{rows}") }
}

/// A field's row, and those of the fields within it.
fn rows(record: &Record, name: &str, path: &str) -> String {
    let Some(field) = record.fields.get(name) else { return String::new() };
    let about = field.about.as_deref().unwrap_or_default().replace('|', "\\|");
    let within = record_in(&field.ty)
        .into_iter()
        .flat_map(|inner| inner.fields.keys().map(move |name| rows(inner, name, &format!("{path}.{name}"))));
    [format!("| `{path}` | `{}` | {about} |\n", spelt(&field.ty))].into_iter().chain(within).collect()
}

/// The record that a type holds, unless the language has a name for it.
fn record_in(ty: &Type) -> Option<&Record> {
    match ty {
        Type::List(inner) | Type::Optional(inner) => record_in(inner),
        Type::Record(record) if record.name.is_none() && *ty != Patch::ty() => Some(record),
        _ => None,
    }
}

fn spelt(ty: &Type) -> String {
    match ty {
        Type::List(item) => format!("[{}]", spelt(item)),
        Type::Optional(inner) => format!("{}?", spelt(inner)),
        _ if *ty == Patch::ty() => "patch".into(),
        Type::Record(record) if record.name.is_none() => "record".into(),
        _ => ty.to_string(),
    }
}
