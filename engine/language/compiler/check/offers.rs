//! Tells an editor's cursor which names would be accepted at its position, and where they are declared.

use std::iter::successors;
use std::sync::Arc;

use super::scope::Scope;
use crate::language::compiler::link::{Linked, Table};
use crate::language::compiler::{Catalog, Signature, ast};
use crate::language::expr::value::{identifier, to_text};
use crate::language::expr::{Record, Role, Type};
use crate::language::syntax::{Cursor, Entry, Name, Offer, Span};

pub struct Offers<'a> {
    pub linked: &'a Linked,
    /// `None` outside an editor, where nothing is offered.
    pub cursor: Option<Arc<Cursor>>,
}

impl<'a> Offers<'a> {
    /// Offers the actions, and the inputs of the action that is named.
    pub fn actions(&self, action: &ast::Invocation, catalog: &Catalog) {
        let Some(cursor) = &self.cursor else { return };
        cursor.offer(&action.target.span, || catalog.values().map(|it| action_offer(it)));
        let Some(signature) = catalog.get(action.target.text.as_str()) else { return };
        let inputs = || signature.inputs.fields.iter().map(|(name, field)| field.offer(&name.replace('_', "-")));
        written_keys(action).for_each(|key| cursor.offer(key, inputs));
    }

    /// Offers the formations, and the inputs of the formation that is named.
    pub fn formations(&self, call: &ast::Invocation, namespace: &str) {
        let Some(cursor) = &self.cursor else { return };
        cursor.offer(&call.target.span, || declared(&self.linked.formations, namespace));
        let Some(formation) = self.linked.formations.get(namespace, &call.target.text) else { return };
        let offer = |input: &ast::Input| Offer {
            detail: Some(input.ty.name.text.clone()),
            declared: Some(input.name.span.clone()),
            ..Offer::word(&input.name.text)
        };
        written_keys(call).for_each(|key| cursor.offer(key, || formation.item.inputs.iter().map(offer)));
    }

    pub fn types(&self, span: &Span, namespace: &str) {
        let Some(cursor) = &self.cursor else { return };
        cursor.offer(span, || declared(&self.linked.formations, namespace));
        cursor.offer(span, || declared(&self.linked.shapes, namespace));
        cursor.offer(span, || declared(&self.linked.scales, namespace));
    }

    pub fn members(&self, span: &Span, role: Role, namespace: &str) {
        let Some(cursor) = &self.cursor else { return };
        cursor.offer(span, || declared(self.linked.reviewers(role), namespace));
    }

    /// Offers the values of a type that has a fixed set of them.
    pub fn constants(&self, span: &Span, expected: &Type, namespace: &str) {
        // Inside a hole or after `$`, the expression checker offers names instead.
        let Some(cursor) = self.cursor.as_ref().filter(|_| !span.text().contains(['$', '{'])) else { return };
        match expected.innermost() {
            Type::Member(roster) => self.members(span, roster.role, namespace),
            Type::Bool => cursor.offer(span, || ["#true", "#false"].map(Offer::word)),
            ty => cursor.offer(span, || ty.choices().into_iter().flatten().map(|it| Offer::word(to_text(&it)))),
        }
    }

    /// Offers `$name` for each name of the expected type, if the entry is an unquoted word.
    pub fn references(&self, entry: &Entry, expected: &Type, scope: &Scope) {
        let Some(cursor) = self.cursor.as_ref().filter(|_| !entry.span.text().contains(['"', '$'])) else { return };
        let bindings = scope.frames().flat_map(|frame| frame.bindings.iter().rev());
        let fitting = bindings.filter(|(_, binding)| binding.ty.required().fits(expected));
        cursor.offer(&entry.span, || fitting.map(|(name, binding)| binding.ty.offer(&format!("${name}"))));
    }

    /// Where the field `key` of the type `owner` is declared. `args` is the type of the command's args.
    pub fn field_declaration(&self, owner: &Type, key: &str, args: &Type) -> Option<&'a Name> {
        let linked = self.linked;
        let is_key = |name: &&Name| identifier(&name.text) == key;
        match owner {
            Type::Indexed(item, _) if let Type::Member(roster) = &**item => {
                Some(&linked.reviewers(roster.role).get("", &roster.find(key)?.name)?.name)
            }
            _ if owner == args => {
                let parameters = linked.commands().flat_map(|command| &command.parameters);
                parameters.map(|parameter| &parameter.input.name).find(is_key)
            }
            Type::Record(record) => {
                let lineage = successors(linked.shapes.get("", record.name.as_ref()?), |shape| {
                    linked.shapes.get(&shape.namespace, &shape.item.extends.as_ref()?.text)
                });
                // A shape that extends itself has been reported, but would still make this endless.
                let lineage = lineage.take(linked.shapes.iter().count());
                lineage.flat_map(|shape| &shape.item.fields).map(|field| &field.name).find(is_key)
            }
            _ => None,
        }
    }
}

/// The keys of the inputs, without those that the `$name` shorthand implies.
fn written_keys(invocation: &ast::Invocation) -> impl Iterator<Item = &Span> {
    invocation.inputs.iter().filter(|(key, _)| !key.is_implied()).map(|(key, _)| &key.span)
}

fn declared<'t, T>(table: &'t Table<T>, namespace: &'t str) -> impl Iterator<Item = Offer> {
    table.iter().filter_map(move |declared| {
        let offer = Offer::word(declared.name.text.strip_prefix(namespace)?);
        Some(Offer { declared: Some(declared.name.span.clone()), ..offer })
    })
}

fn action_offer(Signature { name, about, inputs, output, .. }: &Signature) -> Offer {
    let inputs = inputs.fields.iter().map(|(name, field)| (name.replace('_', "-"), field.clone())).collect();
    let inputs = Record { fields: inputs, ..Default::default() }.listing();
    let about = format!("{about}\n\n{inputs}");
    Offer { detail: Some(output.to_string()), about: Some(about), ..Offer::word(name) }
}
