//! Defines a tool, and the context that tools work in.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value as Json;
use tokio::sync::watch;

use super::overlay::Overlay;
use crate::external::sandbox::Sandbox;
use crate::review::{Change, Secrets, Snapshot};

pub const MAX_RESULT_BYTES: usize = 256 * 1024;

pub struct Tool {
    pub name: &'static str,
    pub about: &'static str,
    pub parameters: fn() -> Json,
    /// An error is a message for the model.
    pub run: fn(&ToolContext, Json) -> Result<String, String>,
}

pub struct ToolContext {
    /// Every tool reads through this view of the tree, so that none can see a secret or the disk.
    pub tree: Arc<dyn Snapshot>,
    pub secrets: Arc<Secrets>,
    /// Set for an agent that edits. The overlay is then also the `tree`.
    pub overlay: Option<Arc<Overlay>>,
    pub change: Arc<Change>,
    /// `None` in a test, which runs no commands.
    pub sandbox: Option<Arc<Sandbox>>,
    /// The conversation subscribes to this while it waits for a result, so it closes if the conversation is cancelled.
    /// The tool's own thread would not otherwise notice that.
    pub caller: watch::Sender<()>,
}

pub fn arguments<T: DeserializeOwned>(arguments: Json) -> Result<T, String> {
    serde_json::from_value(arguments).map_err(|error| format!("Wrong arguments: {error}."))
}
