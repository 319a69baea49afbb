//! Sends each agent of a run to its model, or turns it into a task for the host.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;

use super::task_list::{StoredTask, Tasks, has_ended, is_accepted};
use crate::external::model::{Bill, Notice};
use crate::external::store::{RunHandle, StoreError};
use crate::language::model_name::HOST;
use crate::runtime::agent::{self, Agents, Exchange};
use crate::runtime::exec::{Admission, Conversation, Failure, LeafContext, Operation, Outcome, Tools};
use crate::runtime::report::OpenTask;
use crate::util::digest::Digest;
use crate::util::mutex::MutexExt;
use crate::util::step_path::StepPath;

pub struct Dispatcher {
    pub(super) agents: Agents,
    run: Arc<RunHandle>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    tasks: Tasks,
    /// The index in `tasks` of each step's latest task.
    latest: HashMap<StepPath, usize>,
    /// The tasks that the run waits for, by step. A new task has no id yet.
    waiting: BTreeMap<StepPath, StoredTask>,
    /// The ended tasks that were admitted and not yet replayed, by step.
    answered: HashMap<StepPath, Answered>,
    failed: Vec<(StepPath, String)>,
}

struct Answered {
    exchanges: Vec<Exchange>,
    cache_key: Option<String>,
    is_from_cache: bool,
}

impl Dispatcher {
    pub fn new(run: Arc<RunHandle>, agents: Agents) -> Result<Self, StoreError> {
        let tasks: Tasks = run.note()?.unwrap_or_default();
        let latest = tasks.0.iter().enumerate().map(|(index, task)| (task.step.clone(), index)).collect();
        let state = Mutex::new(State { tasks, latest, ..State::default() });
        Ok(Self { agents, run, state })
    }

    /// Saves the list of tasks, and returns those that the run waits for.
    pub fn finish(&self) -> Result<Vec<OpenTask>, StoreError> {
        let State { mut tasks, latest, waiting, failed, .. } = std::mem::take(&mut *self.state.lock_unpoisoned());
        if waiting.is_empty() && failed.is_empty() {
            return Ok(Vec::new());
        }
        for (step, tier) in failed {
            match latest.get(&step) {
                Some(&index) => tasks.0[index].has_failed = true,
                // The turns came from the cache. Storing a failed task keeps them from being used again.
                None => _ = tasks.add(StoredTask { id: String::new(), step, tier, cache_key: None, has_failed: true }),
            }
        }
        let numbered = waiting.into_values().map(|task| if task.id.is_empty() { tasks.add(task) } else { task });
        let open = numbered.map(|StoredTask { id, step, tier, .. }| OpenTask { id, step, tier }).collect();
        self.run.set_note(&tasks).map(|()| open)
    }

    /// Defers an agent that the host answers until its task has ended.
    pub fn admit(&self, conversation: &Conversation, step: &StepPath) -> Admission {
        match self.agents.models.host(&conversation.model) {
            Some(model) => self.admit_task(conversation, model, step).unwrap_or_else(Admission::Refused),
            None => Admission::Granted,
        }
    }

    fn admit_task(&self, conversation: &Conversation, model: &str, step: &StepPath) -> Result<Admission, Failure> {
        let mut state = self.state.lock_unpoisoned();
        let earlier = state.latest.get(step).map(|&index| state.tasks.0[index].clone());
        let is_new = earlier.is_none();
        let task = earlier.filter(|task| !task.has_failed).unwrap_or_else(|| StoredTask {
            id: String::new(),
            step: step.clone(),
            tier: conversation.model.clone(),
            cache_key: self.cache_key(conversation, model, step),
            has_failed: false,
        });
        let exchanges = match &task.cache_key {
            Some(key) if is_new => self.agents.models.cache.shared(key, model)?.unwrap_or_default(),
            _ => task.exchanges(&self.run)?,
        };
        if has_ended(&exchanges) {
            let answered = Answered { exchanges, cache_key: task.cache_key, is_from_cache: is_new };
            state.answered.insert(step.clone(), answered);
            return Ok(Admission::Granted);
        }
        // Each task takes at least one call, and the host should not work on a task that would pass the limit.
        self.agents.models.ledger.check_calls(state.waiting.len() + 1)?;
        state.waiting.insert(step.clone(), task);
        Ok(Admission::Deferred)
    }

    /// A task is cached whole, so its key covers all that tools and grounding may read. There is no key for a bare
    /// `host`, which may be any model, or for tools that edit or run, whose results depend on the machine.
    fn cache_key(&self, conversation: &Conversation, model: &str, step: &StepPath) -> Option<String> {
        if model == HOST || matches!(conversation.tools, Tools::Edit(_) | Tools::Run) {
            return None;
        }
        let request = serde_json::to_string(&agent::undated_request(conversation, &self.agents.secrets)).ok()?;
        let snapshot = conversation.change.as_ref().map_or("", |change| change.snapshot.id());
        Some(Digest::of([&request, snapshot, step.as_str()]))
    }

    async fn play_back(
        &self,
        conversation: &Conversation,
        model: &str,
        context: &LeafContext,
    ) -> Result<Outcome, Failure> {
        let step = &context.step;
        let answered = self.state.lock_unpoisoned().answered.remove(step);
        let Answered { exchanges, cache_key, is_from_cache } =
            answered.ok_or_else(|| StoreError::damaged("a task has no answer"))?;
        let (outcome, usages) = agent::replay(&self.agents, conversation, context, &exchanges).await;
        if !is_from_cache {
            self.agents.models.ledger.count_calls(usages.len())?;
        }
        (context.notify)(Notice::Estimated);
        for usage in usages {
            // The assistant's own account pays, and moot spends nothing.
            let model = model.to_owned();
            let cost = Some(0.0);
            (context.notify)(match is_from_cache {
                true => Notice::Cached { model, bill: Some(Bill { usage, cost, ..Bill::default() }) },
                false => Notice::Spent { model, usage, cost },
            });
        }
        match (&outcome, cache_key) {
            (Err(_), _) => self.state.lock_unpoisoned().failed.push((step.clone(), conversation.model.clone())),
            // An answer that left a gap is not cached, so that the next run asks again.
            (Ok(outcome), Some(key)) if is_accepted(&exchanges) && outcome.gaps.is_empty() => {
                self.agents.models.cache.share_task(step.as_str(), &key, model, &exchanges)?;
            }
            _ => {}
        }
        outcome
    }
}

impl Operation<Conversation> for Dispatcher {
    fn perform<'a>(
        &'a self,
        conversation: &'a Conversation,
        context: &'a LeafContext,
    ) -> BoxFuture<'a, Result<Outcome, Failure>> {
        match self.agents.models.host(&conversation.model) {
            Some(model) => Box::pin(self.play_back(conversation, model, context)),
            None => self.agents.perform(conversation, context),
        }
    }
}
