//! What all kinds of step share: `when=`, `timeout=`, `on-fail=`, a name, and a node in the DAG.

use super::expression::ExprChecker;
use super::frame::{Binding, Flow, Origin};
use super::report::Reporter;
use super::typed::Typed;
use crate::language::compiler::program::{Block, Slot, Step, StepKind};
use crate::language::compiler::{Effect, ast};
use crate::language::expr::value::identifier;
use crate::language::expr::{Facts, Type};
use crate::language::syntax::Name;

const MAX_TYPE_DEPTH: usize = 128;
/// A value that holds another twice doubles in size with each step, without taking any memory until it is printed.
const MAX_FIELDS: usize = 100_000;

/// Checks the steps nested in another. The dispatcher passes this to the kinds of step that hold steps.
pub type CheckSteps<'c> = dyn FnMut(&[ast::Step], &mut ExprChecker) + 'c;

/// The part of a checked step that depends on its kind.
pub struct CheckedKind {
    pub kind: StepKind,
    pub ty: Type,
    /// What the step's value inherits from the values that it is computed from.
    pub origin: Origin,
    /// What is known where the step's value is true.
    pub implies: Facts,
}

/// A step whose `when=` has been checked. The condition is assumed to hold until the step is added to its block.
pub struct OpenStep<'s> {
    pub step: &'s ast::Step,
    pub when: Option<Typed>,
    /// The block's flow without that assumption.
    pub outside: Flow,
}

impl CheckedKind {
    pub fn new(kind: StepKind, ty: Type) -> Self {
        Self { kind, ty, origin: Origin::default(), implies: Facts::default() }
    }

    /// A placeholder for a step whose error has been reported.
    pub fn invalid(step: &ast::Step) -> Self {
        Self::new(StepKind::Let(Typed::none(step.span()).expr), Type::Any)
    }

    fn effect(&self) -> Effect {
        match &self.kind {
            StepKind::Action(action) => action.signature.effect,
            kind => kind.body().map_or(Effect::Read, Block::effect),
        }
    }

    fn is_fence(&self) -> bool {
        match &self.kind {
            StepKind::Confirm(_) | StepKind::End(..) => true,
            StepKind::Action(action) => action.signature.effect > Effect::Read,
            kind => kind.body().is_some_and(Block::holds_fence),
        }
    }
}

impl<'s> OpenStep<'s> {
    pub fn new(step: &'s ast::Step, exprs: &mut ExprChecker) -> Self {
        exprs.frame().flow.known.compact();
        let outside = exprs.frame().flow.clone();
        let when = step.when.as_ref().map(|when| exprs.expression(when));
        if let Some(when) = &when {
            exprs.frame().flow.assume(&when.if_true, &when.origin);
        }
        Self { step, when, outside }
    }

    /// Adds the step to the DAG, declares its name, and stops assuming its `when=`. Returns its index in the block.
    pub fn add(&self, checked: CheckedKind, exprs: &mut ExprChecker) -> usize {
        let step = self.step;
        let timeout = step.timeout.as_ref().map(|timeout| exprs.timeout(timeout));
        let on_fail = exprs.optional_value(step.on_fail.as_ref(), Type::one_of(["continue"]));
        let effect = checked.effect();
        let frame = &mut exprs.scope.frame;
        if effect > Effect::Read {
            exprs.scope.summary.effect_switches.extend(frame.flow.switches.iter().cloned());
        }
        frame.flow = self.outside.clone();
        let index = frame.push(Step {
            name: step.name.as_ref().unwrap_or(&step.keyword).text.clone(),
            span: step.span().clone(),
            guard: self.outside.guard,
            when: self.when.as_ref().map(|when| when.expr.clone()),
            timeout,
            on_fail,
            is_fence: checked.is_fence(),
            effect,
            kind: checked.kind,
        });
        if let Some(name) = &step.name {
            let ty = limit_size(checked.ty, name, exprs.report);
            let binding = self.binding(name, index, ty, checked.origin, &checked.implies);
            self.declare(name, index, binding, exprs);
        }
        index
    }

    /// For a `stop` or a `break`: the steps below it run only if its condition was false. `is_switch` says whether the
    /// args in that condition count as switching those steps on.
    pub fn assume_skipped(&self, is_switch: bool, flow: &mut Flow) {
        match &self.when {
            Some(when) if is_switch => flow.assume(&when.if_false, &when.origin),
            Some(when) => flow.assume(&when.if_false, &Origin::default()),
            None => flow.is_dead = true,
        }
    }

    fn binding(&self, name: &Name, index: usize, ty: Type, mut origin: Origin, implies: &Facts) -> Binding {
        let mut present_when = self.outside.guarded_by.clone();
        let mut is_optional = self.step.on_fail.is_some();
        // A skipped vote still has a value: it keeps its whole list.
        if let Some(when) = self.when.as_ref().filter(|_| !matches!(self.step.kind, ast::StepKind::Vote(_))) {
            present_when = present_when.and(&when.if_true);
            origin.add_switches(&when.origin);
            // The condition `#false` gives no facts, so `present_when` alone would say that the step always runs.
            is_optional |= when.expr.as_constant().is_some_and(|holds| !holds.is_true());
        }
        Binding {
            span: name.span.clone(),
            slot: Slot::Steps(vec![index]),
            ty: if is_optional { ty.optional() } else { ty },
            implies: implies.and(&present_when),
            present_when,
            origin,
            is_settled: false,
        }
    }

    fn declare(&self, name: &Name, index: usize, binding: Binding, exprs: &mut ExprChecker) {
        use ast::StepKind::{Action, Agent, Call, Each, Invalid, Repeat, Vote};
        let key = identifier(&name.text);
        if let Some(first) = exprs.scope.frame.bindings.get(&key) {
            let diagnostic = exprs.report.error(&name.span, format!("`{}` is declared twice in this block", name.text));
            diagnostic.hint(format!("rename one; the other is at {}", first.span));
        }
        if matches!(self.step.kind, Agent(_) | Vote(_) | Action(_) | Call(_) | Each(_) | Repeat(_) | Invalid) {
            let depth = exprs.scope.depth();
            exprs.frame().gaps.add(key.clone(), depth, index);
        }
        exprs.frame().declare_step(key, binding);
    }
}

/// Returns `ty`, the type of `name`. If it is too deep or has too many fields, reports that and returns `any`.
pub fn limit_size(ty: Type, name: &Name, report: &mut Reporter) -> Type {
    let mut fields_left = MAX_FIELDS;
    if is_within(&ty, MAX_TYPE_DEPTH, &mut fields_left) {
        return ty;
    }
    let limit = format!("the limit of {MAX_TYPE_DEPTH} levels or {MAX_FIELDS} fields");
    report
        .error(&name.span, format!("the type of `{}` is past {limit}", name.text))
        .hint("pass on only the fields that are needed");
    Type::Any
}

fn is_within(ty: &Type, levels: usize, fields_left: &mut usize) -> bool {
    match ty {
        _ if levels == 0 => false,
        Type::Optional(inner) => is_within(inner, levels, fields_left),
        Type::List(inner) | Type::Map(inner) | Type::Indexed(inner, _) => is_within(inner, levels - 1, fields_left),
        Type::Record(record) => {
            *fields_left = fields_left.saturating_sub(record.fields.len());
            *fields_left > 0 && record.fields.values().all(|field| is_within(&field.ty, levels - 1, fields_left))
        }
        _ => true,
    }
}
