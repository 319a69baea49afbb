//! The stored list of the tasks that a run has opened for the host.

use serde::{Deserialize, Serialize};

use crate::external::store::{Note, RunHandle, StoreError};
use crate::runtime::agent::{Exchange, ResponseStatus};
use crate::util::step_path::StepPath;

/// All tasks that a run has opened, oldest first. Only the process that holds the run writes this list.
#[derive(Default, Serialize, Deserialize)]
pub struct Tasks(pub Vec<StoredTask>);

impl Note for Tasks {
    const NAME: &str = "tasks";
}

impl Tasks {
    /// Adds a task, and returns it with its new id.
    pub fn add(&mut self, task: StoredTask) -> StoredTask {
        let task = StoredTask { id: format!("t{}", self.0.len() + 1), ..task };
        self.0.push(task.clone());
        task
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct StoredTask {
    pub id: String,
    pub step: StepPath,
    pub tier: String,
    /// The key under which the task's turns are cached, if they may be.
    pub cache_key: Option<String>,
    /// The run has seen the task fail. If the run reaches the step again, it opens a new task.
    pub has_failed: bool,
}

impl StoredTask {
    pub fn series(&self) -> String {
        format!("task/{}", self.id)
    }

    pub fn exchanges(&self, run: &RunHandle) -> Result<Vec<Exchange>, StoreError> {
        run.series(&self.series())
    }
}

pub fn has_ended(exchanges: &[Exchange]) -> bool {
    exchanges
        .last()
        .is_some_and(|last| matches!(last.response.status, ResponseStatus::Accepted | ResponseStatus::Failed))
}

pub fn is_accepted(exchanges: &[Exchange]) -> bool {
    exchanges.last().is_some_and(|last| last.response.status == ResponseStatus::Accepted)
}
