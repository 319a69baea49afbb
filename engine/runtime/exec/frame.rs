//! The locals and the step results of one running block.

use std::sync::OnceLock;

use indexmap::IndexMap;

use crate::language::compiler::program::{Block, Guard, Place, Slot, Yields};
use crate::language::expr::{Value, value};
use crate::review::{Gap, Progress};

pub struct Frame<'p> {
    outer: Option<&'p Frame<'p>>,
    locals: Vec<Value>,
    /// Empty for a step that was skipped or has not ended.
    steps: Vec<OnceLock<StepResult>>,
}

pub struct StepResult {
    pub value: Value,
    pub error: Option<String>,
    pub gaps: Vec<Gap>,
    pub progress: Vec<Progress>,
}

impl<'p> Frame<'p> {
    pub fn new(outer: Option<&'p Self>, locals: Vec<Value>, block: &Block) -> Self {
        Self { outer, locals, steps: block.steps().map(|_| OnceLock::new()).collect() }
    }

    /// A frame without steps, for expressions that only need these locals.
    pub fn with_locals(outer: Option<&'p Self>, locals: Vec<Value>) -> Self {
        Self { outer, locals, steps: Vec::new() }
    }

    pub fn set(&self, step: usize, done: StepResult) {
        self.steps[step].get_or_init(|| done);
    }

    pub fn value(&self, place: &Place) -> Value {
        let found = match &place.slot {
            Slot::Local(local) => self.out(place.up).and_then(|frame| frame.locals.get(*local)),
            Slot::Steps(_) => self.done(place).map(|done| &done.value),
        };
        found.cloned().unwrap_or(Value::from(()))
    }

    /// `None` if the step has not ended, or if the frame has no steps, as in a forecast.
    pub fn done(&self, place: &Place) -> Option<&StepResult> {
        let (frame, Slot::Steps(steps)) = (self.out(place.up)?, &place.slot) else { return None };
        steps.iter().find_map(|step| frame.steps.get(*step)?.get())
    }

    /// The inputs of the formation that this frame is in.
    pub fn inputs(&self) -> &[Value] {
        self.outer.map_or(&self.locals, |outer| outer.inputs())
    }

    fn out(&self, up: usize) -> Option<&Self> {
        std::iter::successors(Some(self), |frame| frame.outer).nth(up)
    }

    pub fn passes(&self, guard: Guard) -> bool {
        self.steps[guard.step].get().is_some_and(|answer| answer.value.is_true() == guard.expects)
    }

    /// The keys that the `result` steps above `end` have set.
    pub fn results(&self, block: &Block, end: usize) -> IndexMap<String, Value> {
        let Yields::Results { steps, .. } = &block.yields else { return IndexMap::new() };
        let records = steps.iter().filter(|step| **step < end).filter_map(|step| self.steps[*step].get());
        records.flat_map(|done| value::pairs(&done.value)).map(|(key, value)| (value::to_text(&key), value)).collect()
    }

    /// What the block yields if it ran up to the step `end`. `None` if it did not reach the step that yields.
    pub fn yielded(&self, block: &Block, end: usize) -> Option<Value> {
        let none = || Value::from(());
        match &block.yields {
            Yields::Nothing => Some(none()),
            Yields::Last(steps) | Yields::Results { steps, .. } if steps.iter().all(|step| *step >= end) => None,
            Yields::Last(steps) => {
                let last = steps.iter().filter(|step| **step < end).find_map(|step| self.steps[*step].get());
                Some(last.map_or_else(none, |done| done.value.clone()))
            }
            Yields::Results { keys, .. } => {
                let mut results = self.results(block, end);
                Some(value::record(keys.iter().map(|key| (key, results.swap_remove(key).unwrap_or_else(none)))))
            }
        }
    }
}
