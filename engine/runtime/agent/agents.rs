//! What all conversations of a run share: the models, the secrets and the sandbox.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use crate::external::model::{ModelError, Models, Reply, Request};
use crate::external::sandbox::Sandbox;
use crate::review::{Change, Secrets};
use crate::runtime::exec::{Conversation, Tools};
use crate::util::step_path::StepPath;

/// Performs the conversations of a run.
pub struct Agents {
    pub models: Arc<Models>,
    pub secrets: Arc<Secrets>,
    /// The models that turned out not to support tools.
    pub(super) models_without_tools: Mutex<HashSet<String>>,
    pub(super) mock: Option<Arc<dyn MockModel>>,
    /// `None` in a test or a plan, which run no commands.
    sandbox: Option<Arc<Sandbox>>,
}

/// Replies in place of the models, for `moot test`.
pub trait MockModel: Send + Sync {
    fn reply(&self, step: &StepPath, conversation: &Conversation, request: &Request) -> Result<Reply, ModelError>;
}

impl Agents {
    pub fn new(models: Arc<Models>, secrets: Arc<Secrets>) -> Self {
        Self { models, secrets, models_without_tools: Mutex::default(), mock: None, sandbox: None }
    }

    pub fn with_sandbox(self, sandbox: Arc<Sandbox>) -> Self {
        Self { sandbox: Some(sandbox), ..self }
    }

    /// The sandbox and the change for the commands of an agent with `tools=run`.
    pub(super) fn sandbox_for(&self, conversation: &Conversation) -> Option<(Arc<Sandbox>, Arc<Change>)> {
        let sandbox = self.sandbox.clone().filter(|_| matches!(conversation.tools, Tools::Run));
        sandbox.zip(conversation.change.clone())
    }

    pub fn with_mock_model(self, mock: Arc<dyn MockModel>) -> Self {
        Self { mock: Some(mock), ..self }
    }
}
