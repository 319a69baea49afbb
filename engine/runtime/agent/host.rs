//! The stored turns of a conversation with the host, which takes each turn in a separate process.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::tool_budget::identity;
use super::tools::Toolbox;
use crate::external::model::ToolCall;

/// What the host does in one turn.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HostTurn {
    Call {
        name: String,
        arguments: String,
    },
    Answer(String),
    /// The host gives up, for this reason.
    GiveUp(String),
}

/// What the host is told after a turn.
#[derive(Clone, Serialize, Deserialize)]
pub struct Response {
    pub status: ResponseStatus,
    pub text: String,
    /// What moot adds to a tool's result.
    pub note: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ResponseStatus {
    ToolResult,
    ToolError,
    /// The answer must be corrected.
    Rejected,
    /// The step has `retries=`, and starts again without its edits.
    Restarted,
    Accepted,
    Failed,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Exchange {
    pub turn: HostTurn,
    pub response: Response,
}

impl Response {
    pub fn new(status: ResponseStatus, text: impl Into<String>) -> Self {
        Self { status, text: text.into(), note: String::new() }
    }
}

impl fmt::Display for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.text, if self.note.is_empty() { "" } else { "\n" }, self.note)
    }
}

impl HostTurn {
    pub fn may_edit(&self) -> bool {
        self.as_call(0).is_some_and(|call| !Toolbox::only_reads(&call))
    }

    pub(super) fn as_call(&self, index: usize) -> Option<ToolCall> {
        let Self::Call { name, arguments } = self else { return None };
        Some(ToolCall { id: call_id(index), name: name.clone(), arguments: arguments.clone() })
    }

    /// The earlier response to an identical call, if nothing was edited since. A model would have that response in its
    /// context, but the host may not: it reads long results page by page, and a new context may take over a task.
    pub fn repeated_in<'e>(&self, earlier: &'e [Exchange]) -> Option<&'e Response> {
        let wanted = identity(&self.as_call(0)?);
        for Exchange { turn, response } in earlier.iter().rev() {
            match (turn.as_call(0), response.status) {
                (Some(call), _) if identity(&call) == wanted => return Some(response),
                (_, ResponseStatus::ToolResult) if turn.may_edit() => break,
                (_, ResponseStatus::Restarted) => break,
                _ => {}
            }
        }
        None
    }
}

pub(super) fn call_id(index: usize) -> String {
    format!("call_{index}")
}
