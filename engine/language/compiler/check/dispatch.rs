//! Walks the steps of a block, and calls the function for each kind of step.
//!
//! All recursion passes through here: nested steps, the bodies of called formations, and formations named as types.

use std::mem;
use std::sync::Arc;

use super::expression::ExprChecker;
use super::frame::Origin;
use super::instances::{Argument, CallSite, Instance, Instances};
use super::report::Reporter;
use super::scope::Publishing;
use super::step::{CheckSteps, CheckedKind, OpenStep};
use super::typed::Typed;
use super::types::{Shapes, TypeSource};
use super::{action, agent, branch, confirm, data, formation, gate, loops, passage, result, vote};
use crate::language::compiler::ast;
use crate::language::compiler::link::Formation;
use crate::language::compiler::program::{Block, Call, Consent, StepKind};
use crate::language::expr::Type;
use crate::language::expr::value::identifier;
use crate::language::syntax::{Name, Span};

const MAX_DEPTH: usize = 64;

#[derive(Default)]
pub struct StepChecker {
    pub shapes: Shapes,
    pub instances: Instances,
    /// How many blocks and calls are around the current step.
    depth: usize,
    /// The greatest `depth` so far in the current formation.
    max_depth: usize,
}

impl StepChecker {
    /// Checks `steps`, and adds them to the innermost block of `exprs`.
    pub fn check(&mut self, steps: &[ast::Step], exprs: &mut ExprChecker) {
        if steps.first().is_some_and(|first| self.may_nest(1, first.span(), exprs.report)) {
            exprs.scope.step_names.extend(steps.iter().filter_map(|step| Some(identifier(&step.name.as_ref()?.text))));
            self.depth += 1;
            steps.iter().for_each(|step| self.step(step, exprs));
            self.depth -= 1;
        }
    }

    /// Checks those of `formations` that nothing has called, and returns their bodies.
    pub fn uncalled<'f>(
        &mut self,
        formations: impl Iterator<Item = &'f Formation>,
        exprs: &mut ExprChecker,
    ) -> Vec<Arc<Block>> {
        self.instances.clear();
        let mut bodies = Vec::new();
        for formation in formations {
            if !self.instances.is_checked(formation) {
                bodies.extend(self.standalone(formation, &formation.name, exprs).map(|instance| instance.body));
            }
        }
        bodies
    }

    fn step(&mut self, step: &ast::Step, exprs: &mut ExprChecker) {
        let open = OpenStep::new(step, exprs);
        let nested: &mut CheckSteps = &mut |steps, exprs| self.check(steps, exprs);
        let checked = match &step.kind {
            // These kinds add the step themselves, because they have more to do afterwards.
            ast::StepKind::When(when) => return branch::check(open, when, exprs, nested),
            ast::StepKind::Confirm(confirm) => return confirm::check(open, confirm, exprs, nested),
            ast::StepKind::Break { reason } => return loops::check_break(open, reason.as_ref(), exprs),
            ast::StepKind::End(ending, message) => return result::check_end(open, *ending, message.as_ref(), exprs),
            ast::StepKind::Result(values) => return result::check(open, values, exprs),

            ast::StepKind::Each(each) => loops::check_each(each, exprs, nested),
            ast::StepKind::Repeat(repeat) => loops::check_repeat(step, repeat, exprs, nested),
            ast::StepKind::Call(call) => self.call(call, exprs).unwrap_or_else(|| CheckedKind::invalid(step)),
            ast::StepKind::Action(action) => action::check(action, exprs).unwrap_or_else(|| CheckedKind::invalid(step)),
            ast::StepKind::Agent(agent) => agent::check(agent, self, exprs),
            ast::StepKind::Vote(vote) => vote::check(&open, vote, exprs),
            ast::StepKind::Gate(cases) => gate::check(step, cases, exprs),
            ast::StepKind::Let(value) => {
                let Typed { expr, ty, origin, if_true, .. } = data::check(value, None, exprs);
                CheckedKind { kind: StepKind::Let(expr), ty, origin, implies: if_true }
            }
            ast::StepKind::Text(text) => {
                CheckedKind::new(StepKind::Text(passage::body(text, exprs).expr), Type::String)
            }
            ast::StepKind::Print { passage, is_closing } => {
                let text = passage::body(passage, exprs).expr;
                CheckedKind::new(StepKind::Print { text, is_closing: *is_closing }, Type::None)
            }
            ast::StepKind::Invalid => CheckedKind::invalid(step),
        };
        open.add(checked, exprs);
    }

    fn call(&mut self, call: &ast::Invocation, exprs: &mut ExprChecker) -> Option<CheckedKind> {
        let formation = formation::find(call, exprs)?;
        let inputs = formation::arguments(formation, call, self, exprs);
        let publishing = match exprs.scope.publishing {
            Publishing::Confirmed { .. } => Publishing::ConfirmedByCaller,
            other => other,
        };
        let argument =
            |it: &Typed| Argument { ty: it.ty.clone(), origin: it.origin.clone(), is_settled: it.expr.is_settled };
        let arguments = inputs.iter().map(argument).collect();
        let site = CallSite { arguments, publishing, is_inferring: exprs.report.is_inferring };
        let instance = self.instance(formation, site, &call.target, exprs)?;
        exprs.scope.summary.add(instance.summary);
        let inputs = inputs.into_iter().map(|input| input.expr).collect();
        let kind = StepKind::Call(Call { formation: call.target.text.clone(), inputs, body: instance.body });
        Some(CheckedKind { origin: instance.origin, ..CheckedKind::new(kind, instance.ty) })
    }

    /// Checks a formation without a caller. Its inputs have their declared types, and it may publish.
    fn standalone(&mut self, formation: &Formation, mention: &Name, exprs: &mut ExprChecker) -> Option<Instance> {
        self.instances.enter(formation, mention, exprs.report)?;
        let argument = |input| Argument {
            ty: formation::declared_input(formation, input, self, exprs).ty,
            origin: Origin { consent: Some(Consent::Any(Vec::new())), ..Origin::default() },
            is_settled: true,
        };
        let arguments = formation.item.inputs.iter().map(argument).collect();
        self.instances.leave();
        let publishing = Publishing::ConfirmedByCaller;
        let site = CallSite { arguments, publishing, is_inferring: exprs.report.is_inferring };
        self.instance(formation, site, mention, exprs)
    }

    /// The formation's body as checked for `site`. An earlier check is reused if its call site is equal.
    fn instance(
        &mut self,
        formation: &Formation,
        site: CallSite,
        mention: &Name,
        exprs: &mut ExprChecker,
    ) -> Option<Instance> {
        if let Some(instance) = self.instances.get(formation, &site) {
            return self.may_nest(instance.levels, &mention.span, exprs.report).then_some(instance);
        }
        self.instances.require_room(formation, mention, exprs.report)?;
        self.instances.enter(formation, mention, exprs.report)?;
        let outer_max_depth = mem::replace(&mut self.max_depth, self.depth);
        let mut inner = exprs.in_namespace(&formation.namespace);
        formation::declare_inputs(formation, &site, &mut inner);
        self.check(&formation.item.steps, &mut inner);
        let origin = inner.scope.frame.origin();
        let (body, ty) = inner.scope.frame.finish();
        let levels = self.max_depth - self.depth;
        let instance = Instance { body: Arc::new(body), ty, origin, summary: inner.scope.summary, levels };
        self.max_depth = self.max_depth.max(outer_max_depth);
        self.instances.leave();
        self.instances.insert(formation, site, instance.clone());
        Some(instance)
    }

    /// Whether `levels` more levels of blocks stay within the limit. If not, reports that at `span`.
    fn may_nest(&mut self, levels: usize, span: &Span, report: &mut Reporter) -> bool {
        if self.depth + levels > MAX_DEPTH {
            let message = format!("blocks and calls are nested deeper than the limit of {MAX_DEPTH}");
            report.error(span, message).hint("make the formations flatter");
            return false;
        }
        self.max_depth = self.max_depth.max(self.depth + levels);
        true
    }
}

impl TypeSource for StepChecker {
    fn shapes(&mut self) -> &mut Shapes {
        &mut self.shapes
    }

    fn result_type(&mut self, formation: &Formation, mention: &Name, exprs: &mut ExprChecker) -> Type {
        let instance = exprs.inferring(true, |exprs| self.standalone(formation, mention, exprs));
        instance.map_or(Type::Any, |instance| instance.ty)
    }
}
