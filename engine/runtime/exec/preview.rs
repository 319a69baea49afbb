//! Works out what the steps of a `confirm` would publish, without running any.
//!
//! The checker guarantees that every input is known by now. An unknown condition counts as true, so that the preview
//! may show more than is published, but never less.

use std::collections::HashMap;
use std::ops::Range;

use super::ordered::turns;
use super::{ActionCall, Frame, Location, Result, StepContext, action};
use crate::language::compiler::Effect;
use crate::language::compiler::program::{Block, Confirm, Expr, StepKind};
use crate::language::expr::Value;
use crate::review::CoverageTracker;

type Calls = Vec<(Location, ActionCall)>;

pub fn publishing_calls(ctx: StepContext<'_>, confirm: &Confirm, block: &Block) -> Result<Calls> {
    let mut calls = Vec::new();
    let location = Location { catches_failures: false, ..ctx.location.block() };
    walk(ctx.at(&location), block, confirm.body.clone(), &mut calls)?;
    // A `confirm` runs after all steps above it, so the run's gaps are complete.
    let gaps = ctx.run.output.gaps();
    let tracker: CoverageTracker = ctx.run.output.progress().iter().collect();
    let coverage = if tracker.has_review() { tracker.coverage().notice() } else { String::new() };
    for (_, call) in &mut calls {
        call.gaps.clone_from(&gaps);
        call.coverage.clone_from(&coverage);
    }
    Ok(calls)
}

fn walk(ctx: StepContext<'_>, block: &Block, steps: Range<usize>, calls: &mut Calls) -> Result<()> {
    // For each guard met so far, whether its steps may run when it is false and when it is true.
    let mut arms: HashMap<usize, [bool; 2]> = HashMap::new();
    for index in steps {
        let step = block.step(index);
        let catches_failures = ctx.location.catches_failures || step.on_fail.is_some();
        let location = Location { catches_failures, ..ctx.location.step(&step.name) };
        let inner = ctx.at(&location);
        let is_open =
            step.guard.is_none_or(|guard| arms.get(&guard.step).is_none_or(|arms| arms[usize::from(guard.expects)]));
        let matters = step.effect == Effect::Publish || matches!(step.kind, StepKind::When(_));
        // A nested `confirm` previews its own steps when it is reached.
        if !is_open || !matters || known_condition(inner, step.when.as_ref())? == Some(false) {
            arms.insert(index, [false; 2]);
            continue;
        }
        match &step.kind {
            StepKind::When(condition) => {
                arms.insert(index, known_condition(inner, Some(condition))?.map_or([true; 2], |holds| [!holds, holds]));
            }
            StepKind::Action(action) => calls.push((location.clone(), action::build_call(inner, action)?)),
            StepKind::Call(call) => {
                let input = |input: &Expr| if input.is_settled { inner.value(input) } else { Ok(Value::from(())) };
                let frame = Frame::new(None, call.inputs.iter().map(input).collect::<Result<_, _>>()?, &call.body);
                walk(inner.in_frame(&frame), &call.body, 0..call.body.steps().count(), calls)?;
            }
            StepKind::Each(each) if each.list.is_settled => {
                for (index, (location, item)) in turns(&location, &each.item, inner.items(&each.list)?)?.enumerate() {
                    let frame = Frame::new(Some(ctx.frame), vec![item, index.into()], &each.body);
                    let inner = ctx.in_frame(&frame).at(&location);
                    if known_condition(inner, each.filter.as_ref())? != Some(false) {
                        walk(inner, &each.body, 0..each.body.steps().count(), calls)?;
                    }
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn known_condition(ctx: StepContext<'_>, condition: Option<&Expr>) -> Result<Option<bool>> {
    condition.filter(|condition| condition.is_settled).map(|condition| ctx.holds(Some(condition))).transpose()
}
