//! Running one agent or action: the journal, a permit, its timeout, its events.

use std::sync::Arc;
use std::time::Duration;

use super::evaluate::At;
use super::step::timed_out;
use super::{
    ActionCall, Admission, Context, Detail, Entry, Event, Events, Failure, FailureKind, Halt, Key, Outcome, Work,
};
use crate::external::model::Notify;
use crate::language::expr::Value;
use crate::review::GapKind;
use crate::util::locked::Locked;
use crate::util::step_path::StepPath;

pub struct Leaf<'a> {
    pub work: Work<'a>,
    /// A hash of the request.
    pub inputs: String,
    pub has_effect: bool,
    /// It starts once the leaf has a permit, so that waiting for a turn cannot fail a step.
    pub timeout: Option<Duration>,
}

impl At<'_> {
    pub async fn leaf(self, leaf: Leaf<'_>) -> Result<Value, Halt> {
        let key = self.key(leaf.inputs.clone());
        let outcome = match self.recall(&key)? {
            Some(Entry::Done(outcome)) => outcome,
            Some(Entry::Failed(failure)) => return Err(self.site.failed(failure)),
            begun => {
                let outcome = self.attempt(&leaf, &key, begun.is_some()).await?;
                self.remember(&key, &Entry::Done(outcome.clone()))?;
                outcome
            }
        };
        if let Work::Action(call) = leaf.work {
            self.run.world.actions.note(call, &outcome.value);
        }
        if outcome.ungrounded > 0 {
            (self.run.world.events)(Event::Ungrounded(outcome.ungrounded));
        }
        outcome.gaps.into_iter().for_each(|gap| self.site.outlet.send(Event::Gap(gap)));
        Ok(outcome.value)
    }

    async fn attempt(self, leaf: &Leaf<'_>, key: &Key, was_interrupted: bool) -> Result<Outcome, Halt> {
        let declined;
        let work = match (self.run.world.policy.admit(leaf.work, &self.site.path), leaf.work) {
            (Admission::Granted, work) => work,
            (Admission::Declined, Work::Action(call)) => {
                declined = ActionCall { is_declined: true, ..call.clone() };
                Work::Action(&declined)
            }
            (Admission::Declined | Admission::Deferred, _) => return Err(Halt::Deferred),
            (Admission::Refused(failure), _) => return Err(self.site.failed(failure)),
        };
        let _permit = self.run.permits.acquire().await;
        if leaf.has_effect {
            self.remember(key, &Entry::Begun)?;
        }
        let events = self.run.world.events.clone();
        let step = self.site.path.clone();
        let mut working = Working::start(&events, &step);
        let context = Context {
            step: step.clone(),
            sample: self.site.sample.clone(),
            was_interrupted,
            events: events.clone(),
            notify: self.notify(),
        };
        let work = self.go_outside(work, &context);
        let outcome = match leaf.timeout {
            Some(timeout) => tokio::time::timeout(timeout, work).await.unwrap_or_else(|_| Err(timed_out(timeout))),
            None => work.await,
        };
        working.succeeded = outcome.is_ok();
        let outcome = outcome.inspect_err(|failure| context.tell(Detail::Failed(failure.message.clone())));
        outcome.map_err(|failure| self.give_up(key, failure))
    }

    async fn go_outside(self, work: Work<'_>, context: &Context) -> Result<Outcome, Failure> {
        let world = &self.run.world;
        let take = world.takes.as_ref().map(|takes| (takes, takes.locked().begin(work, &context.step)));
        let mut outcome = match work {
            Work::Action(call) => world.actions.perform(call, context).await,
            Work::Agent(conversation) => world.agents.perform(conversation, context).await,
        };
        match &mut outcome {
            Ok(Outcome { gaps, .. }) => {
                gaps.extend(
                    world.failed_reads.take(|_| true).into_iter().map(|lapse| context.gap(GapKind::Unread, lapse)),
                );
            }
            // A step that fails over a lapse reports it itself.
            Err(failure) => _ = world.failed_reads.take(|lapse| failure.message.contains(lapse)),
        }
        if let Some((takes, place)) = take {
            takes.locked().end(work, place, outcome.clone().map_err(|failure| failure.message));
        }
        outcome
    }

    pub fn notify(self) -> Notify {
        let events = self.run.world.events.clone();
        let step = self.site.path.clone();
        Arc::new(move |notice| events(Event::Model { step: step.clone(), notice }))
    }

    /// Halts with the failure, having recorded it if the run will go on without this step.
    pub fn give_up(self, key: &Key, failure: Failure) -> Halt {
        if self.site.is_guarded
            && failure.kind == FailureKind::Failed
            && let Err(halt) = self.remember(key, &Entry::Failed(failure.clone()))
        {
            return halt;
        }
        self.site.failed(failure)
    }

    pub fn key(self, inputs: String) -> Key {
        Key { step: self.site.path.clone(), inputs }
    }

    pub fn recall(self, key: &Key) -> Result<Option<Entry>, Halt> {
        self.run.world.journal.recall(key).map_err(|failure| self.site.failed(failure))
    }

    pub fn remember(self, key: &Key, entry: &Entry) -> Result<(), Halt> {
        self.run.world.journal.record(key, entry).map_err(|failure| self.site.failed(failure))
    }
}

/// Reports the end of a leaf when it is dropped, which a cancelled one is too.
struct Working {
    events: Events,
    step: StepPath,
    succeeded: bool,
}

impl Working {
    fn start(events: &Events, step: &StepPath) -> Self {
        events(Event::Started { step: step.clone() });
        Self { events: events.clone(), step: step.clone(), succeeded: false }
    }
}

impl Drop for Working {
    fn drop(&mut self) {
        (self.events)(Event::Ended { step: self.step.clone(), succeeded: self.succeeded });
    }
}
