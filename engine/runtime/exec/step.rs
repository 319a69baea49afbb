//! Runs a step: applies its guard, `when=` and `on-fail=`, and dispatches on its kind.

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};

use super::block::{self, BlockEnd};
use super::frame::StepResult;
use super::ordered::ExitAt;
use super::{
    EarlyExit, Event, Frame, Location, Result, StepContext, action, agent, confirm, each, fetch, repeat, timeout, vote,
};
use crate::language::compiler::program::{Block, Call, Ending, Expr, Step, StepKind};
use crate::language::expr::{SizeBudget, Value, value};
use crate::review::GapKind;

/// Boxed, because blocks nest: `call`, `each` and `repeat` come back here for their bodies.
pub fn run_block<'f>(ctx: StepContext<'f>, block: &'f Block) -> BoxFuture<'f, Result<BlockEnd, ExitAt>> {
    let run_step = move |index: usize, location: Location| async move {
        let ctx = ctx.at(&location);
        run_or_skip(ctx, block, index).await.map_err(|exit| fetch::reject_unfetched(ctx, exit))
    };
    Box::pin(block::schedule(block, ctx.location, run_step))
}

/// Returns false if the step was skipped.
async fn run_or_skip(ctx: StepContext<'_>, block: &Block, index: usize) -> Result<bool> {
    let step = block.step(index);
    if step.guard.is_some_and(|guard| !ctx.frame.passes(guard)) {
        return Ok(false);
    }
    ctx.count_step().await?;
    let decide = || ready(step.when.as_ref().map_or(Ok(true), |when| ctx.decide(when)));
    let is_wanted = fetch::retry_after_fetch(ctx, None, decide).await?;
    let continues = is_wanted && ctx.optional(step.on_fail.as_ref())?.is_some();
    let location = Location { catches_failures: ctx.location.catches_failures || continues, ..ctx.location.clone() };
    let inner = ctx.at(&location);
    let outcome = match &step.kind {
        StepKind::Vote(vote) if !is_wanted => vote::keep_all(ctx, vote),
        _ if !is_wanted => return Ok(false),
        StepKind::Each(_) | StepKind::Repeat(_) | StepKind::Vote(_) => perform(inner, block, step).await,
        // Any other step evaluates every expression before it does anything, so it can safely start again.
        _ => fetch::retry_after_fetch(inner, step.timeout.as_ref(), || perform(inner, block, step)).await,
    };
    let (value, error) = match outcome {
        Ok(value) => (value, None),
        Err(exit) if continues => (Value::from(()), Some(ctx.catch(exit, GapKind::Failed)?)),
        Err(exit) => return Err(exit),
    };
    let output = &ctx.location.output;
    ctx.frame.set(index, StepResult { value, error, gaps: output.gaps(), progress: output.progress() });
    Ok(true)
}

/// The futures of steps that wait are boxed, so that those of the many other steps stay small.
async fn perform(ctx: StepContext<'_>, block: &Block, step: &Step) -> Result<Value> {
    let timeout = ctx.duration(step.timeout.as_ref())?;
    let none = Value::from(());
    match &step.kind {
        StepKind::Agent(agent) => agent::run(ctx, agent, timeout).boxed().await,
        StepKind::Action(action) => action::run(ctx, action, timeout).boxed().await,
        StepKind::Vote(vote) => vote::run(ctx, vote).boxed().await,
        StepKind::Confirm(confirm) => confirm::run(ctx, confirm, &step.name, block).boxed().await,
        StepKind::Call(call) => timeout::within(ctx, timeout, run_call(ctx, call)).boxed().await,
        StepKind::Each(each) => timeout::within(ctx, timeout, each::run(ctx, each, run_block)).boxed().await,
        StepKind::Repeat(repeat) => timeout::within(ctx, timeout, repeat::run(ctx, repeat, run_block)).boxed().await,
        StepKind::Gate { cases, otherwise } => gate(ctx, cases, otherwise),
        StepKind::Let(expr) => ctx.value(expr),
        StepKind::When(condition) => Ok(ctx.decide(condition)?.into()),
        StepKind::Text(text) => Ok(value::to_text(&ctx.value(text)?).into()),
        StepKind::Result(fields) => ctx.record(fields),
        StepKind::Break { .. } => Ok(none),
        StepKind::Print { text, is_closing } => {
            let text = value::to_text(&ctx.value(text)?);
            if *is_closing {
                ctx.location.output.send(Event::Closing { has_agents: ctx.run.has_agents() });
            }
            ctx.location.output.send(Event::Printed(text));
            Ok(none)
        }
        StepKind::End(ending, message) => {
            let message = ctx.text(message.as_ref())?;
            if let (Ending::Stop, Some(message)) = (ending, &message) {
                ctx.location.output.send(Event::Printed(message.clone()));
            }
            Err(EarlyExit::Ended(*ending, message.unwrap_or_default()))
        }
    }
}

fn gate(ctx: StepContext<'_>, cases: &[(Value, Expr)], otherwise: &Value) -> Result<Value> {
    for (value, condition) in cases {
        if ctx.decide(condition)? {
            return Ok(value.clone());
        }
    }
    Ok(otherwise.clone())
}

async fn run_call(ctx: StepContext<'_>, call: &Call) -> Result<Value> {
    let inputs = call.inputs.iter().map(|input| ctx.value(input)).collect::<Result<_, _>>()?;
    let frame = Frame::new(None, inputs, &call.body);
    let ended = run_block(ctx.in_frame(&frame), &call.body).await?;
    let result = frame.yielded(&call.body, ended.end);
    ctx.check_size(result.as_ref(), &mut SizeBudget::default())?;
    Ok(result.into())
}
