//! The location of a step in a run: its path, and the buffer that its output goes to.

use std::sync::Arc;

use super::output::OutputBuffer;
use super::{EarlyExit, Failure};
use crate::language::syntax::Span;
use crate::util::step_path::{Index, StepPath};

#[derive(Clone)]
pub struct Location {
    pub path: StepPath,
    /// Like `path`, but each item's index is the number of equal items before it, so other items do not affect it.
    pub sample: StepPath,
    /// Where the step is in the loops around it, in words: `security, part 2 of 3`. It is empty outside loops.
    pub within: Arc<str>,
    /// Whether a failure here will be caught, by `on-fail=continue` or by a vote.
    pub catches_failures: bool,
    pub output: Arc<OutputBuffer>,
}

impl Location {
    pub fn root(output: Arc<OutputBuffer>) -> Self {
        Self {
            path: StepPath::default(),
            sample: StepPath::default(),
            within: "".into(),
            catches_failures: false,
            output,
        }
    }

    pub fn step(&self, name: &str) -> Self {
        Self { path: self.path.child(name), sample: self.sample.child(name), ..self.clone() }
    }

    /// The location of the block that this step is in.
    pub fn block(&self) -> Self {
        Self { path: self.path.parent(), sample: self.sample.parent(), ..self.clone() }
    }

    pub fn turn(&self, index: usize, sample: usize) -> Self {
        let path = self.path.with_index(Index::Number(index));
        let sample = self.sample.with_index(Index::Number(sample));
        Self { path, sample, ..self.clone() }
    }

    /// Adds a loop's item or round to the labels of this step and of the steps inside it.
    pub fn labelled(self, turn: Option<String>) -> Self {
        match turn {
            None => self,
            Some(turn) if self.within.is_empty() => Self { within: turn.into(), ..self },
            Some(turn) => Self { within: format!("{}, {turn}", self.within).into(), ..self },
        }
    }

    /// What a person reads instead of the path: `reviewer (security, part 2 of 3)`. `None` if the two are the same.
    pub fn label(&self) -> Option<String> {
        let name = self.path.name();
        let label = if self.within.is_empty() { name.to_owned() } else { format!("{name} ({})", self.within) };
        (label != self.path.as_str()).then_some(label)
    }

    pub fn failed(&self, failure: Failure) -> EarlyExit {
        EarlyExit::Failed { step: self.path.clone(), label: self.label(), failure: Box::new(failure), span: None }
    }

    /// A failure that is caused by the workflow's source at `span`.
    pub fn failed_at(&self, span: Span, failure: Failure) -> EarlyExit {
        EarlyExit::Failed { step: self.path.clone(), label: self.label(), failure: Box::new(failure), span: Some(span) }
    }
}
