//! Checks `action`, and matches the properties of an `action` or a `call` to the declared inputs.

use super::confirm;
use super::expression::ExprChecker;
use super::step::CheckedKind;
use super::typed::Typed;
use crate::language::compiler::program::{Action, StepKind};
use crate::language::compiler::{Effect, ast};
use crate::language::expr::Type;
use crate::language::expr::value::identifier;
use crate::language::syntax::Entry;
use crate::util::suggest;

pub fn check(action: &ast::Invocation, exprs: &mut ExprChecker) -> Option<CheckedKind> {
    let catalog = exprs.context.catalog;
    exprs.context.offers.actions(action, catalog);
    let target = &action.target;
    let Some(signature) = catalog.get(target.text.as_str()) else {
        exprs.error(&target.span, format!("unknown action `{}`", target.text)).suggest(&target.text, catalog.keys());
        unmatched_inputs(action, exprs);
        return None;
    };
    let fields = &signature.inputs.fields;
    let given = match_inputs(action, fields.iter().map(|(key, it)| (key.clone(), !Type::None.fits(&it.ty))), exprs);
    let mut inputs = Vec::new();
    for ((key, field), entry) in fields.iter().zip(given) {
        let input = entry.map_or_else(|| Typed::none(&target.span), |entry| exprs.value_of(entry, &field.ty));
        // This keeps a repository's configuration from choosing the program that is run.
        if signature.effect == Effect::Run {
            exprs.scope.summary.effect_switches.extend(input.origin.switches);
        }
        inputs.push((key.clone(), input.expr));
    }
    let checked = Action { signature: signature.clone(), inputs };
    if signature.effect == Effect::Publish {
        confirm::require_confirmed(target, &checked, exprs);
    }
    Some(CheckedKind::new(StepKind::Action(checked), signature.output.clone()))
}

/// Checks the inputs of an unknown action or formation, so that their own errors are reported too.
pub fn unmatched_inputs(invocation: &ast::Invocation, exprs: &mut ExprChecker) {
    for (_, entry) in &invocation.inputs {
        exprs.value(entry);
    }
}

/// The entry that is given for each declared `(key, is_required)`. Reports unknown inputs and missing ones.
pub fn match_inputs<'i>(
    invocation: &'i ast::Invocation,
    declared: impl Iterator<Item = (String, bool)>,
    exprs: &mut ExprChecker,
) -> Vec<Option<&'i Entry>> {
    let target = &invocation.target;
    let declared: Vec<(String, bool)> = declared.collect();
    let properties = || declared.iter().map(|(key, _)| key.replace('_', "-"));
    let mut given = vec![None; declared.len()];
    let mut misspelt = Vec::new();
    for (name, entry) in &invocation.inputs {
        let key = identifier(&name.text);
        if let Some(position) = declared.iter().position(|(declared, _)| *declared == key) {
            given[position] = Some(entry);
            continue;
        }
        exprs.value(entry);
        misspelt.extend(suggest::closest(&name.text, properties()));
        let known = properties().chain(ast::COMMON_PROPERTIES.map(String::from));
        exprs.error(&name.span, format!("`{}` has no input `{}`", target.text, name.text)).suggest(&name.text, known);
    }
    let missing = declared.iter().zip(&given).filter(|((_, is_required), entry)| *is_required && entry.is_none());
    for key in missing.map(|((key, _), _)| key.replace('_', "-")).filter(|key| !misspelt.contains(key)) {
        exprs.error(&target.span, format!("`{}` needs `{key}=`", target.text)).hint(format!("add `{key}=$VALUE`"));
    }
    given
}
