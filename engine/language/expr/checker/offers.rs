//! Offers for the language server: the names that could stand at the cursor inside an expression.

use std::fmt::Write;

use super::names::{Definition, Local, Names};
use crate::language::expr::filters::{self, Table};
use crate::language::expr::parser::tree::Name;
use crate::language::expr::source::Source;
use crate::language::expr::{Editor, Field, Record, Type};
use crate::language::syntax::Offer;

impl Type {
    /// The offer for a value of this type. It lists the fields of the value, or of its items.
    pub fn offer(&self, name: &str) -> Offer {
        let ty = self.required();
        let record = ty.fields().or_else(|| ty.item()?.required().fields());
        Offer { detail: Some(self.to_string()), about: record.map(|record| record.listing()), ..Offer::word(name) }
    }
}

impl Field {
    pub fn offer(&self, name: &str) -> Offer {
        let offer = self.ty.offer(name);
        Offer { about: self.about.clone().or(offer.about), ..offer }
    }
}

impl Record {
    /// The record's fields as a Markdown list.
    pub fn listing(&self) -> String {
        self.fields.iter().fold(String::new(), |mut list, (name, Field { ty, about, .. })| {
            let about = about.as_ref().map(|about| format!(": {about}")).unwrap_or_default();
            let _ = writeln!(list, "- `{name}` `{ty}`{about}");
            list
        })
    }
}

/// The kind of name that can stand at some place in an expression.
pub enum Expected<'e> {
    /// The name of a value, a macro or a function.
    Variable,
    FieldOf(&'e Type),
    /// A name that an imported template defines. It holds the index of that template's frame.
    Export(usize),
    /// The name of a filter or a test.
    EntryOf(&'e Table),
}

/// If the cursor is on the `written` name, tells it what could stand there.
pub fn offer(written: &Name, expected: Expected, source: &Source, names: &Names) {
    let Some((editor, cursor)) = names.scope.editor() else { return };
    let Some(span) = editor.locate(source.name.as_deref(), written.span.clone()) else { return };
    cursor.offer(&span, || -> Vec<Offer> {
        match expected {
            Expected::Variable => variables(names, editor),
            Expected::FieldOf(owner) => {
                let record = owner.fields().unwrap_or_default();
                let offer = |(name, field): (&String, &Field)| Offer {
                    declared: editor.declared(Some(owner), name),
                    ..field.offer(name)
                };
                record.fields.iter().map(offer).collect()
            }
            Expected::Export(frame) => {
                names.locals_of(frame).iter().map(|(name, it)| local(name, it, editor)).collect()
            }
            Expected::EntryOf(table) => entries(table).collect(),
        }
    });
}

/// A later offer replaces an earlier one of the same name, so the innermost names come last.
fn variables(names: &Names, editor: &dyn Editor) -> Vec<Offer> {
    let vote_functions = names.scope.options().map(|_| &filters::VOTE_FUNCTIONS);
    let mut offers: Vec<Offer> = vote_functions.into_iter().chain([&filters::FUNCTIONS]).flat_map(entries).collect();
    for name in names.scope.names() {
        let offer = names.scope.lookup(&name, None, &names.known).map(|ty| ty.offer(&name));
        offers.extend(offer.map(|offer| Offer { declared: editor.declared(None, &name), ..offer }));
    }
    let frames: Vec<_> = names.visible().collect();
    offers.extend(frames.into_iter().rev().flatten().map(|(name, definition)| local(name, definition, editor)));
    offers
}

fn local(name: &str, definition: &Definition, editor: &dyn Editor) -> Offer {
    let mut place = definition.place;
    let offer = match &definition.local {
        Local::Value(ty) | Local::Namespace(ty) => ty.offer(name),
        Local::Macro(declared) => {
            let declared_name = &declared.declaration.name;
            place = Some((declared.source, &declared_name.span));
            Offer { detail: Some(declared.usage(declared_name.as_str())), ..Offer::word(name) }
        }
        Local::Module(_) | Local::Caller | Local::Unknown => Offer::word(name),
    };
    Offer { declared: place.and_then(|(source, span)| editor.locate(source.name.as_deref(), span.clone())), ..offer }
}

fn entries(table: &Table) -> impl Iterator<Item = Offer> + use<> {
    table.entries().flat_map(|entry| {
        let offer = |name| Offer { detail: Some(entry.usage()), about: Some(entry.about.into()), ..Offer::word(name) };
        entry.names().map(offer)
    })
}
