//! Splits a run among several jobs that do not communicate.
//!
//! Each shard first finds the agents that wait for no other agent. All shards find the same agents, and divide them by
//! position. A later agent is reached only by the shard that has all the answers it needs, so none runs twice. Work
//! that needs answers from several shards, and every effect, is left to `moot merge`.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::policy::{Policy, WorkShare};
use crate::runtime::exec::{self, Event, RunInputs, RunResult, World};
use crate::util::mutex::MutexExt;
use crate::util::step_path::StepPath;

const MAX_SHARDS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    /// Counts from 1.
    pub index: usize,
    pub count: usize,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    /// Whether the piece of work at this position belongs to this shard.
    pub fn has(self, position: usize) -> bool {
        position % self.count + 1 == self.index
    }

    pub(super) async fn run(self, inputs: RunInputs<'_>, world: World, policy: Policy) -> RunResult {
        let first = first_agents(inputs.clone(), world.clone(), policy.clone()).await;
        let others = first.into_iter().enumerate().filter(|(at, _)| !self.has(*at)).map(|(_, step)| step).collect();
        exec::run(inputs, World { policy: Arc::new(Policy { share: WorkShare::Except(others), ..policy }), ..world })
            .await
    }
}

/// The steps of the agents that wait for no other agent. The actions above them run now, and the journal keeps them.
async fn first_agents(inputs: RunInputs<'_>, world: World, policy: Policy) -> BTreeSet<StepPath> {
    let found = Arc::new(Mutex::new(BTreeSet::new()));
    let policy = Arc::new(Policy { share: WorkShare::Survey(found.clone()), ..policy });
    let events = world.events;
    // The second pass sends all other events again.
    let progress = move |event| {
        if matches!(event, Event::Started { .. } | Event::Ended { .. } | Event::Model { .. } | Event::Detail { .. }) {
            events(event);
        }
    };
    exec::run(inputs, World { policy, events: Arc::new(progress), ..world }).await;
    std::mem::take(&mut found.lock_unpoisoned())
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('/').and_then(|(index, count)| index.trim().parse().ok().zip(count.trim().parse().ok())) {
            Some((_, count)) if count > MAX_SHARDS => Err(format!("there can be at most {MAX_SHARDS} shards")),
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("expected I/N with I from 1 to N, such as 2/4".into()),
        }
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
