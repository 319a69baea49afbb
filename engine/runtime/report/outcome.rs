//! The report of a finished run. Serialized, it is what `--format json` prints.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::Usage;
use super::fates::FindingFate;
use crate::language::syntax::Span;
use crate::review::{Coverage, Gap};
use crate::runtime::exec::Failure;
use crate::util::step_path::StepPath;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub version: u32,
    pub run: String,
    /// The name that the workflow declares.
    pub workflow: String,
    pub status: Status,
    /// All that was printed, with the gaps above it.
    pub output: String,
    pub result: Json,
    pub findings: Vec<Json>,
    /// What became of each finding. Reports stored by early versions lack this.
    #[serde(default)]
    pub fates: Option<Vec<FindingFate>>,
    pub verdict: Json,
    pub gaps: Vec<Gap>,
    /// `None` for a run that is not a review of a change.
    #[serde(default)]
    pub coverage: Option<Coverage>,
    /// How many findings were dropped because their quotes are not there.
    pub ungrounded: usize,
    pub warnings: Vec<String>,
    pub usage: Usage,
    pub error: Option<Problem>,
    /// The `confirm` that a suspended run waits at.
    pub question: Option<Waiting>,
    /// What a suspended run waits for the host to do.
    #[serde(default)]
    pub tasks: Vec<OpenTask>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpenTask {
    pub id: String,
    pub step: StepPath,
    /// A tier, or the model that the step names.
    pub tier: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Done,
    Partial,
    Stopped,
    Suspended,
    Failed,
}

/// Why a run failed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Problem {
    pub cause: Cause,
    pub message: String,
    pub hint: Option<String>,
    pub step: Option<StepPath>,
    /// The step's label, if it differs from its path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The command that tries again, if that can help.
    pub resume: Option<String>,
    #[serde(skip)]
    pub span: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Failed,
    Usage,
    Limit,
    Interrupted,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Waiting {
    pub name: String,
    pub step: StepPath,
    pub ask: String,
    pub kind: QuestionKind,
    pub options: Vec<String>,
    /// The text, or the options, that a plain yes stands for.
    #[serde(default)]
    pub preset: Vec<String>,
    /// Exactly what a yes would publish.
    pub preview: Vec<String>,
    pub hash: String,
    /// The command that answers the question.
    pub resume: String,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum QuestionKind {
    YesOrNo,
    Text,
    One,
    Many,
}

impl Problem {
    /// A problem of no particular step, which resuming `run` may get past.
    pub(super) fn new(cause: Cause, message: String, run: &str) -> Self {
        let resume = Some(format!("moot resume {run}"));
        Self { cause, message, hint: None, step: None, label: None, resume, span: None }
    }

    /// What a person reads instead of the failed step's path.
    pub fn step_label(&self) -> Option<&str> {
        self.label.as_deref().or(self.step.as_ref().map(StepPath::name))
    }
}

impl Report {
    pub const VERSION: u32 = 1;

    /// Marks the run as suspended until these tasks are done. All of its remaining steps were deferred.
    pub fn wait_for(&mut self, tasks: Vec<OpenTask>) {
        if !tasks.is_empty() {
            self.status = Status::Suspended;
            self.verdict = Json::Null;
            self.tasks = tasks;
        }
    }

    /// Marks the run as failed by an error after its last step. An earlier failure takes precedence.
    pub fn fail(&mut self, Failure { message, hint, .. }: Failure) {
        self.error.get_or_insert(Problem { hint, ..Problem::new(Cause::Failed, message, &self.run) });
        self.status = Status::Failed;
        self.verdict = Json::Null;
        self.question = None;
        self.tasks.clear();
    }
}
