//! Blocks, and what all steps share.

use futures_util::future::BoxFuture;

use super::scope::{Done, Scope};
use super::{Spot, Walk};
use crate::language::compiler::program::{Block, Step, StepKind};
use crate::language::expr::{Count, Guess, value};
use crate::runtime::exec::Halt;

impl Walk<'_> {
    /// An error is certain to end the run, if that gets to this block.
    pub fn block<'f>(
        &'f mut self,
        block: &'f Block,
        scope: &'f mut Scope<'_>,
        spot: &'f Spot,
    ) -> BoxFuture<'f, Result<(), Halt>> {
        Box::pin(async move {
            for (index, step) in block.steps().enumerate() {
                scope.assumed = std::iter::successors(step.guard, |guard| block.step(guard.step).guard).collect();
                let done = self.step(step, scope, spot).await?;
                if let (StepKind::Break { .. }, Some(done)) = (&step.kind, &done) {
                    let first = scope.broken.map_or(index, |(first, _)| first);
                    scope.broken = Some((first, done.is_wanted && done.needs.is_none()));
                }
                scope.steps.push(done);
                if scope.broken.is_some_and(|(_, is_certain)| is_certain) {
                    break;
                }
            }
            scope.assumed.clear();
            Ok(())
        })
    }

    async fn step(&mut self, step: &Step, scope: &Scope<'_>, spot: &Spot) -> Result<Option<Done>, Halt> {
        let passes = step.guard.map_or(Some(true), |guard| scope.passes(guard));
        if passes == Some(false) {
            return Ok(None);
        }
        self.at.count_instance().await?;
        let wanted = self.holds(step.when.as_ref(), scope);
        // A vote that is skipped still yields its items.
        let is_vote = matches!(step.kind, StepKind::Vote(_));
        if wanted == Some(false) && !is_vote {
            return Ok(None);
        }
        let count = Count::given(passes) * Count::given(wanted) * Count::given(scope.broken.is_none().then_some(true));
        let spot = spot.step(&step.name).times(count);
        let gaps = self.gaps;
        let continues = step.on_fail.as_ref().is_some_and(|it| self.guess(it, scope).truth() != Some(false));
        let outcome = self.perform(step, scope, &spot).await;
        let (value, error) = match outcome.as_ref().err().and_then(Halt::catchable) {
            Some((_, failure)) if continues => {
                self.gaps += 1;
                (Guess::none(), Guess::Known(failure.message.as_str().into()))
            }
            _ => match self.survive(outcome, count)? {
                None => (Guess::unknown(&step.name), Guess::none()),
                Some(value) if continues && (self.gaps > gaps || value.known().is_none()) => {
                    self.gaps += 1;
                    (value.or_none(), Guess::Scalar(format!("errors.{}", step.name).into()))
                }
                Some(value) => (value, Guess::none()),
            },
        };
        let needs = step.guard.filter(|_| passes.is_none());
        let is_wanted = is_vote || wanted.is_some();
        Ok(Some(Done { value, error, may_have_gaps: self.gaps > gaps, needs, is_wanted }))
    }

    async fn perform(&mut self, step: &Step, scope: &Scope<'_>, spot: &Spot) -> Result<Guess, Halt> {
        let name = step.name.as_str();
        Ok(match &step.kind {
            StepKind::Agent(agent) => self.agent(agent, name, scope, spot)?,
            StepKind::Vote(vote) => self.vote(vote, name, scope, spot)?,
            StepKind::Action(action) => self.action(action, name, scope, spot).await?,
            StepKind::Confirm(confirm) => self.confirm(confirm, name, scope, spot).await?,
            StepKind::Each(each) => self.each(each, scope, spot).await?,
            StepKind::Repeat(repeat) => self.repeat(repeat, name, scope, spot).await?,
            StepKind::Call(call) => {
                let mut inner = Scope::new(None, call.inputs.iter().map(|input| self.guess(input, scope)).collect());
                self.block(&call.body, &mut inner, spot).await?;
                inner.yielded(&call.body).item
            }
            StepKind::Gate { cases, otherwise } => {
                let mut open = Vec::new();
                let decided = cases.iter().find(|(value, condition)| {
                    let holds = self.holds(Some(condition), scope);
                    open.extend(holds.is_none().then(|| value.clone()));
                    holds == Some(true)
                });
                open.push(decided.map_or(otherwise, |(value, _)| value).clone());
                Guess::either(open.into_iter().map(Guess::Known))
            }
            StepKind::Let(expr) | StepKind::When(expr) => self.guess(expr, scope),
            StepKind::Text(text) => match self.guess(text, scope) {
                Guess::Known(text) => Guess::Known(value::to_text(&text).into()),
                _ => Guess::Scalar(name.into()),
            },
            StepKind::Result(fields) => {
                Guess::record(fields.iter().map(|(key, expr)| (key.clone(), self.guess(expr, scope))))
            }
            StepKind::Print { .. } | StepKind::Break { .. } => Guess::none(),
            StepKind::End(ending, message) => {
                let message = message.as_ref().map(|message| value::to_text(&self.sketch(message, scope)));
                return Err(Halt::Ended(*ending, message.unwrap_or_default()));
            }
        })
    }
}
