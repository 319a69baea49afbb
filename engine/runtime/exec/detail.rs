//! Events from inside an agent or an action, which go into the trace.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::review::Level;

#[derive(Clone, Debug, PartialEq)]
pub enum Detail {
    /// The next messages of a conversation.
    Messages(Vec<(Speaker, Arc<str>)>),
    Discarded(Discard),
    Failed(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    System,
    /// One block of evidence, with its secrets hidden. Its first line contains a hash of the block.
    Evidence,
    Prompt,
    Model,
    /// The name of a tool that the model called. It is followed by `Arguments`, and by the result as `Tool`.
    Call,
    Arguments,
    Tool,
}

/// A finding that was dropped because its quote is not there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Discard {
    pub claim: Json,
    pub level: Option<Level>,
    pub why: String,
}
