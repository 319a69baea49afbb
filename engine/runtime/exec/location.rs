//! Where in a run a step stands, and where its output goes.

use std::sync::Arc;

use super::output::OutputBuffer;
use super::{EarlyExit, Failure};
use crate::language::syntax::Span;
use crate::util::step_path::{Index, StepPath};

#[derive(Clone)]
pub struct Location {
    pub path: StepPath,
    /// The path with, for each item, how many equal ones came before it. It stays when other items come and go.
    pub sample: StepPath,
    /// A failure here will be caught.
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

    /// The site of the block that this step stands in.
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

    /// A failure that is the workflow's own, at this place in it.
    pub fn failed_at(&self, span: Span, failure: Failure) -> EarlyExit {
        EarlyExit::Failed { step: self.path.clone(), failure: Box::new(failure), span: Some(span) }
    }
}
