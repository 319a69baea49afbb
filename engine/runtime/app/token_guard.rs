//! Forecasts a run's tokens, and asks the user before the token limit is passed.

use std::sync::Arc;

use super::Shard;
use super::journal::ReadOnly;
use super::policy::{Policy, WorkShare};
use crate::external::model::Supervisor;
use crate::review::Secrets;
use crate::runtime::agent::Estimate;
use crate::runtime::exec::{self, AgentForecast, Answer, Form, Question, RunInputs, User, World};

pub struct TokenGuard<'r> {
    inputs: RunInputs<'r>,
    /// A copy of the run's world that performs and stores nothing.
    world: World,
    user: Option<Arc<dyn User>>,
    shards: u64,
}

impl<'r> TokenGuard<'r> {
    pub fn new(inputs: RunInputs<'r>, world: &World, policy: Policy, shard: Option<Shard>) -> Self {
        let inert = World {
            user: None,
            policy: Arc::new(Policy { share: WorkShare::Nothing, ..policy }),
            journal: Arc::new(ReadOnly { journal: world.journal.clone(), fallback: None }),
            failed_reads: Arc::default(),
            recorded: None,
            events: Arc::new(drop),
            ..world.clone()
        };
        let shards = shard.map_or(1, |shard| shard.count as u64);
        Self { inputs, world: inert, user: world.user.clone(), shards }
    }
}

impl Supervisor for TokenGuard<'_> {
    async fn forecast(&self) -> u64 {
        let agents = exec::forecast(self.inputs.clone(), self.world.clone()).await.agents;
        let secrets = self.world.secrets.clone();
        let tokens = move || agents.iter().map(|agent| first_requests(agent, &secrets)).fold(0, u64::saturating_add);
        tokio::task::spawn_blocking(tokens).await.unwrap_or_default() / self.shards
    }

    async fn confirm(&self, ask: String) -> bool {
        let Some(user) = &self.user else { return false };
        let form = Form::YesOrNo { yes: "Go on".into(), no: "Stop".into() };
        let question = Question { always_ask: true, ..Question::new("max-tokens", ask, form) };
        user.answer(&question).await == Ok(Some(Answer::Yes))
    }
}

/// The tokens that an agent is sure to be sent.
fn first_requests(agent: &AgentForecast, secrets: &Arc<Secrets>) -> u64 {
    let variants = agent.variants.iter().filter(|_| agent.times.min > 0);
    let smallest = variants.map(|variant| variant.smallest.as_ref().unwrap_or(&variant.largest));
    let tokens = smallest.map(|conversation| Estimate::of(conversation, secrets).request.low_token_estimate()).min();
    tokens.unwrap_or_default().saturating_mul(agent.times.min)
}
