//! What all steps share: guards, `when=`, `timeout=` and `on-fail=`. The steps that only compute are here too.

use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::FutureExt;

use super::evaluate::At;
use super::frame::{Done, Frame};
use super::site::Site;
use super::{Event, Failure, FailureKind, Halt};
use crate::language::compiler::program::{Block, Call, Ending, Expr, Step, StepKind};
use crate::language::expr::{SizeBudget, Value, value};
use crate::review::{Gap, GapKind};
use crate::util::limits::STEPS;

/// Steps that only compute never wait, and must still let a timeout or Ctrl-C through.
const STEPS_BETWEEN_YIELDS: usize = 256;

impl At<'_> {
    /// Runs a step of this frame's block, and says whether it ran or was skipped.
    pub async fn step(self, block: &Block, index: usize) -> Result<bool, Halt> {
        self.run_or_skip(block, index).await.map_err(|halt| self.without_fetching(halt))
    }

    async fn run_or_skip(self, block: &Block, index: usize) -> Result<bool, Halt> {
        let step = block.step(index);
        if step.guard.is_some_and(|guard| !self.frame.passes(guard)) {
            return Ok(false);
        }
        self.count_instance().await?;
        let is_wanted = self.fetching(|| step.when.as_ref().map_or(Ok(true), |when| self.decide(when))).await?;
        let continues = is_wanted && self.optional(step.on_fail.as_ref())?.is_some();
        let site = Site { is_guarded: self.site.is_guarded || continues, ..self.site.clone() };
        let outcome = match &step.kind {
            _ if is_wanted => At { site: &site, ..self }.perform_fetching(block, step).await,
            StepKind::Vote(vote) => self.keep_all(vote),
            _ => return Ok(false),
        };
        let (value, error) = match outcome {
            Ok(value) => (value, None),
            Err(halt) if continues => (Value::from(()), Some(self.catch(halt, GapKind::Failed)?)),
            Err(halt) => return Err(halt),
        };
        self.frame
            .set(index, Done { value, error, gaps: self.site.outlet.gaps(), progress: self.site.outlet.progress() });
        Ok(true)
    }

    /// Tests a condition that chooses a way through the workflow.
    pub fn decide(self, condition: &Expr) -> Result<bool, Halt> {
        let holds = self.holds(Some(condition))?;
        self.site.outlet.send(Event::Decided { condition: condition.span.clone(), holds });
        Ok(holds)
    }

    /// Turns a failure into a gap, and gives its reason.
    pub fn catch(self, halt: Halt, kind: GapKind) -> Result<String, Halt> {
        let Some((step, failure)) = halt.catchable() else { return Err(halt) };
        let Failure { message, hint, .. } = failure.clone();
        self.site.outlet.send(Event::Gap(Gap { step: step.clone(), kind, message, hint }));
        Ok(failure.message.clone())
    }

    pub async fn count_instance(self) -> Result<(), Halt> {
        let count = self.run.instances.fetch_add(1, Ordering::Relaxed) + 1;
        if count > STEPS.count() {
            let message = format!("the run has passed the limit of {STEPS} steps");
            let hint = format!("make its loops shorter, or {}", STEPS.raise());
            return Err(self.site.failed(Failure::new(FailureKind::Limit, message).hint(hint)));
        }
        if count.is_multiple_of(STEPS_BETWEEN_YIELDS) {
            tokio::task::yield_now().await;
        }
        Ok(())
    }

    /// Every step but a loop works out all its expressions before it does anything, so it can start again.
    async fn perform_fetching(self, block: &Block, step: &Step) -> Result<Value, Halt> {
        let is_loop = matches!(step.kind, StepKind::Each(_) | StepKind::Repeat(_) | StepKind::Vote(_));
        loop {
            match self.perform(block, step).await {
                Err(Halt::Unfetched(file)) if !is_loop => {
                    self.fetch(*file, self.duration(step.timeout.as_ref())?).await?;
                }
                outcome => return outcome,
            }
        }
    }

    /// The steps that wait are boxed, so that the many that do not stay small.
    async fn perform(self, block: &Block, step: &Step) -> Result<Value, Halt> {
        let timeout = self.duration(step.timeout.as_ref())?;
        let none = Value::from(());
        match &step.kind {
            StepKind::Agent(agent) => self.agent(agent, &step.name, timeout).boxed().await,
            StepKind::Action(action) => self.action(action, timeout).boxed().await,
            StepKind::Vote(vote) => self.vote(vote).boxed().await,
            StepKind::Confirm(confirm) => self.confirm(confirm, &step.name, block).boxed().await,
            StepKind::Call(call) => self.within(timeout, self.call(call)).boxed().await,
            StepKind::Each(each) => self.within(timeout, self.each(each)).boxed().await,
            StepKind::Repeat(repeat) => self.within(timeout, self.repeat(repeat)).boxed().await,
            StepKind::Gate { cases, otherwise } => self.gate(cases, otherwise),
            StepKind::Let(expr) => self.value(expr),
            StepKind::When(condition) => Ok(self.decide(condition)?.into()),
            StepKind::Text(text) => Ok(value::to_text(&self.value(text)?).into()),
            StepKind::Result(fields) => self.record(fields),
            StepKind::Break { .. } => Ok(none),
            StepKind::Print { text, is_closing } => {
                let text = value::to_text(&self.value(text)?);
                if *is_closing {
                    self.site.outlet.send(Event::Closing { has_agents: self.run.has_agents() });
                }
                self.site.outlet.send(Event::Printed(text));
                Ok(none)
            }
            StepKind::End(ending, message) => {
                let message = self.text(message.as_ref())?;
                if let (Ending::Stop, Some(message)) = (ending, &message) {
                    self.site.outlet.send(Event::Printed(message.clone()));
                }
                Err(Halt::Ended(*ending, message.unwrap_or_default()))
            }
        }
    }

    fn gate(self, cases: &[(Value, Expr)], otherwise: &Value) -> Result<Value, Halt> {
        for (value, condition) in cases {
            if self.decide(condition)? {
                return Ok(value.clone());
            }
        }
        Ok(otherwise.clone())
    }

    async fn call(self, call: &Call) -> Result<Value, Halt> {
        let inputs = call.inputs.iter().map(|input| self.value(input)).collect::<Result<_, _>>()?;
        let frame = Frame::new(None, inputs, &call.body);
        let ended = self.run.block(&call.body, &frame, self.site).await?;
        let result = frame.yielded(&call.body, ended.end);
        self.weigh(result.as_ref(), &mut SizeBudget::default())?;
        Ok(result.into())
    }

    /// A timeout on a step that holds others. One that was caught is journaled, since a replay would beat the clock.
    pub async fn within(
        self,
        timeout: Option<Duration>,
        work: impl Future<Output = Result<Value, Halt>>,
    ) -> Result<Value, Halt> {
        let Some(timeout) = timeout else { return work.await };
        let key = self.key("timeout".into());
        if let Some(super::Entry::Failed(failure)) = self.recall(&key)? {
            return Err(self.site.failed(failure));
        }
        tokio::time::timeout(timeout, work).await.unwrap_or_else(|_| Err(self.give_up(&key, timed_out(timeout))))
    }
}

pub fn timed_out(timeout: Duration) -> Failure {
    Failure::new(FailureKind::Failed, format!("timed out after {timeout:?}")).hint("raise this step's `timeout=`")
}
