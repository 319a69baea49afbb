//! A task's conversation, from a replay of its run that writes nothing. So no prompt is stored twice, and a task reads
//! the snapshot that the run pinned, whatever has become of the checkout.

use std::sync::{Arc, Mutex};

use crate::external::forge::Forges;
use crate::external::store::Held;
use crate::runtime::app::policy::Share;
use crate::runtime::app::{Error, Policy, Run};
use crate::runtime::exec::{self, Conversation, Entry, Failure, Halt, Journal, Key, World};
use crate::util::locked::Locked;
use crate::util::step_path::StepPath;

impl Run {
    pub(super) async fn conversation_at(&self, step: &StepPath) -> Result<Conversation, Error> {
        let found = Arc::new(Mutex::new(None));
        let policy =
            Arc::new(Policy { share: Share::Find { step: step.clone(), found: found.clone() }, ..self.policy() });
        let world = self.world(None, Arc::new(drop), Forges::new(&self.session.config, self.secrets.clone()));
        let journal = Arc::new(ReadOnly { journal: world.journal.clone(), run: self.held.clone() });
        let halt = exec::run(self.start(), World { policy, journal, ..world }).await.halt;
        found.locked().take().ok_or_else(|| match halt {
            Some(Halt::Failed { failure, .. }) => {
                Error::usage(format!("the task cannot be read: {}", failure.message), failure.hint)
            }
            _ => Error::usage(
                format!("the run does not come to `{step}` as it stands"),
                format!("`moot resume {}` lists the tasks that it waits for", self.held.listed.run),
            ),
        })
    }
}

struct ReadOnly {
    journal: Arc<dyn Journal>,
    run: Arc<Held>,
}

impl Journal for ReadOnly {
    /// A step whose inputs held a secret has another key in a replay, where that is hidden. It cannot be done again here.
    fn recall(&self, key: &Key) -> Result<Option<Entry>, Failure> {
        if let Some(entry) = self.journal.recall(key)? {
            return Ok(Some(entry));
        }
        let Some(inputs) = self.run.last_inputs(key.step.as_str())? else { return Ok(None) };
        self.journal.recall(&Key { step: key.step.clone(), inputs })
    }

    fn record(&self, _: &Key, _: &Entry) -> Result<(), Failure> {
        Ok(())
    }

    fn as_recalled(&self, text: &str) -> String {
        self.journal.as_recalled(text)
    }
}
