//! Runs one leaf, which is an agent or an action, with its journal entry, job permit, timeout and events.

use std::time::Duration;

use super::timeout::timed_out;
use super::{
    ActionCall, Admission, Detail, EarlyExit, Entry, Event, Failure, Key, LeafContext, Operation, Outcome,
    RecordedCall, RecordedCalls, Result, StepContext, Work, World,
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
    let world = &ctx.run.world;
    let work = async {
        match work {
            Work::Action(call) => perform(world, &*world.actions, call, &context, |all| &mut all.actions).await,
            Work::Agent(asked) => perform(world, &*world.agents, asked, &context, |all| &mut all.agents).await,
        }
    };
    let outcome = match timeout {
        Some(timeout) => tokio::time::timeout(timeout, work).await.unwrap_or_else(|_| Err(timed_out(timeout))),
        None => work.await,
    };
    active.succeeded = outcome.is_ok();
    let outcome = outcome.inspect_err(|failure| context.report(Detail::Failed(failure.message.clone())));
    outcome.map_err(|failure| ctx.fail_and_record(key, failure))
}

/// If the run is recorded, the call is added to the list that `calls` selects.
async fn perform<R: Clone>(
    world: &World,
    operation: &dyn Operation<R>,
    request: &R,
    context: &LeafContext,
    calls: fn(&mut RecordedCalls) -> &mut Vec<RecordedCall<R>>,
) -> Result<Outcome, Failure> {
    let recording = world.recorded.as_ref().map(|recorded| {
        let mut all = recorded.lock_unpoisoned();
        // This outcome remains if the leaf is cancelled.
        let outcome = Err("it was cut short".into());
        calls(&mut all).push(RecordedCall { step: context.step.clone(), request: request.clone(), outcome });
        (recorded, calls(&mut all).len() - 1)
    });
    let mut outcome = operation.perform(request, context).await;
    match &mut outcome {
        Ok(Outcome { gaps, .. }) => {
            gaps.extend(world.failed_reads.take(|_| true).into_iter().map(|read| context.gap(GapKind::Unread, read)));
        }
        // A failed read that the step's own error already mentions is not reported again as a gap.
        Err(failure) => _ = world.failed_reads.take(|read| failure.message.contains(read)),
    }
    if let Some((recorded, index)) = recording {
        calls(&mut recorded.lock_unpoisoned())[index].outcome = outcome.clone().map_err(|failure| failure.message);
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
