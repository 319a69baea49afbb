//! Checks `confirm`, and that whatever publishes can be shown to the user by a `confirm` first.

use std::mem;

use super::branch;
use super::expression::ExprChecker;
use super::frame::Origin;
use super::scope::Publishing;
use super::step::{CheckSteps, CheckedKind, OpenStep};
use crate::language::compiler::ast;
use crate::language::compiler::program::{Action, Confirm, Guard, Reply, StepKind};
use crate::language::expr::value::identifier;
use crate::language::expr::{Facts, Type};
use crate::language::syntax::{Entry, Name};

pub fn check(open: OpenStep, confirm: &ast::Confirm, exprs: &mut ExprChecker, nested: &mut CheckSteps) {
    let [ask, yes, no] = [&confirm.ask, &confirm.yes, &confirm.no].map(|text| Some(exprs.value(text.as_ref()?).expr));
    let assume = confirm.assume.as_ref().map(|assume| exprs.expression(assume));
    let (reply, ty) = reply(&confirm.reply, exprs);
    let origin = Origin { consent: None, ..assume.as_ref().map(|assume| assume.origin.clone()).unwrap_or_default() };
    let kind = StepKind::Confirm(Box::new(Confirm {
        ask,
        yes,
        no,
        assume: assume.as_ref().map(|assume| assume.expr.clone()),
        preset: exprs.optional_value(confirm.preset.as_ref(), ty.clone()),
        always_ask: confirm.always_ask,
        reply,
        // These three are filled in once the body has been checked.
        publishes: false,
        consent: None,
        body: 0..0,
    }));
    let step = open.add(CheckedKind { origin: origin.clone(), ..CheckedKind::new(kind, ty) }, exprs);

    let depth = exprs.scope.depth();
    let outer_publishing = mem::replace(&mut exprs.scope.publishing, Publishing::Confirmed { depth, step });
    let outer_publishes = mem::take(&mut exprs.scope.summary.publishes);
    let said_yes = open.step.name.as_ref().map(|name| Facts::truth_of(&identifier(&name.text))).unwrap_or_default();
    let body = branch::arm(&open, Guard { step, expects: true }, &said_yes, &origin, &confirm.steps, exprs, nested);
    exprs.frame().bindings.extend(body.bindings);
    exprs.scope.publishing = outer_publishing;
    let publishes = mem::replace(&mut exprs.scope.summary.publishes, outer_publishes);

    let assume = assume.filter(|_| publishes);
    if let Some(assume) = assume.as_ref().filter(|assume| assume.origin.consent.is_none()) {
        exprs
            .error(&assume.expr.span, "this `assume=` could publish without the user having typed a flag")
            .hint("make it depend on one, as in `assume=args.post` or `assume=\"args.post and …\"`");
    }
    let end = exprs.frame().len();
    if let StepKind::Confirm(checked) = &mut exprs.frame().step_mut(step).kind {
        checked.publishes = publishes;
        checked.consent = assume.and_then(|assume| assume.origin.consent);
        checked.body = step + 1..end;
    }
}

/// Checks that an action that publishes stands in a `confirm`, and that its inputs are known when the `confirm` asks.
pub fn require_confirmed(name: &Name, action: &Action, exprs: &mut ExprChecker) {
    exprs.scope.summary.publishes = true;
    let Name { text: name, span } = name;
    match exprs.scope.publishing {
        Publishing::Unconfirmed => exprs
            .error(span, format!("`{name}` publishes, so it must stand inside a `confirm`"))
            .hint("wrap it, or the call that leads here, in `confirm post ask=\"Post this?\" { … }`"),
        Publishing::InUnknownLoop => exprs
            .error(span, format!("`{name}` cannot be shown first: its loop depends on steps inside the `confirm`"))
            .hint("use an `each` over a list from above the `confirm`, or move the `confirm` into the loop"),
        Publishing::Confirmed { .. } | Publishing::ConfirmedByCaller => {
            for (key, input) in action.inputs.iter().filter(|(_, input)| !input.is_settled) {
                let message = format!("`{key}=` cannot be shown first: it is not known until after the yes");
                exprs.error(&input.span, message).hint("compute it above the `confirm`");
            }
        }
    }
}

/// The kind of reply that is asked for, and the type of the answer.
fn reply(reply: &Reply<Entry>, exprs: &mut ExprChecker) -> (Reply, Type) {
    match reply {
        Reply::YesOrNo => (Reply::YesOrNo, Type::Bool),
        Reply::Text => (Reply::Text, Type::String.optional()),
        Reply::One(from) => {
            let (from, item) = exprs.list(from);
            (Reply::One(from.expr), item.optional())
        }
        Reply::Many(from) => {
            let (from, item) = exprs.list(from);
            (Reply::Many(from.expr), Type::list(item))
        }
    }
}
