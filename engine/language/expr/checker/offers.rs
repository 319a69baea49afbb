//! What could stand at an editor's cursor within an expression.

use std::fmt::Write;

use super::Checker;
use super::names::Local;
use crate::language::expr::filters::{self, Table};
use crate::language::expr::{Editor, Field, Record, Type, tree};
use crate::language::syntax::{Offer, Span};

impl Type {
    /// A value of this type, with the fields that it or its items have.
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
    /// Its fields as a list in Markdown.
    pub fn listing(&self) -> String {
        self.fields.iter().fold(String::new(), |mut list, (name, Field { ty, about, .. })| {
            let about = about.as_ref().map(|about| format!(": {about}")).unwrap_or_default();
            let _ = writeln!(list, "- `{name}` `{ty}`{about}");
            list
        })
    }
}

impl Checker<'_, '_> {
    /// Where the name of a value, a macro or a function is `written`.
    pub(super) fn offer_names(&self, written: &str) {
        self.offer(written, |editor| {
            let mut offers = Vec::new();
            for name in self.scope.names() {
                let offer = self.scope.lookup(&name, &self.known).map(|ty| ty.offer(&name));
                offers.extend(offer.map(|offer| Offer { declared: editor.declared(None, &name), ..offer }));
            }
            let frames: Vec<_> = self.visible_frames().collect();
            let locals = frames.iter().rev().flat_map(|frame| &frame.locals);
            offers.extend(locals.map(|(name, local)| self.local_offer(name, local, editor)));
            let tally = self.scope.options().map(|_| &filters::TALLY);
            let functions = tally.into_iter().chain([&filters::FUNCTIONS]).flat_map(entries);
            functions.chain(offers).collect()
        });
    }

    pub(super) fn offer_fields(&self, written: &str, owner: &Type) {
        self.offer(written, |editor| {
            let record = owner.fields().unwrap_or_default();
            let offer = |(name, field): (&String, &Field)| Offer {
                declared: editor.declared(Some(owner), name),
                ..field.offer(name)
            };
            record.fields.iter().map(offer).collect()
        });
    }

    /// What the imported template whose names are in `frame` defines.
    pub(super) fn offer_exports(&self, written: &str, frame: usize) {
        let locals = &self.frames[frame].locals;
        self.offer(written, |editor| {
            locals.iter().map(|(name, local)| self.local_offer(name, local, editor)).collect()
        });
    }

    pub(super) fn offer_entries(&self, written: &str, table: &Table) {
        self.offer(written, |_| entries(table).collect());
    }

    fn offer(&self, written: &str, offers: impl FnOnce(&dyn Editor) -> Vec<Offer>) {
        if let Some((editor, cursor)) = self.scope.editor()
            && let Some(span) = self.place_of(written, editor)
        {
            cursor.offer(&span, || offers(editor));
        }
    }

    fn local_offer(&self, name: &str, local: &Local, editor: &dyn Editor) -> Offer {
        let (offer, declared) = match local {
            Local::Value(ty) | Local::Namespace(ty) => (ty.offer(name), name),
            Local::Macro(index) => {
                let declared = self.macros[*index];
                (Offer { detail: Some(declared.usage()), ..Offer::word(name) }, declared.name())
            }
            Local::Module(_) | Local::Caller | Local::Unknown => (Offer::word(name), name),
        };
        Offer { declared: self.place_of(declared, editor), ..offer }
    }

    /// The syntax tree's names are slices of their source's text.
    fn place_of(&self, name: &str, editor: &dyn Editor) -> Option<Span> {
        let source = self.sources.iter().find(|it| it.text.as_bytes().as_ptr_range().contains(&name.as_ptr()))?;
        editor.locate(source.name.as_deref(), tree::name_span(name, &source.text))
    }
}

fn entries(table: &Table) -> impl Iterator<Item = Offer> + use<> {
    table.entries().flat_map(|entry| {
        let offer = |name| Offer { detail: Some(entry.usage()), about: Some(entry.about.into()), ..Offer::word(name) };
        entry.names().map(offer)
    })
}
