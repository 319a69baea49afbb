//! The values of expressions at one place in a run.

use std::time::Duration;

use indexmap::IndexMap;

use super::frame::Frame;
use super::site::Site;
use super::{Failure, FailureKind, Halt, Run};
use crate::language::compiler::program::{self, Expr, Fallible, Input, Passage};
use crate::language::expr::{EvalError, Value, value};
use crate::review::Gap;

/// A step in its run. Each kind of step adds its methods in a file of its own.
#[derive(Clone, Copy)]
pub struct At<'a> {
    pub run: &'a Run<'a>,
    pub frame: &'a Frame<'a>,
    pub site: &'a Site,
}

impl At<'_> {
    pub fn value(self, expr: &Expr) -> Result<Value, Halt> {
        let mut found = match (&expr.code, expr.as_constant()) {
            (Some(code), _) => {
                let names = expr.inputs.iter().map(|(name, input)| Ok((name.clone(), self.input(input)?)));
                let names = names.chain([Ok(self.run.cuts.clone())]);
                code.evaluate(names.collect::<Result<_, Halt>>()?).map_err(|error| self.explain(expr, error))?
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

    /// `None` when the property is not given, or is `none`.
    pub fn optional(self, expr: Option<&Expr>) -> Result<Option<Value>, Halt> {
        Ok(expr.map(|expr| self.value(expr)).transpose()?.filter(|found| !found.is_none()))
    }

    pub fn text(self, expr: Option<&Expr>) -> Result<Option<String>, Halt> {
        Ok(self.optional(expr)?.as_ref().map(value::to_text))
    }

    /// True where there is no condition.
    pub fn holds(self, condition: Option<&Expr>) -> Result<bool, Halt> {
        condition.map_or(Ok(true), |condition| Ok(self.value(condition)?.is_true()))
    }

    pub fn items(self, expr: &Expr) -> Result<Vec<Value>, Halt> {
        value::items(&self.value(expr)?).map_err(|mismatch| self.invalid(expr, mismatch))
    }

    pub fn count(self, expr: &Expr, least: usize) -> Result<usize, Halt> {
        let found = self.value(expr)?;
        let count = found.as_usize().filter(|count| *count >= least);
        count.ok_or_else(|| self.invalid(expr, format!("expected at least {least}, found {}", value::describe(&found))))
    }

    pub fn duration(self, expr: Option<&Expr>) -> Result<Option<Duration>, Halt> {
        let Some((expr, found)) = expr.zip(self.optional(expr)?) else { return Ok(None) };
        let invalid = || self.invalid(expr, format!("expected a length of time, found {}", value::describe(&found)));
        program::duration(&found).map(Some).ok_or_else(invalid)
    }

    /// Each passage whose condition holds and whose value is not `none`, with that value.
    pub fn passages(self, passages: &[Passage]) -> Result<Vec<(&Passage, Value)>, Halt> {
        let mut found = Vec::new();
        for passage in passages {
            if self.holds(passage.when.as_ref())? {
                found.extend(self.optional(Some(&passage.body))?.map(|value| (passage, value)));
            }
        }
        Ok(found)
    }

    pub fn record(self, fields: &[(String, Expr)]) -> Result<Value, Halt> {
        let fields = fields.iter().map(|(key, expr)| Ok((key, self.value(expr)?)));
        Ok(value::record(fields.collect::<Result<Vec<_>, Halt>>()?))
    }

    pub fn input(self, input: &Input) -> Result<Value, Halt> {
        Ok(match input {
            Input::Constant(constant) => constant.clone(),
            Input::Args => self.run.start.args.clone(),
            Input::Run => {
                let typed: Value = self.run.start.typed.iter().map(String::as_str).collect();
                value::with(&self.run.start.info, [("typed", typed)])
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

    pub fn invalid(self, expr: &Expr, problem: impl ToString) -> Halt {
        self.site.failed_at(expr.span.clone(), Failure::new(FailureKind::Failed, problem.to_string()))
    }

    /// Points into the template file where the error is in one, and else at the expression.
    fn explain(self, expr: &Expr, error: EvalError) -> Halt {
        if let Some(file) = error.unfetched {
            return Halt::Unfetched(file);
        }
        let file = match &error.file {
            Some(name) => self.run.start.program.sources.iter().find(|source| source.name == *name),
            None => Some(&expr.span.source).filter(|source| expr.span.range == (0..source.text.len())),
        };
        let span = file.zip(error.span).map_or(expr.span.clone(), |(file, range)| file.span(range));
        self.site.failed_at(span, Failure::new(FailureKind::Failed, error.message))
    }
}
