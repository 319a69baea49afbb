//! What all conversations of a run share: the models, the secrets and the sandbox.

use std::sync::Arc;

use crate::external::model::{ModelError, Models, Reply, Request};
use crate::external::sandbox::Sandbox;
use crate::review::Secrets;
use crate::runtime::exec::Conversation;
use crate::util::step_path::StepPath;

/// Performs the conversations of a run.
pub struct Agents {
    pub models: Arc<Models>,
    pub secrets: Arc<Secrets>,
    pub mock: Option<Arc<dyn MockModel>>,
    /// `None` in a test or a plan, which run no commands.
    pub sandbox: Option<Arc<Sandbox>>,
}

/// Replies in place of the models, for `moot test`.
pub trait MockModel: Send + Sync {
    fn reply(&self, step: &StepPath, conversation: &Conversation, request: &Request) -> Result<Reply, ModelError>;
}

impl Agents {
    pub fn new(models: Arc<Models>, secrets: Arc<Secrets>) -> Self {
        Self { models, secrets, mock: None, sandbox: None }
    }
}
