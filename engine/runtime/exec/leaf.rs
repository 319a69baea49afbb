//! Runs one leaf, which is an agent or an action, with its journal entry, job permit, timeout and events.

use std::time::Duration;

use super::timeout::timed_out;
use super::{
    ActionCall, Admission, Detail, EarlyExit, Entry, Event, Failure, Key, LeafContext, Outcome, Result, StepContext,
    Work,
};
use crate::language::compiler::Effect;
use crate::language::expr::Value;
use crate::review::{Gap, GapKind};
use crate::util::mutex::MutexExt;

/// `inputs` is a hash of the request. The timeout starts once the leaf has a permit, so that queueing cannot fail a step.
pub async fn run(ctx: StepContext<'_>, work: Work<'_>, inputs: String, timeout: Option<Duration>) -> Result<Value> {
    let key = ctx.key(inputs);
    let outcome = match ctx.recall(&key)? {
        Some(Entry::Done(outcome)) => outcome,
        Some(Entry::Failed(failure)) => return Err(ctx.failed(failure)),
        begun => {
            let outcome = attempt(ctx, work, timeout, &key, begun.is_some()).await?;
            ctx.remember(&key, Entry::Done(outcome.clone()))?;
            outcome
        }
    };
    if let Work::Action(call) = work {
        ctx.run.world.actions.note(call, &outcome.value);
    }
    if outcome.ungrounded > 0 {
        ctx.emit(Event::Ungrounded(outcome.ungrounded));
    }
    for gap in outcome.gaps {
        ctx.location.output.send(Event::Gap(Gap { label: ctx.location.label(), ..gap }));
    }
    Ok(outcome.value)
}

async fn attempt(
    ctx: StepContext<'_>,
    work: Work<'_>,
    timeout: Option<Duration>,
    key: &Key,
    was_interrupted: bool,
) -> Result<Outcome> {
    let declined;
    let work = match (ctx.run.world.policy.admit(work, &ctx.location.path), work) {
        (Admission::Granted, work) => work,
        (Admission::Declined, Work::Action(call)) => {
            declined = ActionCall { is_declined: true, ..call.clone() };
            Work::Action(&declined)
        }
        (Admission::Declined | Admission::Deferred, _) => return Err(EarlyExit::Deferred),
        (Admission::Refused(failure), _) => return Err(ctx.failed(failure)),
    };
    let _permit = ctx.run.permits.acquire().await;
    if matches!(work, Work::Action(call) if call.signature.effect > Effect::Read) {
        ctx.remember(key, Entry::Begun)?;
    }
    let context = LeafContext {
        step: key.step.clone(),
        sample: ctx.location.sample.clone(),
        was_interrupted,
        events: ctx.run.world.events.clone(),
        notify: ctx.notify(),
    };
    let is_agent = matches!(work, Work::Agent(_));
    ctx.emit(Event::Started { step: key.step.clone(), label: ctx.location.label(), is_agent });
    let mut active = ActiveLeaf { ctx, succeeded: false };
    let work = perform(ctx, work, &context);
    let outcome = match timeout {
        Some(timeout) => tokio::time::timeout(timeout, work).await.unwrap_or_else(|_| Err(timed_out(timeout))),
        None => work.await,
    };
    active.succeeded = outcome.is_ok();
    let outcome = outcome.inspect_err(|failure| context.report(Detail::Failed(failure.message.clone())));
    outcome.map_err(|failure| ctx.fail_and_record(key, failure))
}

async fn perform(ctx: StepContext<'_>, work: Work<'_>, context: &LeafContext) -> Result<Outcome, Failure> {
    let world = &ctx.run.world;
    let recording =
        world.recorded.as_ref().map(|recorded| (recorded, recorded.lock_unpoisoned().begin(work, &context.step)));
    let mut outcome = match work {
        Work::Action(call) => world.actions.perform(call, context).await,
        Work::Agent(conversation) => world.agents.perform(conversation, context).await,
    };
    match &mut outcome {
        Ok(Outcome { gaps, .. }) => {
            gaps.extend(world.failed_reads.take(|_| true).into_iter().map(|read| context.gap(GapKind::Unread, read)));
        }
        // A failed read that the step's own error already mentions is not reported again as a gap.
        Err(failure) => _ = world.failed_reads.take(|read| failure.message.contains(read)),
    }
    if let Some((recorded, index)) = recording {
        recorded.lock_unpoisoned().end(work, index, outcome.clone().map_err(|failure| failure.message));
    }
    outcome
}

/// Sends `Event::Ended` when dropped, so that a cancelled leaf is reported too.
struct ActiveLeaf<'a> {
    ctx: StepContext<'a>,
    succeeded: bool,
}

impl Drop for ActiveLeaf<'_> {
    fn drop(&mut self) {
        self.ctx.emit(Event::Ended { step: self.ctx.location.path.clone(), succeeded: self.succeeded });
    }
}
