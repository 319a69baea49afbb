//! What all steps share: `when=`, `timeout=`, a name, and a place in the DAG.

use std::rc::Rc;

use super::Checker;
use super::expression::Typed;
use super::frame::{Binding, Flow, Frame, Origin, Results};
use crate::language::compiler::Effect;
use crate::language::compiler::ast;
use crate::language::compiler::program::{self, Block, Ending, Expr, Slot, Step, StepKind};
use crate::language::expr::value::identifier;
use crate::language::expr::{Facts, Type, Value};
use crate::language::syntax::{Entry, Name, Span};

const MAX_DEPTH: usize = 64;
/// A value that holds another twice doubles in size with each step, without taking any memory until it is printed.
const MAX_FIELDS: usize = 100_000;

/// A step's own part, checked.
pub struct Built {
    pub kind: StepKind,
    pub ty: Type,
    pub is_fence: bool,
    pub effect: Effect,
    /// For a value that is computed from others: what it inherits.
    pub origin: Origin,
    pub implies: Facts,
}

impl Built {
    pub fn new(kind: StepKind, ty: Type) -> Self {
        Self { kind, ty, is_fence: false, effect: Effect::Read, origin: Origin::default(), implies: Facts::default() }
    }

    /// A step that holds `body`, and is a fence if anything in there is one.
    pub fn around(body: &Block, ty: Type) -> impl FnOnce(StepKind) -> Self + use<> {
        let is_fence = body.holds_fence();
        let effect = body.effect();
        move |kind| Self { is_fence, effect, ..Self::new(kind, ty) }
    }

    /// Stands in for a step that was reported.
    pub fn invalid(step: &ast::Step) -> Self {
        Self::new(StepKind::Let(Expr::constant(Value::from(()), step.span().clone())), Type::Any)
    }
}

/// A step whose `when=` has been checked, and is assumed until the step is added.
pub struct Opened<'s> {
    pub step: &'s ast::Step,
    pub when: Option<Typed>,
    pub outside: Flow,
}

impl Checker<'_> {
    pub(super) fn steps(&mut self, steps: &[ast::Step]) {
        if steps.first().is_some_and(|first| self.may_nest(1, first.span())) {
            self.scope.written.extend(steps.iter().filter_map(|step| Some(identifier(&step.name.as_ref()?.text))));
            self.depth += 1;
            steps.iter().for_each(|step| self.step(step));
            self.depth -= 1;
        }
    }

    /// Whether this many more levels of blocks are within the limit.
    pub(super) fn may_nest(&mut self, levels: usize, span: &Span) -> bool {
        if self.depth + levels > MAX_DEPTH {
            let message = format!("blocks and calls are nested deeper than the limit of {MAX_DEPTH}");
            self.error(span, message).hint("make the formations flatter");
            return false;
        }
        self.deepest = self.deepest.max(self.depth + levels);
        true
    }

    fn step(&mut self, step: &ast::Step) {
        let opened = self.open(step);
        let built = match &step.kind {
            ast::StepKind::When(when) => return self.when(opened, when),
            ast::StepKind::Confirm(confirm) => return self.confirm(opened, confirm),
            ast::StepKind::Break { reason } => return self.break_loop(opened, reason.as_ref()),
            ast::StepKind::End(ending, message) => return self.end(opened, *ending, message.as_ref()),
            ast::StepKind::Result(values) => return self.result(opened, values),
            ast::StepKind::Agent(agent) => self.agent_step(agent),
            ast::StepKind::Vote(vote) => self.vote(&opened, vote),
            ast::StepKind::Gate(cases) => self.gate(step, cases),
            ast::StepKind::Action(action) => self.action(step, action),
            ast::StepKind::Call(call) => self.call(step, call),
            ast::StepKind::Each(each) => self.each(each),
            ast::StepKind::Repeat(repeat) => self.repeat(step, repeat),
            ast::StepKind::Let(data) => {
                let Typed { expr, ty, origin, if_true, .. } = self.data(data);
                Built { origin, implies: if_true, ..Built::new(StepKind::Let(expr), ty) }
            }
            ast::StepKind::Text(passage) => Built::new(StepKind::Text(self.passage_body(passage).expr), Type::String),
            ast::StepKind::Print { passage, is_closing } => Built::new(
                StepKind::Print { text: self.passage_body(passage).expr, is_closing: *is_closing },
                Type::None,
            ),
            ast::StepKind::Invalid => Built::invalid(step),
        };
        self.add(&opened, built);
    }

    fn open<'s>(&mut self, step: &'s ast::Step) -> Opened<'s> {
        self.frame().flow.known.compact();
        let outside = self.frame().flow.clone();
        let when = step.when.as_ref().map(|when| self.expression(when));
        if let Some(when) = &when {
            self.assume(&when.if_true, &when.origin);
        }
        Opened { step, when, outside }
    }

    /// From here on `facts` hold, thanks to a condition of this origin.
    pub(super) fn assume(&mut self, facts: &Facts, origin: &Origin) {
        let flow = &mut self.frame().flow;
        flow.known = flow.known.and(facts);
        flow.switches.extend(origin.switches.iter().cloned());
    }

    /// Puts the step in the DAG, declares its name, and stops assuming its `when=`.
    pub(super) fn add(&mut self, opened: &Opened, built: Built) -> usize {
        let Opened { step, when, outside } = opened;
        let timeout = step.timeout.as_ref().map(|timeout| self.timeout(timeout));
        let on_fail = self.optional_value(step.on_fail.as_ref(), Type::one_of(["continue"]));
        let inside = std::mem::replace(&mut self.frame().flow, outside.clone());
        if built.effect > Effect::Read {
            self.effect_switches.extend(inside.switches);
        }
        let is_fallible = matches!(
            step.kind,
            ast::StepKind::Agent(_)
                | ast::StepKind::Vote(_)
                | ast::StepKind::Action(_)
                | ast::StepKind::Call(_)
                | ast::StepKind::Each(_)
                | ast::StepKind::Repeat(_)
                | ast::StepKind::Invalid
        );
        let runs_when = match when {
            Some(when) if !matches!(built.kind, StepKind::Vote(_)) => Some(when),
            _ => None,
        };
        let index = self.frame().push(Step {
            name: step.name.as_ref().unwrap_or(&step.keyword).text.clone(),
            span: step.span().clone(),
            guard: outside.guard,
            when: when.as_ref().map(|when| when.expr.clone()),
            timeout,
            on_fail,
            is_fence: built.is_fence,
            effect: built.effect,
            kind: built.kind,
        });
        let Some(name) = &step.name else { return index };

        let present_when = runs_when.map_or(outside.guarded_by.clone(), |when| outside.guarded_by.and(&when.if_true));
        // A condition that gives no facts, such as `#false`, can never be known to have held.
        let is_unsure = step.on_fail.is_some()
            || runs_when.is_some_and(|when| when.expr.as_constant().is_some_and(|holds| !holds.is_true()));
        let mut origin = built.origin;
        origin.switches.extend(runs_when.iter().flat_map(|when| when.origin.switches.iter().cloned()));
        let ty = self.bounded(built.ty, name);
        let binding = Binding {
            span: name.span.clone(),
            slot: Slot::Steps(vec![index]),
            ty: if is_unsure { ty.optional() } else { ty },
            implies: built.implies.and(&present_when),
            present_when,
            origin,
            is_settled: false,
        };
        self.declare(name, binding);
        if is_fallible {
            let depth = self.scope.depth();
            self.frame().gaps.add(identifier(&name.text), depth, index);
        }
        index
    }

    pub(super) fn bounded(&mut self, ty: Type, name: &Name) -> Type {
        let mut fields = MAX_FIELDS;
        if is_within(&ty, 2 * MAX_DEPTH, &mut fields) {
            return ty;
        }
        let limit = format!("the limit of {} levels or {MAX_FIELDS} fields", 2 * MAX_DEPTH);
        self.error(&name.span, format!("the type of `{}` is past {limit}", name.text))
            .hint("pass on only the fields that are needed");
        Type::Any
    }

    fn declare(&mut self, name: &Name, binding: Binding) {
        let key = identifier(&name.text);
        if let Some(first) = self.scope.frame.bindings.get(&key).map(|first| first.span.clone()) {
            self.error(&name.span, format!("`{}` is declared twice in this block", name.text))
                .hint(format!("rename one; the other is at {first}"));
        }
        self.frame().declare_step(key, binding);
    }

    pub(super) fn timeout(&mut self, entry: &Entry) -> Expr {
        let timeout = self.value(entry).expr;
        if timeout.as_constant().is_some_and(|constant| program::duration(constant).is_none()) {
            self.error(&entry.span, "this is not a length of time")
                .hint("write seconds, or \"500ms\", \"90s\", \"5m\"");
        }
        timeout
    }

    fn end(&mut self, opened: Opened, ending: Ending, message: Option<&ast::Passage>) {
        let message = message.map(|message| self.passage_body(message).expr);
        self.add(&opened, Built { is_fence: true, ..Built::new(StepKind::End(ending, message), Type::None) });
        // Refusing a combination of flags turns nothing on, but stopping for want of one does.
        self.go_on_unless(opened.when.as_ref(), ending == Ending::Stop);
    }

    /// Below a `stop` or a `break`, its condition was false.
    pub(super) fn go_on_unless(&mut self, condition: Option<&Typed>, is_switch: bool) {
        match condition {
            Some(condition) if is_switch => self.assume(&condition.if_false, &condition.origin),
            Some(condition) => self.assume(&condition.if_false, &Origin::default()),
            None => self.frame().flow.is_dead = true,
        }
    }

    fn result(&mut self, opened: Opened, values: &[(Name, ast::Data)]) {
        let mut checked = Vec::new();
        for (name, data) in values {
            if let ast::Data::Value(entry) = data {
                self.check_bare_result(name, entry);
            }
            let key = identifier(&name.text);
            let typed = self.data(data);
            let Results { types, switches, .. } = &mut self.frame().results;
            switches.extend(typed.origin.switches);
            types.entry(key.clone()).and_modify(|ty| *ty = ty.join(&typed.ty)).or_insert(typed.ty);
            checked.push((key, typed.expr));
        }
        let Frame { results, flow, .. } = self.frame();
        results.switches.extend(flow.switches.iter().cloned());
        let keys: Vec<String> = checked.iter().map(|(key, _)| key.clone()).collect();
        let index = self.add(&opened, Built::new(StepKind::Result(checked), Type::None));
        let frame = self.frame();
        frame.results.steps.push(index);
        if opened.when.is_none() {
            // It shares the set, which would then be copied.
            drop(opened);
            Rc::make_mut(&mut frame.flow.results).extend(keys);
        }
    }
}

/// Counts `fields` down.
fn is_within(ty: &Type, levels: usize, fields: &mut usize) -> bool {
    match ty {
        _ if levels == 0 => false,
        Type::Optional(inner) => is_within(inner, levels, fields),
        Type::List(inner) | Type::Map(inner) | Type::Indexed(inner, _) => is_within(inner, levels - 1, fields),
        Type::Record(record) => {
            *fields = fields.saturating_sub(record.fields.len());
            *fields > 0 && record.fields.values().all(|field| is_within(&field.ty, levels - 1, fields))
        }
        _ => true,
    }
}
