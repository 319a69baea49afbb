//! Gets a task's conversation by replaying its run without writing. This way no prompt is stored twice, and the task
//! reads the run's own snapshot, whatever has happened to the checkout.

use std::sync::{Arc, Mutex};

use crate::external::forge::Forges;
use crate::runtime::app::journal::ReadOnly;
use crate::runtime::app::policy::WorkShare;
use crate::runtime::app::{Error, Policy, Run};
use crate::runtime::exec::{self, Conversation, EarlyExit, World};
use crate::util::mutex::MutexExt;
use crate::util::step_path::StepPath;

pub(super) async fn conversation_at(run: &Run, step: &StepPath) -> Result<Conversation, Error> {
    let found = Arc::new(Mutex::new(None));
    let policy =
        Arc::new(Policy { share: WorkShare::Find { step: step.clone(), found: found.clone() }, ..run.policy() });
    let world = run.world(None, Arc::new(drop), Forges::new(&run.session.config, run.secrets.clone()));
    let journal = Arc::new(ReadOnly { journal: world.journal.clone(), fallback: Some(run.handle.clone()) });
    let early_exit = exec::run(run.inputs(), World { policy, journal, ..world }).await.early_exit;
    found.lock_unpoisoned().take().ok_or_else(|| match early_exit {
        Some(EarlyExit::Failed { failure, .. }) => {
            Error::usage(format!("the task cannot be read: {}", failure.message), failure.hint)
        }
        _ => Error::usage(
            format!("the run does not come to `{step}` as it stands"),
            format!("`moot resume {}` lists the tasks that it waits for", run.handle.info.run),
        ),
    })
}
