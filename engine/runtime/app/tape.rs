//! What it takes to write a run as a test.

use std::sync::{Arc, Mutex, MutexGuard};

use crate::external::model::Models;
use crate::review::Secrets;
use crate::runtime::exec::Takes;
use crate::util::locked::Locked;

pub struct Tape {
    /// The run's own, which learns of tokens as it goes.
    pub secrets: Arc<Secrets>,
    pub models: Arc<Models>,
    pub can_ask: bool,
    pub(super) takes: Arc<Mutex<Takes>>,
}

impl Tape {
    pub fn takes(&self) -> MutexGuard<'_, Takes> {
        self.takes.locked()
    }
}
