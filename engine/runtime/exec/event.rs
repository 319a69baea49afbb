//! The events of a run. The terminal's display and all reports are made from them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::external::model::Notice;
use crate::language::expr::Value;
use crate::language::syntax::Span;
use crate::review::{Gap, Level, Progress};
use crate::util::step_path::StepPath;

pub type Events = Arc<dyn Fn(Event) + Send + Sync>;

/// `Printed`, `Closing`, `Gap`, `Progress` and `Decided` come in written order, and only from steps that a top-to-bottom run
/// would have reached. The others come as they happen.
#[derive(Clone, Debug)]
pub enum Event {
    Printed(String),
    /// The next `Printed` is meant to end the report, so the engine's own notes go above it.
    Closing {
        has_agents: bool,
    },
    Gap(Gap),
    /// A step loaded or showed a change. Coverage is computed from these events.
    Progress(Progress),
    /// The condition of a step, a `when`, a gate's case or a vote's rule was tested.
    Decided {
        condition: Span,
        holds: bool,
    },
    /// An agent or an action started working.
    Started {
        step: StepPath,
        /// The step's label, if it differs from its path.
        label: Option<String>,
        is_agent: bool,
    },
    /// An agent or an action ended in any way, including cancellation.
    Ended {
        step: StepPath,
        succeeded: bool,
    },
    Model {
        step: StepPath,
        notice: Notice,
    },
    /// Comes between `Started` and `Ended`, and so never for a replayed step.
    Detail {
        step: StepPath,
        detail: Detail,
    },
    /// An agent or a voter answered, or its answer was replayed from the journal.
    Answered {
        step: StepPath,
        author: String,
        lanes: Vec<String>,
        answer: Value,
    },
    /// A vote judged one item, which comes with its `votes`.
    Voted {
        step: StepPath,
        item: Value,
        is_dropped: bool,
        /// The step of each of those votes.
        voters: Vec<StepPath>,
    },
    /// A vote began, or has one more ballot: "Checking 4 findings, 1 of 8".
    Voting {
        step: StepPath,
        progress: String,
    },
    /// This many findings were dropped because their quotes were not found.
    Ungrounded(usize),
    /// What a `confirm` is about to publish.
    Showing(String),
}

/// An event from inside an agent or an action, which goes into the trace.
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
