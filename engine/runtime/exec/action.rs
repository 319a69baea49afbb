//! Runs an `action` step.

use std::time::Duration;

use super::{ActionCall, Failure, FailureKind, Result, StepContext, Work, coverage, leaf, permission};
use crate::language::compiler::Effect;
use crate::language::compiler::program::Action;
use crate::language::expr::{Value, value};
use crate::util::digest::Digest;
use crate::util::mutex::MutexExt;

pub async fn run(ctx: StepContext<'_>, action: &Action, timeout: Option<Duration>) -> Result<Value> {
    let mut call = build_call(ctx, action)?;
    let inputs = identity(&call);
    permission::require_trust(ctx, &call).await?;
    match action.signature.effect {
        Effect::Publish => call = approved_call(ctx, call.digest())?,
        Effect::Run => call.is_declined = !permission::may_run(ctx, &call, &ctx.key(inputs.clone())).await?,
        _ => {}
    }
    let value = leaf::run(ctx, Work::Action(&call), inputs, timeout).await?;
    permission::observe(ctx, &value);
    coverage::note_loaded(ctx, &value);
    Ok(value)
}

pub fn build_call(ctx: StepContext<'_>, action: &Action) -> Result<ActionCall> {
    Ok(ActionCall::new(action.signature.clone(), ctx.record(&action.inputs)?))
}

/// Takes the exact call that the user approved. Its path is not enough, since both arms of a `when` may share one.
fn approved_call(ctx: StepContext<'_>, inputs: String) -> Result<ActionCall> {
    let call = ctx.run.approved.lock_unpoisoned().remove(&ctx.key(inputs));
    call.unwrap_or_else(|| {
        Err(ctx.failed(Failure::new(FailureKind::Usage, "this was not shown, so it is not published")))
    })
}

/// The hash that identifies a call in the journal. An effect's inputs are left out, so that it is not repeated when
/// they are replayed with a secret hidden. Absent inputs are left out too, so that an action can gain an optional one.
fn identity(call: &ActionCall) -> String {
    let given =
        value::pairs(&call.inputs).filter(|(_, input)| call.signature.effect == Effect::Read && !input.is_none());
    Digest::of([call.signature.name, &value::digest(&Value::from_pairs(given))])
}
