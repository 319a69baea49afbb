//! Checks `when` and `else`. Their steps stay in the enclosing block, guarded by the condition.

use std::mem;
use std::rc::Rc;

use indexmap::IndexMap;

use super::expression::ExprChecker;
use super::frame::{Binding, Flow, Origin};
use super::step::{CheckSteps, CheckedKind, OpenStep};
use crate::language::compiler::ast;
use crate::language::compiler::program::{Guard, Slot, StepKind};
use crate::language::expr::{Facts, Type};

/// The names that an arm declares, and the flow at its end.
pub struct Arm {
    pub bindings: IndexMap<String, Binding>,
    flow: Flow,
}

pub fn check(open: OpenStep, when: &ast::When, exprs: &mut ExprChecker, nested: &mut CheckSteps) {
    let condition = exprs.expression(&when.condition);
    let step = open.add(CheckedKind::new(StepKind::When(condition.expr.clone()), Type::Bool), exprs);
    let origin = &condition.origin;
    let then = arm(&open, Guard { step, expects: true }, &condition.if_true, origin, &when.then, exprs, nested);
    let otherwise =
        arm(&open, Guard { step, expects: false }, &condition.if_false, origin, &when.otherwise, exprs, nested);

    // With a `when=` on the `when` itself, it may be that neither arm runs.
    let always_takes_an_arm = open.when.is_none();
    let mut bindings = then.bindings;
    for (name, mut second) in otherwise.bindings {
        // A name that both arms declare stands for whichever step ran.
        if let Some(first) = bindings.get(&name) {
            let ty = first.ty(&then.flow.known).join(&second.ty(&otherwise.flow.known));
            second.ty = if always_takes_an_arm { ty } else { ty.optional() };
            if let (Slot::Steps(earlier), Slot::Steps(steps)) = (&first.slot, &mut second.slot) {
                steps.extend(earlier);
            }
            second.present_when = open.outside.guarded_by.clone();
            second.implies = Facts::default();
            second.origin.consent = None;
            second.origin.add_switches(&first.origin);
            second.origin.add_switches(origin);
        }
        bindings.insert(name, second);
    }
    exprs.frame().bindings.extend(bindings);
    if always_takes_an_arm {
        join_flows(&mut exprs.frame().flow, then.flow, otherwise.flow);
    }
}

/// Checks steps that run only under `guard`, where `facts` hold because of a condition with this `origin`. The names
/// that they declare are returned, and are no longer in scope.
pub fn arm(
    open: &OpenStep,
    guard: Guard,
    facts: &Facts,
    origin: &Origin,
    steps: &[ast::Step],
    exprs: &mut ExprChecker,
    nested: &mut CheckSteps,
) -> Arm {
    let frame = exprs.frame();
    let outside = frame.flow.clone();
    let declared = frame.bindings.len();
    for (facts, origin) in open.when.iter().map(|when| (&when.if_true, &when.origin)).chain([(facts, origin)]) {
        frame.flow.assume(facts, origin);
        frame.flow.guarded_by = frame.flow.guarded_by.and(facts);
    }
    frame.flow.guard = Some(guard);
    nested(steps, exprs);
    let frame = exprs.frame();
    Arm { bindings: frame.bindings.split_off(declared), flow: mem::replace(&mut frame.flow, outside) }
}

/// Updates `flow` with what holds after one of the two arms has run.
fn join_flows(flow: &mut Flow, then: Flow, otherwise: Flow) {
    match (then, otherwise) {
        (dead, live) | (live, dead) if dead.is_dead => {
            *flow = Flow { guard: flow.guard, guarded_by: flow.guarded_by.clone(), ..live };
        }
        (then, otherwise) if Rc::ptr_eq(&then.results, &otherwise.results) => {}
        (then, otherwise) => flow.results = Rc::new(&*then.results & &*otherwise.results),
    }
}
