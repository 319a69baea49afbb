//! Describes a task to the assistant that does it, which may know nothing else about moot.

use serde::Serialize;
use serde_json::Value as Json;

use crate::external::model::{Request, ToolSpec};
use crate::review::text::{clip, one_line};
use crate::runtime::agent::{Exchange, HostTurn, ResponseStatus};
use crate::runtime::app::task_list::StoredTask;
use crate::util::limits::TOOL_TURNS;
use crate::util::step_path::StepPath;

/// Serialized, it is what `moot task --format json` prints.
#[derive(Serialize)]
pub struct Brief {
    pub run: String,
    pub id: String,
    step: StepPath,
    tier: String,
    /// Exactly what any model would be sent: the preamble, the evidence and the instructions.
    prompt: String,
    /// `None` where the answer is text.
    schema: Option<Json>,
    tools: Vec<Tool>,
    /// The calls that were made so far, without their results.
    calls: Vec<String>,
    /// What was wrong with the last answer.
    correction: Option<String>,
    #[serde(skip)]
    edits: bool,
}

#[derive(Serialize)]
struct Tool {
    name: String,
    description: String,
    parameters: Json,
}

/// A front end's instructions to the host on how to take each kind of turn, in a few sentences each.
pub struct Directions {
    pub call: String,
    /// Added to `call` for a task that edits.
    pub edit: String,
    pub answer: String,
    pub give_up: String,
}

/// How much of an earlier call's arguments is shown. They may hold a whole file.
const MAX_CALL_BYTES: usize = 120;

impl Brief {
    pub(super) fn new(run: &str, task: &StoredTask, request: Request, edits: bool, exchanges: &[Exchange]) -> Self {
        let Request { preamble, evidence, instructions, tools, schema, .. } = request;
        let blocks = [&*preamble].into_iter().chain(evidence.iter().map(|block| &**block)).chain([&*instructions]);
        let tool = |ToolSpec { name, about, parameters }| Tool { name, description: about, parameters };
        let attempt = exchanges.rsplit(|it| it.response.status == ResponseStatus::Restarted).next().unwrap_or_default();
        let calls = attempt.iter().filter_map(|Exchange { turn, response }| match turn {
            HostTurn::Call { name, arguments } if response.status == ResponseStatus::ToolResult => {
                let arguments = one_line(arguments);
                Some(format!("{name} {}", clip(&arguments, MAX_CALL_BYTES)))
            }
            _ => None,
        });
        let rejected = attempt.iter().rfind(|it| it.response.status == ResponseStatus::Rejected);
        Self {
            run: run.into(),
            id: task.id.clone(),
            step: task.step.clone(),
            tier: task.tier.clone(),
            prompt: blocks.collect::<Vec<_>>().join("\n\n"),
            schema: schema.map(|schema| schema.json),
            tools: tools.into_iter().map(tool).collect(),
            calls: calls.collect(),
            correction: rejected.map(|it| it.response.text.clone()),
            edits,
        }
    }

    pub fn text(&self, directions: &Directions) -> String {
        let Self { run, id, prompt, .. } = self;
        let sources = if self.tools.is_empty() { "this text alone" } else { "this text and the tools that it lists" };
        let opening = format!(
            "# Task {id} of moot run {run}\n\n\
             You are the model for one step of a workflow. Work from {sources}. Do not read or edit the project in \
             any other way: it may have changed since, and moot hides its secrets. How to answer is at the end."
        );
        let sections =
            [Some(opening), Some(prompt.clone()), self.tools(directions), self.so_far(), Some(self.answer(directions))];
        sections.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
    }

    fn tools(&self, directions: &Directions) -> Option<String> {
        let row = |tool: &Tool| format!("- {}: {} Arguments: {}\n", tool.name, tool.description, tool.parameters);
        let rows: String = self.tools.iter().map(row).collect();
        let calls = TOOL_TURNS.count();
        let editing = match self.edits {
            true => {
                format!("\n\nOnly these tools make edits count. moot applies them later itself. {}", directions.edit)
            }
            false => String::new(),
        };
        (!rows.is_empty())
            .then(|| format!("## Tools\n\n{rows}\nYou have about {calls} calls. {}{editing}", directions.call))
    }

    fn so_far(&self) -> Option<String> {
        let calls: String = self.calls.iter().map(|call| format!("\n- {call}")).collect();
        let calls = (!calls.is_empty()).then(|| format!("These calls were made already, and any edits stand:{calls}"));
        let correction = self.correction.as_ref().map(|text| format!("An earlier answer was not accepted. {text}"));
        let parts: Vec<String> = calls.into_iter().chain(correction).collect();
        (!parts.is_empty()).then(|| format!("## So far\n\n{}", parts.join("\n\n")))
    }

    fn answer(&self, directions: &Directions) -> String {
        let form = match &self.schema {
            Some(schema) => format!("Your answer is one JSON object that fits this schema:\n\n{schema}"),
            None if self.edits => "Make your edits first. Your answer is plain text.".into(),
            None => "Your answer is plain text.".into(),
        };
        format!(
            "## How to answer\n\n{form}\n\n{}\n\n{}\n\n(End of task {}.)",
            directions.answer, directions.give_up, self.id
        )
    }
}
