//! The questions that a run asks, their answers, and the user who gives them.

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};

use super::Failure;
use crate::util::step_path::StepPath;

pub trait User: Send + Sync {
    /// Returning `None` suspends the run.
    fn answer<'a>(&'a self, question: &'a Question) -> BoxFuture<'a, Result<Option<Answer>, Failure>>;
}

#[derive(Clone, Debug)]
pub struct Question {
    pub name: String,
    pub step: StepPath,
    pub ask: String,
    pub form: Form,
    pub always_ask: bool,
    /// Exactly what a yes would publish.
    pub shown: Vec<String>,
    /// A hash of everything that the user sees of the question.
    pub hash: String,
}

impl Question {
    /// A question that belongs to no step and publishes nothing.
    pub fn new(name: &str, ask: String, form: Form) -> Self {
        let step = StepPath::default();
        Self { name: name.into(), step, ask, form, always_ask: false, shown: Vec::new(), hash: String::new() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    YesOrNo { yes: String, no: String },
    Text { preset: Option<String> },
    Pick { many: bool, options: Vec<String>, preset: Vec<usize> },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// For a text or a pick, this accepts the preset.
    Yes,
    No,
    Text(String),
    Picked(Vec<usize>),
}
