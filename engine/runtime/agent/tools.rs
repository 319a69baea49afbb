//! The tools that an agent may call.

mod edit;
mod overlay;
mod read;
mod run;
mod tool;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::json;
use tokio::sync::watch;

pub use self::overlay::Overlay;
use self::tool::{MAX_RESULT_BYTES, Tool, ToolContext};
use super::agents::Agents;
use super::evidence::escape_control_tokens;
use crate::external::model::{ToolCall, ToolResult, ToolSpec};
use crate::review::{Redacted, Secrets, Snapshot, text};
use crate::runtime::exec::{Conversation, Tools};
use crate::util::mutex::MutexExt;
use crate::util::suggest;

/// The tools of one attempt at a conversation, and the files that they see.
pub struct Toolbox {
    tools: Vec<&'static Tool>,
    pub context: ToolContext,
    known: Option<KnownResults>,
}

/// Results by the id of their call, so that a replayed conversation does not read, search or run anything twice.
pub type KnownResults = Arc<Mutex<HashMap<String, Result<String, String>>>>;

/// Empty when the agent has no tools, or no change to use them on.
fn offered(conversation: &Conversation) -> Vec<&'static Tool> {
    match (&conversation.change, &conversation.tools) {
        (None, _) | (_, Tools::None) => Vec::new(),
        (_, Tools::Read) => read::TOOLS.iter().collect(),
        (_, Tools::Run) => read::TOOLS.iter().chain([&run::TOOL]).collect(),
        (_, Tools::Edit(_)) => read::TOOLS.iter().chain(&edit::TOOLS).collect(),
    }
}

pub fn specs(conversation: &Conversation) -> Vec<ToolSpec> {
    let spec = |it: &Tool| ToolSpec { name: it.name.into(), about: it.about.into(), parameters: (it.parameters)() };
    offered(conversation).into_iter().map(spec).collect()
}

impl Toolbox {
    /// `None` when no tool is offered.
    pub fn new(agents: &Agents, conversation: &Conversation, known: Option<KnownResults>) -> Option<Self> {
        let tools = offered(conversation);
        let change = conversation.change.clone().filter(|_| !tools.is_empty())?;
        let secrets = agents.secrets.clone();
        let overlay = match &conversation.tools {
            Tools::Edit(allowed) => Some(Arc::new(Overlay::new(&change, allowed.clone(), &secrets))),
            _ => None,
        };
        let tree: Arc<dyn Snapshot> = match &overlay {
            Some(overlay) => overlay.clone(),
            None => Arc::new(Redacted { tree: change.snapshot.clone(), secrets: secrets.clone() }),
        };
        let sandbox = agents.sandbox.clone();
        let context = ToolContext { tree, secrets, overlay, change, sandbox, caller: watch::Sender::new(()) };
        Some(Self { tools, context, known })
    }

    /// `run` counts as reading, since all that a command writes is thrown away.
    pub fn only_reads(call: &ToolCall) -> bool {
        read::TOOLS.iter().chain([&run::TOOL]).any(|tool| tool.name == call.name)
    }

    /// Runs a call, or reuses its known result. May block.
    pub fn call(&self, call: ToolCall) -> ToolResult {
        let known = self.known.as_ref().filter(|_| Self::only_reads(&call));
        let result =
            known.and_then(|known| known.lock_unpoisoned().get(&call.id).cloned()).unwrap_or_else(|| self.shown(&call));
        if let Some(known) = &self.known {
            known.lock_unpoisoned().insert(call.id.clone(), result.clone());
        }
        ToolResult { call, failed: result.is_err(), text: result.unwrap_or_else(|error| error) }
    }

    /// Runs a call, and makes its result safe to show to a model.
    fn shown(&self, call: &ToolCall) -> Result<String, String> {
        let safe =
            |text: &str| text::clip(&escape_control_tokens(text), MAX_RESULT_BYTES - '…'.len_utf8()).into_owned();
        // Errors are not redacted: one may repeat what the model sent, and redaction would confirm a guessed secret.
        let text = self.run(call).map_err(|error| safe(&error))?;
        let text = safe(&self.context.secrets.redact(&text));
        let hides = Secrets::placeholders(&text).next().is_some();
        Ok(if hides { format!("{text}\n({})", Secrets::EXPLANATION) } else { text })
    }

    fn run(&self, call: &ToolCall) -> Result<String, String> {
        let Some(tool) = self.tools.iter().find(|tool| tool.name == call.name) else {
            let names = suggest::listing(self.tools.iter().map(|tool| tool.name));
            return Err(format!("There is no tool `{}`. There are {names}.", call.name));
        };
        let arguments = match call.arguments.trim() {
            "" => json!({}),
            text => serde_json::from_str(text).map_err(|error| format!("The arguments are not JSON: {error}."))?,
        };
        (tool.run)(&self.context, arguments)
    }
}
