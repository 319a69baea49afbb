//! Limits how long an agent may call tools. Every turn sends all earlier results again, so the cost is quadratic.

use std::collections::HashSet;

use serde_json::Value as Json;

use super::tools::{Overlay, Toolbox};
use crate::external::model::{ToolCall, ToolResult};
use crate::util::limits::TOOL_TURNS;

const REPEATED: &str = "You already have this result. Give your answer now.";
const NO_ROOM: &str = "There is no room for more results. Give your answer now.";
/// How many turns in a row may consist only of declined calls.
const MAX_IDLE_TURNS: usize = 2;
/// The total size of results is limited to this many bytes for each allowed turn.
const BYTES_PER_TURN: usize = 32 * 1024;
/// Each edit renews an agent's budget, up to this many times the limit in total.
const EDITING_FACTOR: usize = 5;
/// The agent is warned when this many turns are left.
const LAST_TURNS: usize = 3;

#[derive(Default)]
pub struct ToolBudget {
    pub turns: usize,
    idle_turns: usize,
    since_edit: Used,
}

#[derive(Default)]
struct Used {
    turns: usize,
    bytes: usize,
    calls: HashSet<(String, String)>,
}

impl ToolBudget {
    pub fn max_turns(edits: bool) -> usize {
        TOOL_TURNS.count() * if edits { EDITING_FACTOR } else { 1 }
    }

    /// Makes the calls of one turn. May block.
    pub fn spend(&mut self, toolbox: &Toolbox, calls: Vec<ToolCall>) -> Vec<ToolResult> {
        self.turns += 1;
        self.since_edit.turns += 1;
        let mut results: Vec<_> = calls.into_iter().map(|call| self.call(toolbox, call)).collect();
        self.idle_turns = if results.iter().all(is_declined) { self.idle_turns + 1 } else { 0 };
        // The warning goes into a result, since some servers accept no user message after a tool result.
        let last = results.iter_mut().rfind(|result| !is_declined(result));
        if let Some(last) = last.filter(|_| self.turns_left() == LAST_TURNS) {
            last.text += &format!("\n(You have {LAST_TURNS} more turns with tools. Finish your task.)");
        }
        results
    }

    pub fn is_spent(&self) -> bool {
        self.idle_turns >= MAX_IDLE_TURNS || self.turns_left() == 0
    }

    fn turns_left(&self) -> usize {
        let in_all = Self::max_turns(true).saturating_sub(self.turns);
        in_all.min(Self::max_turns(false).saturating_sub(self.since_edit.turns))
    }

    fn call(&mut self, toolbox: &Toolbox, call: ToolCall) -> ToolResult {
        let identity = identity(&call);
        if self.since_edit.calls.contains(&identity) {
            return ToolResult { call, text: REPEATED.into(), failed: true };
        }
        let is_full = self.since_edit.bytes >= TOOL_TURNS.count().saturating_mul(BYTES_PER_TURN);
        if is_full && Toolbox::only_reads(&call) {
            return ToolResult { call, text: NO_ROOM.into(), failed: true };
        }
        let edits = || toolbox.context.overlay.as_deref().map(Overlay::edits);
        let earlier = edits();
        let result = toolbox.call(call);
        if edits() != earlier {
            self.since_edit = Used::default();
        }
        self.since_edit.calls.insert(identity);
        self.since_edit.bytes += result.text.len();
        result
    }
}

/// Whether the call was not made, because it was a repeat or the budget was full.
pub fn is_declined(result: &ToolResult) -> bool {
    result.failed && [REPEATED, NO_ROOM].contains(&result.text.as_str())
}

/// A key that is equal for two calls that differ only in the layout of their JSON.
pub fn identity(call: &ToolCall) -> (String, String) {
    let arguments = serde_json::from_str(&call.arguments).map(|mut arguments: Json| {
        arguments.sort_all_objects();
        arguments.to_string()
    });
    (call.name.clone(), arguments.unwrap_or_else(|_| call.arguments.clone()))
}
