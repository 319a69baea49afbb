//! `when` and `else`.

use std::rc::Rc;

use indexmap::IndexMap;

use super::Checker;
use super::frame::{Binding, Flow, Origin};
use super::step::{Built, Opened};
use crate::language::compiler::ast;
use crate::language::compiler::program::{Guard, Slot, StepKind};
use crate::language::expr::{Facts, Type};

/// What a run of guarded steps leaves behind.
pub struct Arm {
    pub bindings: IndexMap<String, Binding>,
    flow: Flow,
}

impl Checker<'_> {
    pub(super) fn when(&mut self, opened: Opened, when: &ast::When) {
        let condition = self.expression(&when.condition);
        let step = self.add(&opened, Built::new(StepKind::When(condition.expr.clone()), Type::Bool));
        let mut arm =
            |expects, facts, steps| self.arm(&opened, Guard { step, expects }, facts, &condition.origin, steps);
        let then = arm(true, &condition.if_true, &when.then);
        let otherwise = arm(false, &condition.if_false, &when.otherwise);

        let takes_an_arm = opened.when.is_none();
        let mut bindings = then.bindings;
        for (name, mut second) in otherwise.bindings {
            if let Some(first) = bindings.get(&name) {
                let ty = first.ty(&then.flow.known).join(&second.ty(&otherwise.flow.known));
                if let (Slot::Steps(earlier), Slot::Steps(steps)) = (&first.slot, &mut second.slot) {
                    steps.extend(earlier);
                }
                second.origin.switches.extend(first.origin.switches.iter().chain(&condition.origin.switches).cloned());
                second = Binding {
                    ty: if takes_an_arm { ty } else { ty.optional() },
                    present_when: opened.outside.guarded_by.clone(),
                    implies: Facts::default(),
                    origin: Origin { consent: None, ..second.origin },
                    ..second
                };
            }
            bindings.insert(name, second);
        }
        self.frame().bindings.extend(bindings);

        let flow = &mut self.frame().flow;
        match (then.flow, otherwise.flow) {
            _ if !takes_an_arm => {}
            (dead, live) | (live, dead) if dead.is_dead => {
                *flow = Flow { guard: flow.guard, guarded_by: flow.guarded_by.clone(), ..live };
            }
            (then, otherwise) if Rc::ptr_eq(&then.results, &otherwise.results) => {}
            (then, otherwise) => flow.results = Rc::new(&*then.results & &*otherwise.results),
        }
    }

    /// Checks steps that run only under `guard`, where `facts` hold. Their names are out of scope afterwards.
    pub(super) fn arm(
        &mut self,
        opened: &Opened,
        guard: Guard,
        facts: &Facts,
        origin: &Origin,
        steps: &[ast::Step],
    ) -> Arm {
        let outside = self.frame().flow.clone();
        let declared = self.frame().bindings.len();
        let conditions = opened.when.iter().map(|when| (&when.if_true, &when.origin)).chain([(facts, origin)]);
        for (facts, origin) in conditions {
            self.assume(facts, origin);
            let flow = &mut self.frame().flow;
            flow.guarded_by = flow.guarded_by.and(facts);
        }
        self.frame().flow.guard = Some(guard);
        self.steps(steps);
        let frame = self.frame();
        Arm { bindings: frame.bindings.split_off(declared), flow: std::mem::replace(&mut frame.flow, outside) }
    }
}
