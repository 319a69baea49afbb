//! The interface to agents and actions: the leaves of a run, which the executor schedules but does not perform.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};

use super::{Detail, Event, Events};
use crate::external::model::{Effort, Notify};
use crate::language::compiler::{Effect, Signature};
use crate::language::expr::{Type, Value, value};
use crate::review::failure::{Failure, FailureKind};
use crate::review::{Change, Gap, GapKind, Globs};
use crate::util::digest::Digest;
use crate::util::step_path::StepPath;

/// Performs one kind of leaf. Dropping the future cancels the work.
pub trait Operation<Request>: Send + Sync {
    fn perform<'a>(&'a self, request: &'a Request, context: &'a LeafContext)
    -> BoxFuture<'a, Result<Outcome, Failure>>;

    /// Called with what a leaf yielded, whether it was performed now or replayed from the journal.
    fn note(&self, _request: &Request, _value: &Value) {}
}

/// What an operation is told about the step that it performs.
pub struct LeafContext {
    pub step: StepPath,
    /// Distinguishes requests that are equal on purpose: another round, another voter, or a repeated item.
    pub sample: StepPath,
    /// An earlier process began this effect, and ended before it recorded the outcome.
    pub was_interrupted: bool,
    pub notify: Notify,
    pub events: Events,
}

impl LeafContext {
    pub fn report(&self, detail: Detail) {
        (self.events)(Event::Detail { step: self.step.clone(), detail });
    }

    pub fn gap(&self, kind: GapKind, message: impl Into<String>) -> Gap {
        Gap { step: self.step.clone(), label: None, kind, message: message.into(), hint: None }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome<V = Value> {
    pub value: V,
    pub gaps: Vec<Gap>,
    /// How many findings were dropped because their quote is not there.
    pub ungrounded: usize,
}

impl From<Value> for Outcome {
    fn from(value: Value) -> Self {
        Self { value, gaps: Vec::new(), ungrounded: 0 }
    }
}

const BAD_ANSWER_HINT: &str = "use a stronger model, or give the step `retries=`";

impl Failure {
    /// The failure for a model that answered, but not usably.
    pub fn of_answer(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Failed, message).hint(BAD_ANSWER_HINT)
    }

    /// Whether this came from `of_answer`. It is recognised by its hint, which the journal keeps.
    pub fn is_of_answer(&self) -> bool {
        self.hint.as_deref() == Some(BAD_ANSWER_HINT)
    }
}

#[derive(Clone)]
pub struct ActionCall {
    pub signature: Arc<Signature>,
    /// A record with every input of the signature; `none` for those left out.
    pub inputs: Value,
    /// For an action that publishes: the run's gaps at the time of the preview, to list above what it posts.
    pub gaps: Vec<Gap>,
    /// For an action that publishes: the note on files that were not read in full, to put below a report.
    pub coverage: String,
    /// For a command: the user refused to run it.
    pub is_declined: bool,
}

impl ActionCall {
    pub fn new(signature: Arc<Signature>, inputs: Value) -> Self {
        Self { signature, inputs, gaps: Vec::new(), coverage: String::new(), is_declined: false }
    }

    /// Whether the action always runs in the sandbox, or this call asks for it.
    pub fn is_sandboxed(&self) -> bool {
        self.signature.facts.is_sandboxed || value::field(&self.inputs, "sandbox").is_true()
    }

    /// Whether the call takes the user's permission for granted. Only an action that is always sandboxed can.
    pub fn assumes_permission(&self) -> bool {
        self.signature.facts.is_sandboxed && value::field(&self.inputs, "assume").is_true()
    }

    /// Whether the call acts with the user's rights. Publishing does not count, since its `confirm` asks anyway.
    pub fn needs_trust(&self) -> bool {
        match self.signature.effect {
            Effect::Read | Effect::Publish => false,
            Effect::Run => !self.is_sandboxed(),
            _ => !self.signature.facts.is_internal,
        }
    }

    /// A hash of the action's name and all of its inputs.
    pub(super) fn digest(&self) -> String {
        Digest::of([self.signature.name, &value::digest(&self.inputs)])
    }
}

/// Says exactly what a publishing action would send, and where, without doing anything.
pub trait Preview: Send + Sync {
    fn preview(&self, call: &ActionCall) -> Result<String, Failure>;
}

/// An `agent` step or a voter, with everything rendered.
#[derive(Clone)]
pub struct Conversation {
    /// The name that goes into the `by` field of its findings.
    pub author: String,
    /// A tier or `provider/name`.
    pub model: String,
    pub effort: Option<Effort>,
    /// The change for tools and grounding. The model sees it only if it is also among the evidence.
    pub change: Option<Arc<Change>>,
    pub evidence: Vec<Evidence>,
    /// The persona's prompts, then the lanes', then the step's own.
    pub instructions: Vec<String>,
    /// The names of its lanes. When there are any, a `lane` field of the answer is one of them.
    pub lanes: Vec<String>,
    /// The record type of the answer, or `None` for text.
    pub returns: Option<Type>,
    /// For a voter: the `choice` that is valid only with a grounded `citation`.
    pub must_cite: Option<String>,
    /// The answer that `moot test` uses if no script matches.
    pub test_answer: Option<Value>,
    pub tools: Tools,
    pub retries: usize,
}

/// Untrusted material: a change, an excerpt, text or any other value but `none`.
#[derive(Clone)]
pub struct Evidence {
    /// The workflow's name for the value, if it was given as a plain name.
    pub label: Option<String>,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum Tools {
    None,
    Read,
    /// Reading, and running commands in the sandbox.
    Run,
    /// Reading, and editing these files. The conversation yields a `patch` too.
    Edit(Globs),
}
