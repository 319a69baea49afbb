//! Runs a `repeat` step.

use super::block::RunBlock;
use super::carry::Carried;
use super::output::OutputBuffer;
use super::{Failure, FailureKind, Frame, Location, Result, StepContext};
use crate::language::compiler::program::Repeat;
use crate::language::expr::{SizeBudget, Value, value};
use crate::review::GapKind;
use crate::util::limits::ROUNDS;

pub async fn run(ctx: StepContext<'_>, repeat: &Repeat, run_block: RunBlock) -> Result<Value> {
    let max = ctx.count(&repeat.max, 1)?;
    if max > ROUNDS.count() {
        let message = format!("`max={max}` is more than the limit of {ROUNDS} rounds");
        let failure = Failure::new(FailureKind::Limit, message).hint(format!("lower it, or {}", ROUNDS.raise()));
        return Err(ctx.location.failed_at(repeat.max.span.clone(), failure));
    }
    let mut carried = Carried::first(ctx, &repeat.carries)?;
    let mut rounds = Vec::new();
    let mut count = 0;
    let mut converged = false;
    let mut break_reason = None;
    while count < max && !converged && break_reason.is_none() {
        count += 1;
        ctx.count_step().await?;
        let round = ctx.location.turn(count, count).labelled((count > 1).then(|| format!("round {count}")));
        let location = Location { output: OutputBuffer::buffered(&ctx.location.output), ..round };
        location.output.open();
        let locals = carried.after([count.into(), rounds.clone().into()]);
        let frame = Frame::new(Some(ctx.frame), locals, &repeat.body);
        let ended = run_block(ctx.in_frame(&frame).at(&location), &repeat.body).await?;

        let results = frame.results(&repeat.body, ended.end);
        carried.update(ctx.location, &repeat.carries, &results)?;
        let result = frame.yielded(&repeat.body, ended.end);
        ctx.check_size(result.as_ref(), &mut SizeBudget::default())?;
        rounds.extend(result);
        break_reason = ended.break_reason;
        let has_failed =
            location.output.gaps().iter().any(|gap| matches!(gap.kind, GapKind::Failed | GapKind::Abstained));
        if let Some(until) = repeat.until.as_ref().filter(|_| break_reason.is_none() && !has_failed) {
            let mut locals = carried.after([rounds.clone().into()]);
            locals.extend(repeat.result_keys.iter().map(|key| Value::from(results.get(key).cloned())));
            let frame = Frame::with_locals(Some(&frame), locals);
            converged = ctx.in_frame(&frame).at(&location).holds(Some(until))?;
        }
    }
    let reason = break_reason.as_deref().unwrap_or(if converged { "converged" } else { "max" });
    let own = [
        ("last", rounds.last().cloned().into()),
        ("rounds", rounds.into()),
        ("count", count.into()),
        ("converged", converged.into()),
        ("reason", reason.into()),
    ];
    Ok(value::with(&value::record(own), carried.0))
}
