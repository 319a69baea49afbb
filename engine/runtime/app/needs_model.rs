//! Refuses to start a run that is sure to need a model when none is set.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::{Error, Session, runtime};
use crate::external::model;
use crate::language::compiler::program::StepKind;
use crate::language::model_name::TIERS;
use crate::runtime::exec::{AgentForecast, Answer, Failure, Question, User};

impl Session {
    /// Stores nothing and has no effects. If it is uncertain whether a model will be asked, the run may start.
    pub fn require_model(&self, can_ask: bool) -> Result<(), Error> {
        let Err(unset) = model::choices(&self.config) else { return Ok(()) };
        let mut has_agents = false;
        self.command()
            .body
            .visit(&mut |step| has_agents |= matches!(step.kind, StepKind::Agent(_) | StepKind::Vote(_)));
        if !has_agents {
            return Ok(());
        }
        let forecast = self.forecast(can_ask, Some(Arc::new(AlwaysYes)), Arc::new(self.config.secrets()));
        let forecast = runtime::for_runs()?.block_on(forecast);
        if forecast.agents.iter().any(is_sure_to_ask_a_tier) { Err(unset.into()) } else { Ok(()) }
    }
}

fn is_sure_to_ask_a_tier(agent: &AgentForecast) -> bool {
    let mut models = agent.variants.iter().map(|variant| variant.largest.model.as_str());
    agent.times.min > 0 && !agent.has_unknown_model && models.all(|model| TIERS.contains(&model))
}

/// Answers yes in the forecast, so that the user is never asked to approve work that then fails for lack of a model.
struct AlwaysYes;

impl User for AlwaysYes {
    fn answer<'a>(&'a self, _: &'a Question) -> BoxFuture<'a, Result<Option<Answer>, Failure>> {
        Box::pin(async { Ok(Some(Answer::Yes)) })
    }
}
