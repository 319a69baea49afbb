//! What could stand at an editor's cursor, and where it is declared.

use std::ops::Range;

use super::Checker;
use super::coerce::innermost;
use super::scope::View;
use crate::language::compiler::link::Table;
use crate::language::compiler::{Signature, ast};
use crate::language::expr::value::{identifier, to_text};
use crate::language::expr::{Editor, Record, Role, Type};
use crate::language::syntax::{Entry, Name, Offer, Span};

impl Checker<'_> {
    pub(super) fn offer_actions(&self, action: &ast::Invocation) {
        self.diagnostics.offer(&action.target.span, || self.catalog.values().map(|it| action_offer(it)));
        let Some(signature) = self.catalog.get(action.target.text.as_str()) else { return };
        for (key, _) in action.inputs.iter().filter(|(key, _)| !key.is_implied()) {
            let inputs = || signature.inputs.fields.iter().map(|(name, field)| field.offer(&name.replace('_', "-")));
            self.diagnostics.offer(&key.span, inputs);
        }
    }

    pub(super) fn offer_formations(&self, call: &ast::Invocation) {
        let formations = &self.linked.formations;
        let namespace = &self.scope.namespace;
        self.diagnostics.offer(&call.target.span, || declared(formations, namespace));
        let Some(formation) = formations.get(namespace, &call.target.text) else { return };
        let offer = |input: &ast::Input| Offer {
            detail: Some(input.ty.name.text.clone()),
            declared: Some(input.name.span.clone()),
            ..Offer::word(&input.name.text)
        };
        for (key, _) in call.inputs.iter().filter(|(key, _)| !key.is_implied()) {
            self.diagnostics.offer(&key.span, || formation.item.inputs.iter().map(offer));
        }
    }

    pub(super) fn offer_types(&self, span: &Span) {
        let linked = self.linked;
        let namespace = &self.scope.namespace;
        self.diagnostics.offer(span, || {
            let named = declared(&linked.formations, namespace).chain(declared(&linked.shapes, namespace));
            named.chain(declared(&linked.scales, namespace))
        });
    }

    pub(super) fn offer_members(&self, span: &Span, role: Role, namespace: &str) {
        self.diagnostics.offer(span, || declared(self.members(role), namespace));
    }

    /// The constants of a type that has few.
    pub(super) fn offer_constants(&self, span: &Span, expected: &Type) {
        // Within a hole, names are offered instead.
        if self.diagnostics.cursor().is_none() || span.text().contains(['$', '{']) {
            return;
        }
        match innermost(expected) {
            Type::Member(roster) => self.offer_members(span, roster.role, &self.scope.namespace),
            Type::Bool => self.diagnostics.offer(span, || ["#true", "#false"].map(Offer::word)),
            ty => {
                self.diagnostics.offer(span, || ty.choices().into_iter().flatten().map(|it| Offer::word(to_text(&it))))
            }
        }
    }

    /// `$name`, where a bare word stands for a value.
    pub(super) fn offer_references(&self, entry: &Entry, expected: &Type) {
        self.diagnostics.offer(&entry.span, || {
            let is_bare = !entry.span.text().contains(['"', '$']);
            let bindings = self.scope.frames().filter(|_| is_bare).flat_map(|frame| frame.bindings.iter().rev());
            let fitting = bindings.filter(|(_, it)| it.ty.required().fits(expected));
            fitting.map(|(name, binding)| binding.ty.offer(&format!("${name}"))).collect::<Vec<_>>()
        });
    }

    fn members(&self, role: Role) -> &Table<ast::Reviewer> {
        match role {
            Role::Persona => &self.linked.personas,
            Role::Lane => &self.linked.lanes,
        }
    }

    fn declared_field(&self, owner: &Type, key: &str) -> Option<&Name> {
        let linked = self.linked;
        let is_it = |name: &&Name| identifier(&name.text) == key;
        match owner {
            Type::Indexed(item, _) if let Type::Member(roster) = &**item => {
                Some(&self.members(roster.role).get("", &roster.find(key)?.name)?.name)
            }
            _ if *owner == self.args => {
                let workflow = linked.workflow.as_ref()?;
                let parameters = [&workflow.shared].into_iter().chain(&workflow.commands).flat_map(|it| &it.parameters);
                parameters.map(|parameter| &parameter.input.name).find(is_it)
            }
            Type::Record(record) => {
                let lineage = std::iter::successors(linked.shapes.get("", record.name.as_ref()?), |shape| {
                    linked.shapes.get(&shape.namespace, &shape.item.extends.as_ref()?.text)
                });
                // A shape that extends itself has been reported, but is still here.
                let lineage = lineage.take(linked.shapes.iter().count());
                lineage.flat_map(|shape| &shape.item.fields).map(|field| &field.name).find(is_it)
            }
            _ => None,
        }
    }
}

impl Editor for View<'_> {
    fn locate(&self, include: Option<&str>, range: Range<usize>) -> Option<Span> {
        match include {
            Some(name) => Some(self.checker.library.get(name)?.span(range)),
            None => Some((self.locate)(range)),
        }
    }

    fn declared(&self, owner: Option<&Type>, name: &str) -> Option<Span> {
        match owner {
            Some(owner) => Some(self.checker.declared_field(owner, name)?.span.clone()),
            None if self.given.contains_key(name) => None,
            None => Some(self.checker.scope.find(name)?.1.span.clone()),
        }
    }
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
