//! The one stream that the terminal and the reports are made from.

use std::sync::Arc;

use super::Detail;
use crate::external::model::Notice;
use crate::language::expr::Value;
use crate::language::syntax::Span;
use crate::review::{Gap, Progress};
use crate::util::step_path::StepPath;

pub type Events = Arc<dyn Fn(Event) + Send + Sync>;

/// `Printed`, `Closing`, `Gap`, `Progress` and `Decided` come in written order, and only from steps that a top-to-bottom run
/// would have reached. The others come as they happen.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Printed(String),
    /// The next `Printed` is meant to end the report, so the engine's own notes go above it.
    Closing {
        has_agents: bool,
    },
    Gap(Gap),
    /// What coverage is made from.
    Progress(Progress),
    /// The condition of a step, a `when`, a gate's case or a vote's rule was tested.
    Decided {
        condition: Span,
        holds: bool,
    },
    /// An agent or an action got its turn.
    Started {
        step: StepPath,
    },
    /// It ended in any way, even by being cancelled.
    Ended {
        step: StepPath,
        succeeded: bool,
    },
    Model {
        step: StepPath,
        notice: Notice,
    },
    /// It comes between `Started` and `Ended`, so never in a replay.
    Detail {
        step: StepPath,
        detail: Detail,
    },
    /// An agent or a voter answered, now or in the journal.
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
    /// Findings were dropped because their quotes are not there.
    Ungrounded(usize),
    /// What a `confirm` is about to publish.
    Showing(String),
}
