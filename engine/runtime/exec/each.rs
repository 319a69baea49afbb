//! Runs an `each` step.

use std::sync::Mutex;

use indexmap::IndexMap;

use super::block::RunBlock;
use super::carry::Carried;
use super::ordered::{self, turns};
use super::{Frame, Location, Result, StepContext};
use crate::language::compiler::program::Each;
use crate::language::expr::{SizeBudget, Value};
use crate::util::mutex::MutexExt;

pub async fn run(ctx: StepContext<'_>, each: &Each, run_block: RunBlock) -> Result<Value> {
    let items = turns(ctx.location, &each.item, ctx.items(&each.list)?)?;
    let items = items.enumerate().map(|(index, (location, item))| (location, [item, index.into()]));
    let budget = &Mutex::new(SizeBudget::default());
    if !each.in_turn {
        let window = each.jobs.as_ref().map_or(Ok(ctx.run.window()), |jobs| ctx.count(jobs, 1))?;
        let turn = |location: Location, item| async move {
            let mut carried = Carried(IndexMap::new());
            let (result, _) = run_item(ctx.at(&location), each, item, &mut carried, run_block).await?;
            ctx.check_size(result.as_ref(), &mut budget.lock_unpoisoned())?;
            Ok(result)
        };
        return Ok(ordered::map(ctx.location, items, window, turn).await?.into_iter().flatten().collect());
    }
    let mut carried = Carried::first(ctx, &each.carries)?;
    let mut results = Vec::new();
    for (location, item) in items {
        let (result, is_last) = run_item(ctx.at(&location), each, item, &mut carried, run_block).await?;
        // Every turn's result holds the carries, which mostly stay the same, so their sizes are not added up.
        if each.carries.is_empty() {
            ctx.check_size(result.as_ref(), &mut budget.lock_unpoisoned())?;
        } else {
            ctx.check_size(result.as_ref(), &mut SizeBudget::default())?;
        }
        results.extend(result);
        if is_last {
            break;
        }
    }
    Ok(results.into())
}

/// Runs the body for `[item, index]`. Returns what the body yields, if anything, and whether it ended the loop.
async fn run_item(
    ctx: StepContext<'_>,
    each: &Each,
    item: [Value; 2],
    carried: &mut Carried,
    run_block: RunBlock,
) -> Result<(Option<Value>, bool)> {
    ctx.count_step().await?;
    let frame = Frame::new(Some(ctx.frame), carried.after(item.clone()), &each.body);
    let body = ctx.in_frame(&frame);
    if !body.holds(each.filter.as_ref())? {
        return Ok((None, false));
    }
    if each.body.steps().next().is_none() {
        let [item, _] = item;
        return Ok((Some(item), false));
    }
    let ended = run_block(body, &each.body).await?;
    if !each.carries.is_empty() {
        carried.update(ctx.location, &each.carries, &frame.results(&each.body, ended.end))?;
    }
    Ok((frame.yielded(&each.body, ended.end), ended.break_reason.is_some()))
}
