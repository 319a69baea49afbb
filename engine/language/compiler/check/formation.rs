//! Finds the formation that a `call` names, and checks the values that are passed for its inputs.

use super::action::{match_inputs, unmatched_inputs};
use super::expression::ExprChecker;
use super::instances::CallSite;
use super::typed::Typed;
use super::types::{self, TypeSource};
use crate::language::compiler::link::{Formation, Linked};
use crate::language::compiler::{ast, files};
use crate::language::expr::Type;
use crate::language::expr::value::identifier;
use crate::language::syntax::{Entry, Name};

const SHAPE: &str = "shape";

pub fn find<'a>(call: &ast::Invocation, exprs: &mut ExprChecker<'a>) -> Option<&'a Formation> {
    let formations = &exprs.context.linked.formations;
    let namespace = &exprs.scope.namespace;
    let Name { text: name, span } = &call.target;
    exprs.context.offers.formations(call, namespace);
    if let Some(formation) = formations.get(namespace, name) {
        exprs.report.uses.add_reference(span, &formation.name.span);
        return Some(formation);
    }
    let diagnostic = exprs.report.error(span, format!("unknown formation `{name}`"));
    diagnostic.suggest_or(name, formations.names(namespace), "declare it, or import the file that does");
    if let Some(file) = files::standard_file_with(name) {
        diagnostic.hint(format!("add `import \"{file}\"`"));
    }
    unmatched_inputs(call, exprs);
    None
}

/// The value of each of the formation's inputs in `call`, with the type that the formation's body sees.
pub fn arguments(
    formation: &Formation,
    call: &ast::Invocation,
    types: &mut dyn TypeSource,
    exprs: &mut ExprChecker,
) -> Vec<Typed> {
    let inputs = &formation.item.inputs;
    let is_required = |input: &ast::Input| input.default.is_none() && !input.ty.name.text.ends_with('?');
    let given =
        match_inputs(call, inputs.iter().map(|input| (identifier(&input.name.text), is_required(input))), exprs);
    let check = |(input, entry)| match entry {
        Some(entry) => argument(formation, input, entry, types, exprs),
        None => declared_input(formation, input, types, exprs),
    };
    inputs.iter().zip(given).map(check).collect()
}

/// The input's default value, or `none`, with the input's declared type.
pub fn declared_input(
    formation: &Formation,
    input: &ast::Input,
    types: &mut dyn TypeSource,
    exprs: &mut ExprChecker,
) -> Typed {
    let exprs = &mut exprs.in_namespace(&formation.namespace);
    if takes_shape(formation, input, exprs.context.linked) {
        let default = input.default.as_ref().map(|default| shape_argument(default, types, exprs));
        return default.unwrap_or_else(|| Typed::invalid(&input.name.span));
    }
    let ty = types::resolve(&input.ty, types, exprs);
    let default = input.default.as_ref().map_or_else(|| Typed::none(&input.name.span), |it| exprs.value_of(it, &ty));
    Typed { ty, ..default }
}

/// Declares the formation's inputs as the locals of its body, which `exprs` is about to check.
pub fn declare_inputs(formation: &Formation, site: &CallSite, exprs: &mut ExprChecker) {
    let scope = &mut exprs.scope;
    scope.publishing = site.publishing;
    for (input, argument) in formation.item.inputs.iter().zip(&site.arguments) {
        let mut ty = argument.ty.clone();
        if takes_shape(formation, input, exprs.context.linked) {
            scope.shapes.insert(identifier(&input.name.text), ty);
            ty = Type::None;
        }
        let name = identifier(&input.name.text);
        scope.frame.declare_input(name, &input.name.span, ty, argument.origin.clone(), argument.is_settled);
    }
}

fn argument(
    formation: &Formation,
    input: &ast::Input,
    entry: &Entry,
    types: &mut dyn TypeSource,
    exprs: &mut ExprChecker,
) -> Typed {
    let declared = exprs.never_run(|exprs| declared_input(formation, input, types, exprs)).ty;
    if takes_shape(formation, input, exprs.context.linked) {
        return shape_argument(entry, types, exprs);
    }
    let mut typed = exprs.value_of(entry, &declared);
    // A record keeps its own type, so that the body can pass on the fields that it has beyond the declared ones.
    if declared != Type::Any && !matches!(typed.ty.innermost(), Type::Record(_)) {
        typed.ty = declared;
    } else if matches!(declared, Type::Optional(_)) {
        typed.ty = typed.ty.optional();
    }
    typed
}

/// Whether the input has the type `shape`, and the formation's namespace declares no type of that name.
fn takes_shape(formation: &Formation, input: &ast::Input, linked: &Linked) -> bool {
    let namespace = &formation.namespace;
    input.ty.name.text == SHAPE
        && linked.shapes.get(namespace, SHAPE).is_none()
        && linked.scales.get(namespace, SHAPE).is_none()
        && linked.formations.get(namespace, SHAPE).is_none()
}

/// A shape that is passed by its name. Only its type matters, so its value at run time is `none`.
fn shape_argument(entry: &Entry, types: &mut dyn TypeSource, exprs: &mut ExprChecker) -> Typed {
    let Some(name) = entry.value.as_string().filter(|name| !name.starts_with(['$', '{'])) else {
        exprs.error(&entry.span, "a shape is passed by its name").hint("write the name alone, without `$` or `{{`");
        return Typed::invalid(&entry.span);
    };
    match types::resolve_record(&Name { text: name.into(), span: entry.span.clone() }, types, exprs) {
        Some(record) => Typed { ty: Type::Record(record), ..Typed::none(&entry.span) },
        None => Typed::invalid(&entry.span),
    }
}
