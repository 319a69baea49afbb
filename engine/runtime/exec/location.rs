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
    /// Whether a failure here will be caught, by `on-fail=continue` or by a vote.
    pub catches_failures: bool,
    pub output: Arc<OutputBuffer>,
}

impl Location {
    pub fn root(output: Arc<OutputBuffer>) -> Self {
        Self { path: StepPath::default(), sample: StepPath::default(), catches_failures: false, output }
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
        Self { path, sample, catches_failures: self.catches_failures, output: self.output.clone() }
    }

    pub fn failed(&self, failure: Failure) -> EarlyExit {
        EarlyExit::Failed { step: self.path.clone(), failure: Box::new(failure), span: None }
    }

    /// A failure that is caused by the workflow's source at `span`.
    pub fn failed_at(&self, span: Span, failure: Failure) -> EarlyExit {
        EarlyExit::Failed { step: self.path.clone(), failure: Box::new(failure), span: Some(span) }
    }
}
