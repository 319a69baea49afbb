//! The guessed values of one block's locals and steps, and the evaluation of expressions over them.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::language::compiler::program::{Block, Expr, Guard, Input, Place, Slot, StepKind, Yields};
use crate::language::expr::{Count, Guess, Segment, Value};
use crate::runtime::exec::context::StepContext;

pub struct Scope<'s> {
    /// The executor, which does all the work whose inputs are known.
    pub ctx: StepContext<'s>,
    outer: Option<&'s Scope<'s>>,
    locals: Vec<Guess>,
    /// The steps above the current one. `None` for a step that is certain to be skipped.
    pub steps: Vec<Option<StepGuess>>,
    /// The guards that hold if the current step runs.
    pub assumed: Vec<Guard>,
    /// The index of the first `break` that may be taken, and whether some `break` is certain to be taken.
    pub broken: Option<(usize, bool)>,
}

/// The guessed outcome of a step that may run.
pub struct StepGuess {
    pub value: Guess,
    pub error: Guess,
    pub may_have_gaps: bool,
    /// The step's guard, if it is not known whether that holds.
    pub needs: Option<Guard>,
    /// Whether the step's own `when=` is certain to hold.
    pub is_wanted: bool,
}

impl<'s> Scope<'s> {
    /// The scope of a command's or a formation's body, which sees no other.
    pub fn new(ctx: StepContext<'s>, locals: Vec<Guess>) -> Self {
        Self { ctx, outer: None, locals, steps: Vec::new(), assumed: Vec::new(), broken: None }
    }

    pub fn inner(&'s self, locals: Vec<Guess>) -> Self {
        Self { outer: Some(self), ..Self::new(self.ctx, locals) }
    }

    /// Whether `done` has certainly run if the current step runs.
    fn is_sure(&self, done: &StepGuess) -> bool {
        done.is_wanted && done.needs.is_none_or(|guard| self.assumed.contains(&guard))
    }

    /// Whether the guard holds, if that is certain.
    pub fn passes(&self, guard: Guard) -> Option<bool> {
        let Some(Some(answer)) = self.steps.get(guard.step) else { return Some(false) };
        let passes = answer.value.truth().map(|truth| truth == guard.expects);
        passes.filter(|passes| !passes || (answer.is_wanted && answer.needs.is_none()))
    }

    /// The `part` of whichever of these steps ran, or `none` if none did.
    fn of_steps(&self, steps: &[usize], part: impl Fn(&StepGuess) -> Guess) -> Guess {
        let ran = || steps.iter().filter_map(|step| self.steps.get(*step)?.as_ref());
        let sure = ran().find(|done| self.is_sure(done));
        sure.map_or_else(|| Guess::either(ran().map(&part)).or_none(), &part)
    }

    fn lookup(&self, place: &Place, part: impl Fn(&StepGuess) -> Guess) -> Guess {
        match (std::iter::successors(Some(self), |scope| scope.outer).nth(place.up), &place.slot) {
            (Some(scope), Slot::Steps(steps)) => scope.of_steps(steps, part),
            (Some(scope), Slot::Local(local)) => scope.locals.get(*local).cloned().unwrap_or_else(Guess::none),
            (None, _) => Guess::none(),
        }
    }

    fn may_have_gaps(&self, place: &Place) -> bool {
        self.lookup(place, |done| Guess::Known(done.may_have_gaps.into())).truth() != Some(false)
    }

    /// Whether no `break` above the step may have been taken.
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

    /// What the block yields. The count says whether a `break` may come first.
    pub fn yielded(&self, block: &Block) -> Segment {
        let (item, steps) = match &block.yields {
            Yields::Nothing => return Segment::one(Guess::none()),
            Yields::Last(steps) if steps.iter().all(|step| self.is_reached(*step)) => {
                (self.of_steps(steps, |done| done.value.clone()), steps)
            }
            Yields::Last(steps) => (self.of_steps(steps, |done| done.value.clone()).or_none(), steps),
            Yields::Results { keys, steps } => {
                let unset = keys.iter().map(|key| (key.clone(), Guess::none())).collect();
                (Guess::record(self.results(block, unset)), steps)
            }
        };
        Segment::one(item).times(Count::given(steps.iter().any(|step| self.is_reached(*step)).then_some(true)))
    }

    /// An expression that fails counts as unknown, and is left for the run to report.
    pub fn guess(&self, expr: &Expr) -> Guess {
        let Some(code) = &expr.code else { return self.conform_known(expr, expr.as_constant().cloned().into()) };
        code.guess(&self.names(expr)).map(|case| match case {
            Guess::Known(known) => self.conform_known(expr, known.clone()),
            Guess::Record(_) | Guess::Scalar(_) if expr.wraps => Guess::list([Segment::one(conformed(expr, case))]),
            Guess::List(segments) => {
                Guess::list(segments.iter().map(|it| Segment { item: conformed(expr, &it.item), ..it.clone() }))
            }
            _ => conformed(expr, case),
        })
    }

    /// Applies the wrapping and the type check of `expr` to its known value.
    fn conform_known(&self, expr: &Expr, found: Value) -> Guess {
        let constant = Expr::constant(found, expr.span.clone());
        let checked = self.ctx.value(&Expr { wraps: expr.wraps, conform: expr.conform.clone(), ..constant });
        checked.map_or_else(|_| Guess::unknown(expr.span.text()), Guess::Known)
    }

    /// The expression's value, with placeholders for what is not known.
    pub fn preview(&self, expr: &Expr) -> Value {
        let text = expr.code.as_ref().and_then(|code| code.preview(&self.names(expr)));
        text.unwrap_or_else(|| self.guess(expr).preview())
    }

    /// The expression as a constant, if its value is known.
    pub fn constant(&self, expr: &Expr) -> Option<Expr> {
        Some(Expr::constant(self.guess(expr).known()?.clone(), expr.span.clone()))
    }

    /// Whether the condition holds, if that is certain. A missing condition holds.
    pub fn holds(&self, condition: Option<&Expr>) -> Option<bool> {
        condition.map_or(Some(true), |condition| self.guess(condition).truth())
    }

    pub fn names(&self, expr: &Expr) -> Vec<(Arc<str>, Guess)> {
        let inputs = expr.inputs.iter().map(|(name, input)| (name.clone(), self.input(input)));
        let (name, observer) = self.ctx.run.cuts.clone();
        inputs.chain([(name, Guess::Known(observer))]).collect()
    }

    fn input(&self, input: &Input) -> Guess {
        match input {
            Input::Place(place) => self.lookup(place, |done| done.value.clone()),
            Input::Given(expr) => self.guess(expr),
            Input::Item { when, value } => match self.holds(Some(when)) {
                Some(false) => Guess::list([]),
                holds => Guess::list([Segment::one(self.guess(value)).times(Count::given(holds))]),
            },
            Input::Errors(steps) => {
                let mut errors: IndexMap<String, Vec<Guess>> = IndexMap::new();
                for (name, place) in steps.steps() {
                    errors.entry(name.clone()).or_default().push(self.lookup(&place, |done| done.error.clone()));
                }
                Guess::record(errors.into_iter().map(|(name, errors)| (name, Guess::either(errors))))
            }
            Input::Gaps(steps) if steps.steps().iter().any(|(_, place)| self.may_have_gaps(place)) => {
                Guess::unknown("gaps")
            }
            Input::Coverage(_) => Guess::unknown("coverage"),
            // The executor's frame has no steps, so it finds no gaps.
            Input::Constant(_) | Input::Args | Input::Run | Input::Gaps(_) => {
                self.ctx.input(input).map_or_else(|_| Guess::unknown("run"), Guess::Known)
            }
        }
    }
}

/// A type check at run time may replace a name anywhere in the value with a persona or a lane, so nothing stays known.
fn conformed(expr: &Expr, guess: &Guess) -> Guess {
    if expr.conform.is_some() { guess.to_unknown() } else { guess.clone() }
}
