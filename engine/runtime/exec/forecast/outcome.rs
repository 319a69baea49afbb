//! What a forecast finds: the agents, effects and questions that a run may get to, and how often.

use std::sync::Arc;

use serde::Serialize;

use crate::language::compiler::Effect;
use crate::language::expr::Count;
use crate::runtime::exec::{Conversation, EarlyExit};
use crate::util::step_path::StepPath;

#[derive(Default)]
pub struct Forecast {
    pub agents: Vec<AgentForecast>,
    pub effects: Vec<EffectForecast>,
    pub questions: Vec<QuestionForecast>,
    pub unbounded_loops: Vec<UnboundedLoop>,
    /// Set if the run ends early, whatever the answers are.
    pub early_exit: Option<EarlyExit>,
}

/// An agent or a voter.
pub struct AgentForecast {
    /// The path has `[*]` for an item whose position is not known yet.
    pub step: StepPath,
    pub times: Count,
    /// The index of the innermost unbounded loop around the agent, and how often the agent runs for each item there.
    pub per_item: Option<(usize, Count)>,
    /// One variant for each possible combination of the agent's settings. There is at least one.
    pub variants: Vec<Variant>,
    /// Whether some of the agent's text depends on answers, and so is a placeholder.
    pub has_placeholders: bool,
    /// Whether the model depends on an answer, and so could be any model.
    pub has_unknown_model: bool,
}

pub struct Variant {
    /// The conversation with every passage that it may have.
    pub largest: Conversation,
    /// The conversation with only the passages that it is certain to have, if that is less.
    pub smallest: Option<Conversation>,
}

/// An action that does more than read.
#[derive(Serialize)]
pub struct EffectForecast {
    pub step: StepPath,
    pub action: &'static str,
    pub effect: Effect,
    pub times: Count,
}

#[derive(Serialize)]
pub struct QuestionForecast {
    pub step: StepPath,
    pub ask: String,
    pub times: Count,
    /// Whether the answer is yes, if a flag or `assume=` gives it in advance.
    pub answer: Option<bool>,
}

/// An `each` or a `vote` over a list whose length has no bound.
pub struct UnboundedLoop {
    pub step: StepPath,
    /// The name of the value that decides the length.
    pub source: Arc<str>,
}
