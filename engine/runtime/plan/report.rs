//! A plan as data. Its serialized form is what `moot plan --format json` prints.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;

use super::bounds::Spending;
use crate::external::model::Limits;
use crate::language::expr::Count;
use crate::runtime::exec::{EarlyExit, EffectForecast, QuestionForecast};
use crate::util::step_path::StepPath;

/// Step paths have no indexes here, except in `prompts`.
#[derive(Serialize)]
pub struct Plan {
    pub version: u32,
    pub workflow: String,
    pub total: Spending,
    pub steps: Vec<AgentStep>,
    pub unbounded: Vec<Unbounded>,
    pub effects: Vec<EffectForecast>,
    pub questions: Vec<QuestionForecast>,
    pub limits: Limits,
    /// The limits at which the run stops, including the defaults for those that were not given.
    pub enforced: Enforced,
    pub end: Option<End>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompts: Option<Vec<Prompt>>,
}

#[derive(Serialize)]
pub struct Enforced {
    pub cost: f64,
    pub tokens: Option<u64>,
}

#[derive(Serialize)]
pub struct AgentStep {
    pub step: StepPath,
    pub models: BTreeSet<String>,
    #[serde(flatten)]
    pub spending: Spending,
}

/// A loop over a list whose length has no bound.
#[derive(Serialize)]
pub struct Unbounded {
    pub step: StepPath,
    /// The names of the values that decide the length.
    pub sources: BTreeSet<Arc<str>>,
    /// The spending for one item, without that of any unbounded loops inside this one.
    pub each_item: Spending,
}

/// Why the run does not get to its last step, whatever the answers.
#[derive(Serialize)]
pub struct End {
    pub by: &'static str,
    pub message: String,
    #[serde(skip)]
    pub early_exit: EarlyExit,
}

#[derive(Serialize)]
pub struct Prompt {
    pub step: StepPath,
    pub times: Count,
    pub model: String,
    pub tools: Vec<String>,
    pub system: Arc<str>,
    pub evidence: Vec<Arc<str>>,
    pub instructions: String,
    pub schema: Option<serde_json::Value>,
}
