//! The recording of a run, from which `--record` writes a test.

use std::sync::{Arc, Mutex, MutexGuard};

use crate::external::model::Models;
use crate::review::Secrets;
use crate::runtime::exec::RecordedCalls;
use crate::util::mutex::MutexExt;

pub struct Recording {
    /// The run's own secrets, which gain tokens as the run fetches them.
    pub secrets: Arc<Secrets>,
    pub models: Arc<Models>,
    pub can_ask: bool,
    pub(super) recorded: Arc<Mutex<RecordedCalls>>,
}

impl Recording {
    pub fn recorded(&self) -> MutexGuard<'_, RecordedCalls> {
        self.recorded.lock_unpoisoned()
    }
}
