//! Looks ahead of a run for its limit on tokens, and asks the user before that is passed.

use std::sync::Arc;

use super::Shard;
use super::policy::{Policy, Share};
use crate::external::model::Supervisor;
use crate::review::Secrets;
use crate::runtime::agent::Prospect;
use crate::runtime::exec::{
    self, AgentForecast, Answer, Entry, Failure, Form, Journal, Key, Question, Start, User, World,
};
use crate::util::step_path::StepPath;

pub struct Lookout<'r> {
    start: Start<'r>,
    /// One in which nothing happens.
    world: World,
    user: Option<Arc<dyn User>>,
    secrets: Arc<Secrets>,
    shards: u64,
}

impl<'r> Lookout<'r> {
    pub fn new(start: Start<'r>, world: &World, policy: Policy, secrets: Arc<Secrets>, shard: Option<Shard>) -> Self {
        let still = World {
            user: None,
            policy: Arc::new(Policy { share: Share::Nothing, ..policy }),
            journal: Arc::new(ReadOnly(world.journal.clone())),
            failed_reads: Arc::default(),
            takes: None,
            events: Arc::new(drop),
            ..world.clone()
        };
        let shards = shard.map_or(1, |shard| shard.count as u64);
        Self { start, world: still, user: world.user.clone(), secrets, shards }
    }
}

impl Supervisor for Lookout<'_> {
    async fn forecast(&self) -> u64 {
        let agents = exec::forecast(self.start.clone(), self.world.clone()).await.agents;
        let secrets = self.secrets.clone();
        let tokens = move || agents.iter().map(|agent| first_requests(agent, &secrets)).fold(0, u64::saturating_add);
        tokio::task::spawn_blocking(tokens).await.unwrap_or_default() / self.shards
    }

    async fn confirm(&self, ask: String) -> bool {
        let Some(user) = &self.user else { return false };
        let question = Question {
            name: "max-tokens".into(),
            step: StepPath::default(),
            ask,
            form: Form::YesOrNo { yes: "Go on".into(), no: "Stop".into() },
            always_ask: true,
            shown: Vec::new(),
            hash: String::new(),
        };
        user.answer(&question).await == Ok(Some(Answer::Yes))
    }
}

/// The tokens that an agent is sure to be sent.
fn first_requests(agent: &AgentForecast, secrets: &Arc<Secrets>) -> u64 {
    let variants = agent.variants.iter().filter(|_| agent.times.min > 0);
    let smallest = variants.map(|variant| variant.smallest.as_ref().unwrap_or(&variant.largest));
    let tokens = smallest.map(|conversation| Prospect::of(conversation, secrets).request.low_token_estimate()).min();
    tokens.unwrap_or_default().saturating_mul(agent.times.min)
}

/// Lets a forecast know what the run has read so far, and leave no trace.
struct ReadOnly(Arc<dyn Journal>);

impl Journal for ReadOnly {
    fn recall(&self, key: &Key) -> Result<Option<Entry>, Failure> {
        self.0.recall(key)
    }

    fn record(&self, _: &Key, _: &Entry) -> Result<(), Failure> {
        Ok(())
    }
}
