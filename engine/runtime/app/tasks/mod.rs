//! `--model host`: agents as tasks for the assistant that started moot.
//!
//! A run defers each agent of the host's, and lists it as a task. Other processes add the host's turns to the store.
//! The next `moot resume` plays those back as the agent's conversation.

mod brief;
mod dispatch;
mod page;
mod replay;
mod task;

use serde::{Deserialize, Serialize};

pub use self::brief::{Brief, Directions};
pub(super) use self::dispatch::Dispatcher;
pub use self::page::Page;
pub use self::task::Task;
use crate::external::store::{Note, Store, StoreError};
use crate::runtime::agent::Exchange;
use crate::util::step_path::StepPath;

/// All that a run has opened, oldest first. Only the process that holds the run writes it.
#[derive(Default, Serialize, Deserialize)]
struct Tasks(Vec<Opened>);

impl Note for Tasks {
    const NAME: &str = "tasks";
}

#[derive(Clone, Serialize, Deserialize)]
struct Opened {
    id: String,
    step: StepPath,
    tier: String,
    /// What its turns are shared under, if they are.
    cache_key: Option<String>,
    /// The run has seen it fail. Should the run come to its step again, that is a new task.
    has_failed: bool,
}

impl Opened {
    fn series(&self) -> String {
        format!("task/{}", self.id)
    }

    fn exchanges(&self, store: &Store, run: &str) -> Result<Vec<Exchange>, StoreError> {
        store.series(run, &self.series())
    }
}

fn has_ended(exchanges: &[Exchange]) -> bool {
    exchanges.last().is_some_and(|last| last.response.ends_the_task())
}
