//! Works out what the steps of a `confirm` would publish, without running any.
//!
//! The checker has made sure that every input is known by now. A condition that is not counts as true, so that more
//! may be shown than is published, and never less.

use std::collections::HashMap;
use std::ops::Range;

use super::evaluate::At;
use super::frame::Frame;
use super::ordered::turns;
use super::site::Site;
use super::{ActionCall, Halt};
use crate::language::compiler::Effect;
use crate::language::compiler::program::{Block, Confirm, Expr, StepKind};
use crate::language::expr::Value;
use crate::review::Ledger;

type Calls = Vec<(Site, ActionCall)>;

impl At<'_> {
    pub fn foresee(self, confirm: &Confirm, block: &Block) -> Result<Calls, Halt> {
        let mut calls = Vec::new();
        let site = Site { is_guarded: false, ..self.site.block() };
        At { site: &site, ..self }.walk(block, confirm.body.clone(), &mut calls)?;
        // A fence runs after all above it, so the run's gaps are complete.
        let gaps = self.run.outlet.gaps();
        let ledger: Ledger = self.run.outlet.progress().iter().collect();
        let coverage = if ledger.has_review() { ledger.coverage().notice() } else { String::new() };
        for (_, call) in &mut calls {
            call.gaps.clone_from(&gaps);
            call.coverage.clone_from(&coverage);
        }
        Ok(calls)
    }

    fn walk(self, block: &Block, steps: Range<usize>, calls: &mut Calls) -> Result<(), Halt> {
        // For each guard met so far, whether its steps may run when it is false and when it is true.
        let mut arms: HashMap<usize, [bool; 2]> = HashMap::new();
        for index in steps {
            let step = block.step(index);
            let is_guarded = self.site.is_guarded || step.on_fail.is_some();
            let site = Site { is_guarded, ..self.site.step(&step.name) };
            let at = At { site: &site, ..self };
            let is_open = step
                .guard
                .is_none_or(|guard| arms.get(&guard.step).is_none_or(|arms| arms[usize::from(guard.expects)]));
            let matters = step.effect == Effect::Publish || matches!(step.kind, StepKind::When(_));
            // A `confirm` in here shows its own steps when its turn comes.
            if !is_open || !matters || at.known(step.when.as_ref())? == Some(false) {
                arms.insert(index, [false; 2]);
                continue;
            }
            match &step.kind {
                StepKind::When(condition) => {
                    arms.insert(index, at.known(Some(condition))?.map_or([true; 2], |holds| [!holds, holds]));
                }
                StepKind::Action(action) => calls.push((site.clone(), at.action_call(action)?)),
                StepKind::Call(call) => {
                    let input = |input: &Expr| if input.is_settled { at.value(input) } else { Ok(Value::from(())) };
                    let frame = Frame::new(None, call.inputs.iter().map(input).collect::<Result<_, _>>()?, &call.body);
                    At { frame: &frame, ..at }.walk(&call.body, 0..call.body.steps().count(), calls)?;
                }
                StepKind::Each(each) if each.list.is_settled => {
                    for (index, (site, item)) in turns(&site, at.items(&each.list)?)?.enumerate() {
                        let frame = Frame::new(Some(self.frame), vec![item, index.into()], &each.body);
                        let at = At { frame: &frame, site: &site, ..self };
                        if at.known(each.filter.as_ref())? != Some(false) {
                            at.walk(&each.body, 0..each.body.steps().count(), calls)?;
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn known(self, condition: Option<&Expr>) -> Result<Option<bool>, Halt> {
        condition.filter(|condition| condition.is_settled).map(|condition| self.holds(Some(condition))).transpose()
    }
}
