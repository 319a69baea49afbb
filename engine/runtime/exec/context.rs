//! The context of a running step: it evaluates expressions, sends events, and reads and writes the journal.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use indexmap::IndexMap;

use super::state::RunState;
use super::{EarlyExit, Entry, Event, Failure, FailureKind, Frame, Key, Location, Result};
use crate::external::model::Notify;
use crate::language::compiler::program::{self, Expr, Fallible, Input, Passage};
use crate::language::expr::{EvalError, SizeBudget, Value, value};
use crate::review::{CoverageTracker, Gap, GapKind, Progress};
use crate::util::limits::STEPS;

/// Steps that only compute never wait, so the run yields this often to let a timeout or Ctrl-C through.
const STEPS_BETWEEN_YIELDS: usize = 256;

#[derive(Clone, Copy)]
pub struct StepContext<'a> {
    pub run: &'a RunState<'a>,
    pub frame: &'a Frame<'a>,
    pub location: &'a Location,
}

impl<'a> StepContext<'a> {
    pub fn at(self, location: &'a Location) -> Self {
        Self { location, ..self }
    }

    pub fn in_frame(self, frame: &'a Frame<'a>) -> Self {
        Self { frame, ..self }
    }

    pub fn value(self, expr: &Expr) -> Result<Value> {
        let mut found = match (&expr.code, expr.as_constant()) {
            (Some(code), _) => {
                let names = expr.inputs.iter().map(|(name, input)| Ok((name.clone(), self.input(input)?)));
                let names = names.chain([Ok(self.run.cuts.clone())]);
                code.evaluate(names.collect::<Result<_>>()?).map_err(|error| self.explain(expr, error))?
            }
            (None, constant) => constant.cloned().unwrap_or(Value::from(())),
        };
        if expr.wraps && !found.is_none() && !value::is_list(&found) {
            found = vec![found].into();
        }
        match &expr.conform {
            Some(ty) => ty.conform(found).map_err(|mismatch| self.invalid(expr, mismatch)),
            None => Ok(found),
        }
    }

    /// Returns `None` if the property is not given, or is `none`.
    pub fn optional(self, expr: Option<&Expr>) -> Result<Option<Value>> {
        Ok(expr.map(|expr| self.value(expr)).transpose()?.filter(|found| !found.is_none()))
    }

    pub fn text(self, expr: Option<&Expr>) -> Result<Option<String>> {
        Ok(self.optional(expr)?.as_ref().map(value::to_text))
    }

    /// An absent condition holds.
    pub fn holds(self, condition: Option<&Expr>) -> Result<bool> {
        condition.map_or(Ok(true), |condition| Ok(self.value(condition)?.is_true()))
    }

    pub fn items(self, expr: &Expr) -> Result<Vec<Value>> {
        value::items(&self.value(expr)?).map_err(|mismatch| self.invalid(expr, mismatch))
    }

    pub fn count(self, expr: &Expr, min: usize) -> Result<usize> {
        let found = self.value(expr)?;
        let count = found.as_usize().filter(|count| *count >= min);
        count.ok_or_else(|| self.invalid(expr, format!("expected at least {min}, found {}", value::describe(&found))))
    }

    pub fn duration(self, expr: Option<&Expr>) -> Result<Option<Duration>> {
        let Some((expr, found)) = expr.zip(self.optional(expr)?) else { return Ok(None) };
        let invalid = || self.invalid(expr, format!("expected a length of time, found {}", value::describe(&found)));
        program::duration(&found).map(Some).ok_or_else(invalid)
    }

    /// Each passage whose condition holds and whose value is not `none`, with that value.
    pub fn passages(self, passages: &[Passage]) -> Result<Vec<(&Passage, Value)>> {
        let mut found = Vec::new();
        for passage in passages {
            if self.holds(passage.when.as_ref())? {
                found.extend(self.optional(Some(&passage.body))?.map(|value| (passage, value)));
            }
        }
        Ok(found)
    }

    pub fn record(self, fields: &[(String, Expr)]) -> Result<Value> {
        let fields = fields.iter().map(|(key, expr)| Ok((key, self.value(expr)?)));
        Ok(value::record(fields.collect::<Result<Vec<_>>>()?))
    }

    pub fn input(self, input: &Input) -> Result<Value> {
        Ok(match input {
            Input::Constant(constant) => constant.clone(),
            Input::Args => self.run.inputs.args.clone(),
            Input::Run => {
                let typed: Value = self.run.inputs.typed.iter().map(String::as_str).collect();
                value::with(&self.run.inputs.info, [("typed", typed)])
            }
            Input::Place(place) => self.frame.value(place),
            Input::Given(expr) => self.value(expr)?,
            Input::Item { when, value } => {
                self.holds(Some(when))?.then(|| self.value(value)).transpose()?.into_iter().collect()
            }
            Input::Gaps(steps) => self.gaps(steps),
            Input::Coverage(steps) => self.coverage(steps),
            Input::Errors(steps) => {
                let mut errors: IndexMap<&str, Option<&str>> = IndexMap::new();
                for (name, place) in &steps.steps() {
                    let error = errors.entry(name.as_str()).or_default();
                    *error = self.frame.done(place).and_then(|done| done.error.as_deref()).or(*error);
                }
                value::record(errors.into_iter().map(|(name, error)| (name, error.into())))
            }
        })
    }

    /// The value of `coverage`: what these steps covered, out of their changes and those given to the formation.
    fn coverage(self, steps: &Fallible) -> Value {
        let given = self.frame.inputs().iter().filter_map(value::as_change);
        let given: Vec<Progress> = given.map(Progress::Assigned).collect();
        let steps = steps.steps();
        let own = steps.iter().filter_map(|(_, place)| self.frame.done(place)).flat_map(|done| &done.progress);
        minijinja::value::Serde(given.iter().chain(own).collect::<CoverageTracker>().coverage()).into()
    }

    fn gaps(self, steps: &Fallible) -> Value {
        let mut all = Vec::new();
        let mut by_step = IndexMap::<&String, Vec<Value>>::new();
        for (name, place) in &steps.steps() {
            let gaps = self.frame.done(place).into_iter().flat_map(|done| &done.gaps);
            let gaps: Vec<Value> = gaps.map(|gap: &Gap| minijinja::value::Serde(gap).into()).collect();
            by_step.entry(*name).or_default().extend(gaps.iter().cloned());
            all.extend(gaps);
        }
        value::indexed(all, by_step.into_iter().map(|(name, gaps)| (name.clone(), gaps.into())).collect())
    }

    pub fn invalid(self, expr: &Expr, problem: impl ToString) -> EarlyExit {
        self.location.failed_at(expr.span.clone(), Failure::new(FailureKind::Failed, problem.to_string()))
    }

    /// Locates an error in its template file if it came from one, and otherwise at the expression.
    fn explain(self, expr: &Expr, error: EvalError) -> EarlyExit {
        if let Some(file) = error.unfetched {
            return EarlyExit::Unfetched(file);
        }
        let file = match &error.file {
            Some(name) => self.run.inputs.program.sources.iter().find(|source| source.name == *name),
            None => Some(&expr.span.source).filter(|source| expr.span.range == (0..source.text.len())),
        };
        let span = file.zip(error.span).map_or(expr.span.clone(), |(file, range)| file.span(range));
        self.location.failed_at(span, Failure::new(FailureKind::Failed, error.message))
    }

    pub fn failed(self, failure: Failure) -> EarlyExit {
        self.location.failed(failure)
    }

    /// Sends an event at once. Events that must keep written order go to the step's output buffer instead.
    pub fn emit(self, event: Event) {
        (self.run.world.events)(event);
    }

    /// Tests a condition that chooses a branch, and reports the decision for test coverage.
    pub fn decide(self, condition: &Expr) -> Result<bool> {
        let holds = self.holds(Some(condition))?;
        self.location.output.send(Event::Decided { condition: condition.span.clone(), holds });
        Ok(holds)
    }

    /// Turns a failure into a gap, and returns its message. Other early exits are passed on.
    pub fn catch(self, exit: EarlyExit, kind: GapKind) -> Result<String> {
        let Some((step, failure)) = exit.catchable() else { return Err(exit) };
        let Failure { message, hint, .. } = failure.clone();
        let label = if let EarlyExit::Failed { label, .. } = &exit { label.clone() } else { None };
        self.location.output.send(Event::Gap(Gap { step: step.clone(), label, kind, message, hint }));
        Ok(failure.message.clone())
    }

    pub async fn count_step(self) -> Result<()> {
        let count = self.run.steps_started.fetch_add(1, Ordering::Relaxed) + 1;
        if count > STEPS.count() {
            let message = format!("the run has passed the limit of {STEPS} steps");
            let hint = format!("make its loops shorter, or {}", STEPS.raise());
            return Err(self.failed(Failure::new(FailureKind::Limit, message).hint(hint)));
        }
        if count.is_multiple_of(STEPS_BETWEEN_YIELDS) {
            tokio::task::yield_now().await;
        }
        Ok(())
    }

    /// Applies the size limit to a block's result, which can double a value just as an expression can.
    pub fn check_size(self, result: Option<&Value>, budget: &mut SizeBudget) -> Result<()> {
        let taken = result.map_or(Ok(()), |result| budget.spend(result));
        taken.map_err(|error| self.failed(Failure::new(FailureKind::Limit, error.to_string())))
    }

    pub fn notify(self) -> Notify {
        let events = self.run.world.events.clone();
        let step = self.location.path.clone();
        Arc::new(move |notice| events(Event::Model { step: step.clone(), notice }))
    }

    /// Fails the step. If the failure will be caught, it is journaled first, so that a replay fails in the same way.
    pub fn fail_and_record(self, key: &Key, failure: Failure) -> EarlyExit {
        if self.location.catches_failures
            && failure.kind == FailureKind::Failed
            && let Err(exit) = self.remember(key, Entry::Failed(failure.clone()))
        {
            return exit;
        }
        self.failed(failure)
    }

    pub fn key(self, inputs: String) -> Key {
        Key { step: self.location.path.clone(), inputs }
    }

    pub fn recall(self, key: &Key) -> Result<Option<Entry>> {
        self.run.world.journal.recall(key).map_err(|failure| self.failed(failure))
    }

    pub fn remember(self, key: &Key, entry: Entry) -> Result<()> {
        self.run.world.journal.record(key, entry).map_err(|failure| self.failed(failure))
    }
}
