//! The tools that an agent may call.

mod edit;
mod overlay;
mod read;
mod run;
mod tool;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::json;

pub use self::overlay::Overlay;
pub use self::tool::Runner;
use self::tool::{MAX_RESULT_BYTES, Tool, ToolContext};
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
    pub known: Option<KnownResults>,
}

/// Results by the id of their call, so that a replayed conversation does not read, search or run anything twice.
pub type KnownResults = Arc<Mutex<HashMap<String, Result<String, String>>>>;

impl Toolbox {
    /// `None` when the agent has no tools, or no change to use them on.
    pub fn of(conversation: &Conversation, secrets: &Arc<Secrets>) -> Option<Self> {
        let change = conversation.change.as_ref()?;
        let (tree, overlay): (Arc<dyn Snapshot>, _) = match &conversation.tools {
            Tools::None => return None,
            Tools::Read | Tools::Run => {
                (Arc::new(Redacted { tree: change.snapshot.clone(), secrets: secrets.clone() }), None)
            }
            Tools::Edit(allowed) => {
                let overlay = Arc::new(Overlay::new(change, allowed.clone(), secrets));
                (overlay.clone(), Some(overlay))
            }
        };
        let tools = read::TOOLS.iter().chain(edit::TOOLS.iter().filter(|_| overlay.is_some()));
        let tools = tools.chain(matches!(conversation.tools, Tools::Run).then_some(&run::TOOL)).collect();
        let context = ToolContext { tree, secrets: secrets.clone(), overlay, runner: None };
        Some(Self { tools, context, known: None })
    }

    pub fn specs(&self) -> Vec<ToolSpec> {
        let spec = |tool: &Tool| ToolSpec {
            name: tool.name.into(),
            about: tool.about.into(),
            parameters: (tool.parameters)(),
        };
        self.tools.iter().copied().map(spec).collect()
    }

    /// `run` counts as reading, since all that a command writes is thrown away.
    pub fn only_reads(call: &ToolCall) -> bool {
        read::TOOLS.iter().chain([&run::TOOL]).any(|tool| tool.name == call.name)
    }

    /// Runs a call, or reuses its known result. May block.
    pub fn call(&mut self, call: ToolCall) -> ToolResult {
        let known = self.known.as_ref().filter(|_| Self::only_reads(&call));
        let result =
            known.and_then(|known| known.lock_unpoisoned().get(&call.id).cloned()).unwrap_or_else(|| self.shown(&call));
        if let Some(known) = &self.known {
            known.lock_unpoisoned().insert(call.id.clone(), result.clone());
        }
        ToolResult { call, failed: result.is_err(), text: result.unwrap_or_else(|error| error) }
    }

    /// Runs a call, and makes its result safe to show to a model.
    fn shown(&mut self, call: &ToolCall) -> Result<String, String> {
        let result = self.run(call);
        let failed = result.is_err();
        // Errors are not redacted: one may repeat what the model sent, and redaction would confirm a guessed secret.
        let text = result.map_or_else(|error| error, |text| self.context.secrets.redact(&text).into_owned());
        let text = text::clip(&escape_control_tokens(&text), MAX_RESULT_BYTES - '…'.len_utf8()).into_owned();
        match failed {
            true => Err(text),
            false if Secrets::placeholders(&text).next().is_some() => Ok(format!("{text}\n({})", Secrets::EXPLANATION)),
            false => Ok(text),
        }
    }

    fn run(&mut self, call: &ToolCall) -> Result<String, String> {
        let Some(tool) = self.tools.iter().find(|tool| tool.name == call.name) else {
            let names = suggest::listing(self.tools.iter().map(|tool| tool.name));
            return Err(format!("There is no tool `{}`. There are {names}.", call.name));
        };
        let arguments = match call.arguments.trim() {
            "" => json!({}),
            text => serde_json::from_str(text).map_err(|error| format!("The arguments are not JSON: {error}."))?,
        };
        (tool.run)(&mut self.context, arguments)
    }
}
