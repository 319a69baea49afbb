//! Forecasts a run's tokens, and asks the user before the token limit is passed.

use std::convert::Infallible;
use std::sync::Arc;

use super::Shard;
use super::journal::ReadOnly;
use super::policy::{Policy, WorkShare};
use crate::external::model::TokenLimit;
use crate::review::Secrets;
use crate::runtime::agent::Estimate;
use crate::runtime::exec::{self, AgentForecast, Answer, Form, Question, RunInputs, User, World};

/// Supervises `limit` for as long as the future is polled.
pub async fn guard_tokens(
    limit: &TokenLimit,
    inputs: RunInputs<'_>,
    world: World,
    policy: Policy,
    shard: Option<Shard>,
) -> Infallible {
    // Forecasts run in a world that performs and stores nothing.
    let inert = World {
        user: None,
        policy: Arc::new(Policy { share: WorkShare::Nothing, ..policy }),
        journal: Arc::new(ReadOnly { journal: world.journal, fallback: None }),
        failed_reads: Arc::default(),
        recorded: None,
        events: Arc::new(drop),
        ..world
    };
    limit.supervise(|| forecast(inputs.clone(), inert.clone(), shard), |ask| confirm(world.user.clone(), ask)).await
}

async fn forecast(inputs: RunInputs<'_>, world: World, shard: Option<Shard>) -> u64 {
    let secrets = world.secrets.clone();
    let agents = exec::forecast(inputs, world).await.agents;
    let tokens = move || agents.iter().map(|agent| first_requests(agent, &secrets)).fold(0, u64::saturating_add);
    tokio::task::spawn_blocking(tokens).await.unwrap_or_default() / shard.map_or(1, |shard| shard.count as u64)
}

async fn confirm(user: Option<Arc<dyn User>>, ask: String) -> bool {
    let Some(user) = user else { return false };
    let form = Form::YesOrNo { yes: "Go on".into(), no: "Stop".into() };
    let question = Question { always_ask: true, ..Question::new("max-tokens", ask, form) };
    user.answer(&question).await == Ok(Some(Answer::Yes))
}

/// The tokens that an agent is sure to be sent.
fn first_requests(agent: &AgentForecast, secrets: &Arc<Secrets>) -> u64 {
    let variants = agent.variants.iter().filter(|_| agent.times.min > 0);
    let smallest = variants.map(|variant| variant.smallest.as_ref().unwrap_or(&variant.largest));
    let tokens = smallest.map(|conversation| Estimate::of(conversation, secrets).request.low_token_estimate()).min();
    tokens.unwrap_or_default().saturating_mul(agent.times.min)
}
