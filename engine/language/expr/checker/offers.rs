//! Offers for the language server: the names that could stand at the cursor inside an expression.

use std::fmt::Write;

use super::names::{Definition, Local, Locals, Names};
use crate::language::expr::filters::{self, Table};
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

pub fn fields(owner: &Type, editor: &dyn Editor) -> Vec<Offer> {
    let offer =
        |(name, field): (&String, &Field)| Offer { declared: editor.declared(Some(owner), name), ..field.offer(name) };
    owner.fields().unwrap_or_default().fields.iter().map(offer).collect()
}

/// The names of values, macros and functions. A later offer replaces an earlier one of the same name, so the innermost
/// names come last.
pub fn variables(names: &Names, editor: &dyn Editor) -> Vec<Offer> {
    let vote_functions = names.scope.options().map(|_| &filters::VOTE_FUNCTIONS);
    let mut offers: Vec<Offer> = vote_functions.into_iter().chain([&filters::FUNCTIONS]).flat_map(entries).collect();
    for name in names.scope.names() {
        let offer = names.scope.lookup(&name, None, &names.known).map(|ty| ty.offer(&name));
        offers.extend(offer.map(|offer| Offer { declared: editor.declared(None, &name), ..offer }));
    }
    let frames: Vec<_> = names.visible().collect();
    offers.extend(frames.into_iter().rev().flat_map(|frame| locals(frame, editor)));
    offers
}

pub fn locals(frame: &Locals, editor: &dyn Editor) -> Vec<Offer> {
    frame.iter().map(|(name, definition)| local(name, definition, editor)).collect()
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

pub fn entries(table: &Table) -> Vec<Offer> {
    let offers = table.entries().flat_map(|entry| {
        let offer = |name| Offer { detail: Some(entry.usage()), about: Some(entry.about.into()), ..Offer::word(name) };
        entry.names().map(offer)
    });
    offers.collect()
}
