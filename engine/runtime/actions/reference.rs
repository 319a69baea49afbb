//! Generates `docs/actions.md` from the actions' signatures.

use std::collections::HashMap;

use super::registry::catalog;
use crate::language::compiler::{Effect, Signature};
use crate::language::expr::{Patch, Record, Type, Typed};

const INTRODUCTION: &str = "\
# Actions

These are the operations that an [`action` step](language.md#steps) can run. `moot reference actions` prints this page.

You may leave out an input whose type ends in `?`, and a `bool?` is then false. One item is accepted for a list. An
input `dir` defaults to the folder that the run started in. An action that does more than read is a
[fence](language.md#order), and one that publishes must be inside a [`confirm`](language.md#confirm).
[Changes](changes.md), [Writing](writing.md), [Pull requests](forges.md) and [Runs](runs.md#remembering-between-runs)
explain how the actions behave.

| effect | actions |
| --- | --- |
";

const EFFECTS: [Effect; 5] = [Effect::Read, Effect::Run, Effect::Edit, Effect::Commit, Effect::Publish];

pub fn reference() -> String {
    let catalog = catalog();
    let mut page = Page { text: INTRODUCTION.into(), described: HashMap::new() };
    for effect in EFFECTS {
        let actions = catalog.values().filter(|action| action.effect == effect);
        let links: Vec<String> = actions.map(|action| link(action.name)).collect();
        page.text += &format!("| {} | {} |\n", verb(effect), links.join(", "));
    }
    catalog.values().for_each(|action| page.section(action));
    page.text
}

struct Page {
    text: String,
    /// Where each record was first described, keyed by its fields. A later use of the record refers to that place.
    described: HashMap<Vec<String>, String>,
}

impl Page {
    fn section(&mut self, Signature { name, about, effect, inputs, output, .. }: &Signature) {
        self.text += &format!("\n## `{name}`\n\n{about}\n");
        if !inputs.fields.is_empty() {
            self.text += "\n| input | type | meaning |\n| --- | --- | --- |\n";
            self.rows(name, inputs, &|field| field.replace('_', "-"));
        }
        self.text += &format!("\nIt {}, and yields `{}`.", verb(*effect), type_name(output));
        let place = format!("the result of {}", link(name));
        if let Some(record) = self.describe(output, place, "\n") {
            self.text += "\n| field | type | meaning |\n| --- | --- | --- |\n";
            self.rows(name, record, &str::to_owned);
        }
    }

    /// Writes a row for each field and for the fields inside it. `path_of` gives the name to show for a field.
    fn rows(&mut self, action: &str, record: &Record, path_of: &dyn Fn(&str) -> String) {
        for (name, field) in &record.fields {
            let path = path_of(name);
            let about = field.about.as_deref().unwrap_or_default().replace('|', "\\|");
            self.text += &format!("| `{path}` | `{}` | {about}", type_name(&field.ty));
            if let Some(inner) = self.describe(&field.ty, format!("`{path}` of {}", link(action)), " |\n") {
                self.rows(action, inner, &|name| format!("{path}.{name}"));
            }
        }
    }

    /// Returns the record in `ty` if its fields are still to be listed, at `place`. If they were listed earlier,
    /// writes where. Either way, ends the current line with `line_end`.
    fn describe<'t>(&mut self, ty: &'t Type, place: String, line_end: &str) -> Option<&'t Record> {
        let mut record = record_in(ty);
        if let Some(fields) = record.map(|record| &record.fields) {
            let key = fields.iter().map(|(name, field)| format!("{name} {} {:?}", field.ty, field.about)).collect();
            let first = self.described.entry(key).or_insert_with(|| place.clone());
            if *first != place {
                self.text += &format!(" The fields are as in {first}.");
                record = None;
            }
        }
        self.text += line_end;
        record
    }
}

fn link(action: &str) -> String {
    format!("[`{action}`](#{})", action.replace('.', ""))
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

/// The record that a type holds, unless the language has a name for it.
fn record_in(ty: &Type) -> Option<&Record> {
    match ty {
        Type::List(inner) | Type::Optional(inner) => record_in(inner),
        Type::Record(record) if record.name.is_none() && *ty != Patch::ty() => Some(record),
        _ => None,
    }
}

fn type_name(ty: &Type) -> String {
    match ty {
        Type::List(item) => format!("[{}]", type_name(item)),
        Type::Optional(inner) => format!("{}?", type_name(inner)),
        _ if *ty == Patch::ty() => "patch".into(),
        Type::Record(record) if record.name.is_none() => "record".into(),
        _ => ty.to_string(),
    }
}
