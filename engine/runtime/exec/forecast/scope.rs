//! The guesses of one block, and of the expressions in it.

use std::sync::Arc;

use indexmap::IndexMap;

use super::Walk;
use crate::language::compiler::program::{Block, Expr, Guard, Input, Place, Slot, StepKind, Yields};
use crate::language::expr::{Count, Guess, Stretch, Value, value};

pub struct Scope<'s> {
    outer: Option<&'s Scope<'s>>,
    locals: Vec<Guess>,
    /// Those above the step at hand. `None` for one that is skipped.
    pub steps: Vec<Option<Done>>,
    /// The guards that hold if the step at hand runs.
    pub assumed: Vec<Guard>,
    /// The first `break` that may be taken, and whether one is certain to be.
    pub broken: Option<(usize, bool)>,
}

pub struct Done {
    pub value: Guess,
    pub error: Guess,
    pub may_have_gaps: bool,
    /// A guard that it needs, and that may not hold.
    pub needs: Option<Guard>,
    /// Its own `when=` is sure to hold.
    pub is_wanted: bool,
}

impl<'s> Scope<'s> {
    pub fn new(outer: Option<&'s Self>, locals: Vec<Guess>) -> Self {
        Self { outer, locals, steps: Vec::new(), assumed: Vec::new(), broken: None }
    }

    fn is_sure(&self, done: &Done) -> bool {
        done.is_wanted && done.needs.is_none_or(|guard| self.assumed.contains(&guard))
    }

    pub fn passes(&self, guard: Guard) -> Option<bool> {
        let Some(Some(answer)) = self.steps.get(guard.step) else { return Some(false) };
        let passes = answer.value.truth().map(|truth| truth == guard.expects);
        passes.filter(|passes| !passes || (answer.is_wanted && answer.needs.is_none()))
    }

    /// Something of whichever of these steps ran, or `none`.
    fn of_steps(&self, steps: &[usize], part: impl Fn(&Done) -> Guess) -> Guess {
        let ran = || steps.iter().filter_map(|step| self.steps.get(*step)?.as_ref());
        let sure = ran().find(|done| self.is_sure(done));
        sure.map_or_else(|| Guess::either(ran().map(&part)).or_none(), &part)
    }

    fn at(&self, place: &Place, part: impl Fn(&Done) -> Guess) -> Guess {
        match (std::iter::successors(Some(self), |scope| scope.outer).nth(place.up), &place.slot) {
            (Some(scope), Slot::Steps(steps)) => scope.of_steps(steps, part),
            (Some(scope), Slot::Local(local)) => scope.locals.get(*local).cloned().unwrap_or_else(Guess::none),
            (None, _) => Guess::none(),
        }
    }

    fn is_reached(&self, step: usize) -> bool {
        self.broken.is_none_or(|(at, _)| step < at)
    }

    /// `earlier`, with the keys that the block's `result` steps set.
    pub fn results(&self, block: &Block, mut earlier: IndexMap<String, Guess>) -> IndexMap<String, Guess> {
        for (index, (step, done)) in block.steps().zip(&self.steps).enumerate() {
            let (StepKind::Result(fields), Some(done)) = (&step.kind, done) else { continue };
            for (key, _) in fields {
                let Some(known) = earlier.get_mut(key) else { continue };
                let set = done.value.field(key);
                let is_sure = self.is_sure(done) && self.is_reached(index);
                *known = if is_sure { set } else { Guess::either([set, known.clone()]) };
            }
        }
        earlier
    }

    /// What the block yields, and whether it gets as far as that.
    pub fn yielded(&self, block: &Block) -> Stretch {
        let (item, steps) = match &block.yields {
            Yields::Nothing => return Stretch::one(Guess::none()),
            Yields::Last(steps) if steps.iter().all(|step| self.is_reached(*step)) => {
                (self.of_steps(steps, |done| done.value.clone()), steps)
            }
            Yields::Last(steps) => (self.of_steps(steps, |done| done.value.clone()).or_none(), steps),
            Yields::Results { keys, steps } => {
                let unset = keys.iter().map(|key| (key.clone(), Guess::none())).collect();
                (Guess::record(self.results(block, unset)), steps)
            }
        };
        Stretch::one(item).times(Count::given(steps.iter().any(|step| self.is_reached(*step)).then_some(true)))
    }
}

impl Walk<'_> {
    /// An expression that fails may be anything: that is for the run to report.
    pub fn guess(&self, expr: &Expr, scope: &Scope) -> Guess {
        let Some(code) = &expr.code else { return self.fitted(expr, expr.as_constant().cloned().into()) };
        code.guess(&self.names(expr, scope)).map(|case| match case {
            Guess::Known(known) => self.fitted(expr, known.clone()),
            Guess::Record(_) | Guess::Scalar(_) if expr.wraps => Guess::list([Stretch::one(conformed(expr, case))]),
            Guess::List(stretches) => {
                Guess::list(stretches.iter().map(|it| Stretch { item: conformed(expr, &it.item), ..it.clone() }))
            }
            _ => conformed(expr, case),
        })
    }

    fn fitted(&self, expr: &Expr, found: Value) -> Guess {
        let constant = Expr::constant(found, expr.span.clone());
        let fitted = self.at.value(&Expr { wraps: expr.wraps, conform: expr.conform.clone(), ..constant });
        fitted.map_or_else(|_| Guess::unknown(expr.span.text()), Guess::Known)
    }

    /// Its value, with placeholders for what is not known.
    pub fn sketch(&self, expr: &Expr, scope: &Scope) -> Value {
        let text = expr.code.as_ref().and_then(|code| code.sketch(&self.names(expr, scope)));
        text.unwrap_or_else(|| self.guess(expr, scope).sketch())
    }

    /// True where there is no condition.
    pub fn holds(&self, condition: Option<&Expr>, scope: &Scope) -> Option<bool> {
        condition.map_or(Some(true), |condition| self.guess(condition, scope).truth())
    }

    pub fn names(&self, expr: &Expr, scope: &Scope) -> Vec<(Arc<str>, Guess)> {
        expr.inputs.iter().map(|(name, input)| (name.clone(), self.input(input, scope))).collect()
    }

    fn input(&self, input: &Input, scope: &Scope) -> Guess {
        match input {
            Input::Place(place) => scope.at(place, |done| done.value.clone()),
            Input::Given(expr) => self.guess(expr, scope),
            Input::Item { when, value } => match self.holds(Some(when), scope) {
                Some(false) => Guess::list([]),
                holds => Guess::list([Stretch::one(self.guess(value, scope)).times(Count::given(holds))]),
            },
            Input::Errors(steps) => {
                let mut errors: IndexMap<String, Vec<Guess>> = IndexMap::new();
                for (name, place) in steps.steps() {
                    errors.entry(name.clone()).or_default().push(scope.at(&place, |done| done.error.clone()));
                }
                Guess::record(errors.into_iter().map(|(name, errors)| (name, Guess::either(errors))))
            }
            Input::Gaps(steps) => {
                let steps = steps.steps();
                let has_gaps = |done: &Done| Guess::Known(done.may_have_gaps.into());
                let nothing = || Value::from(Vec::<Value>::new());
                match steps.iter().all(|(_, place)| scope.at(place, has_gaps).truth() == Some(false)) {
                    true => {
                        let by_step = steps.iter().map(|(name, _)| (name.to_string(), nothing()));
                        Guess::Known(value::indexed(Vec::new(), by_step.collect()))
                    }
                    false => Guess::unknown("gaps"),
                }
            }
            Input::Coverage(_) => Guess::unknown("coverage"),
            Input::Constant(_) | Input::Args | Input::Run => {
                self.at.input(input).map_or_else(|_| Guess::unknown("run"), Guess::Known)
            }
        }
    }
}

/// Conforming may turn a name into a persona or a lane, however deep.
fn conformed(expr: &Expr, guess: &Guess) -> Guess {
    if expr.conform.is_some() { guess.vague() } else { guess.clone() }
}
