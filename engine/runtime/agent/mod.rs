//! Runs an `agent` step or a voter: one conversation with a model, from its evidence to a checked answer.

mod allowance;
mod answer;
mod draft;
mod error;
mod evidence;
mod extract;
mod form;
#[cfg(test)]
mod fuzz;
mod host;
mod prospect;
mod revise;
mod schema;
mod session;
mod tools;
mod validate;

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;

use self::error::{Error, blocking};
use self::evidence::{Material, PREAMBLE};
use self::form::Form;
use self::host::Playback;
pub use self::host::{Exchange, HostTurn, Response, ResponseStatus};
pub use self::prospect::{CORRECTION_TOKENS, Prospect};
use self::session::Session;
use crate::external::model::{ModelError, Models, Notice, Reply, Request};
use crate::external::sandbox::Sandbox;
use crate::language::expr::{Typed, value};
use crate::review::{Change, Secrets};
use crate::runtime::exec::{Context, Conversation, Failure, FailureKind, Operation, Outcome, Tools};
use crate::util::step_path::StepPath;

pub struct Agents {
    models: Arc<Models>,
    secrets: Arc<Secrets>,
    /// The models that turned out to take no tools.
    toolless: Mutex<HashSet<String>>,
    respondent: Option<Arc<dyn Respondent>>,
    /// A test and a plan have none, and run nothing.
    sandbox: Option<Arc<Sandbox>>,
}

/// Takes the turns of every conversation in place of the models.
pub trait Respondent: Send + Sync {
    fn reply(&self, step: &StepPath, conversation: &Conversation, request: &Request) -> Result<Reply, ModelError>;
}

/// A model takes the end of its training for today, and would report a later date or version as a mistake.
pub fn today() -> String {
    format!("Today's date is {}.", jiff::ZonedDateTime::now().date())
}

/// What makes this answer invalid for the conversation.
pub fn faults(conversation: &Conversation, answer: &serde_json::Value) -> Vec<String> {
    let form = conversation.returns.as_ref().and_then(|shape| Form::of(shape, &conversation.lanes).ok());
    form.and_then(|form| validate::validate(&form, answer).err()).unwrap_or_default()
}

impl Agents {
    pub fn new(models: Arc<Models>, secrets: Arc<Secrets>) -> Self {
        Self { models, secrets, toolless: Mutex::default(), respondent: None, sandbox: None }
    }

    pub fn running_in(self, sandbox: Arc<Sandbox>) -> Self {
        Self { sandbox: Some(sandbox), ..self }
    }

    /// Where an agent with `tools=run` runs its commands, and on what.
    fn sandbox_for(&self, conversation: &Conversation) -> Option<(Arc<Sandbox>, Arc<Change>)> {
        let sandbox = self.sandbox.clone().filter(|_| matches!(conversation.tools, Tools::Run));
        sandbox.zip(conversation.change.clone())
    }

    pub fn answered_by(self, respondent: Arc<dyn Respondent>) -> Self {
        Self { respondent: Some(respondent), ..self }
    }

    /// With a `playback`, its turns stand in for the model.
    async fn converse(
        &self,
        conversation: &Conversation,
        context: &Context,
        playback: Option<&Playback>,
    ) -> Result<Outcome, Failure> {
        let edits = matches!(conversation.tools, Tools::Edit(_));
        if edits && conversation.change.is_none() {
            return Err(Failure::new(FailureKind::Usage, "`tools=edit` has no files to edit").hint("add `change=`"));
        }
        if let Some((sandbox, change)) = self.sandbox_for(conversation)
            && let Some(obstacle) = blocking(move || sandbox.obstacle(&change)).await?
        {
            (context.notify)(Notice::Warning(format!("agents could run no command: {obstacle}")));
        }
        let form = conversation.returns.as_ref().map(|shape| Form::of(shape, &conversation.lanes)).transpose();
        let form = form.map_err(|error| Failure::new(FailureKind::Usage, error.to_string()))?.map(Arc::new);
        let token_limit = self.models.token_limit();
        if token_limit.awaits_large_change() && conversation.change.as_deref().is_some_and(is_large) {
            token_limit.note_large_change();
        }
        let (material, opening) = self.prepare(conversation, form.as_deref(), context).await?;

        let mut retry = 0;
        let mut unusable = Vec::new();
        loop {
            let mut session =
                Session::new(self, conversation, context, opening.clone(), form.as_deref(), retry).playing(playback);
            let outcome = match &form {
                Some(form) => answer::record(&mut session, form, material.grounds()).await,
                None => answer::text(&mut session).await,
            };
            match &outcome {
                Err(error) if error.blames_the_answers() => unusable.append(&mut session.requests),
                _ => self.models.store.share(context.step.as_str(), &session.requests),
            }
            match outcome {
                Err(error) if retry < conversation.retries && error.may_pass() => {
                    retry += 1;
                    (context.notify)(Notice::Note(format!("{error}; retry {retry} of {}", conversation.retries)));
                }
                Ok(outcome) if edits => return with_patch(outcome, &session),
                Err(error) => {
                    self.models.store.forget(context.step.as_str(), &unusable);
                    return match answer::only_edits(&session, &error) {
                        Some(outcome) => with_patch(outcome, &session),
                        None => Err(error.into()),
                    };
                }
                Ok(outcome) => return Ok(outcome),
            }
        }
    }

    /// The evidence, and what every request of the conversation starts with.
    async fn prepare(
        &self,
        conversation: &Conversation,
        form: Option<&Form>,
        context: &Context,
    ) -> Result<(Material, Request), Error> {
        let conversation = conversation.clone();
        let secrets = self.secrets.clone();
        let step = context.step.to_string();
        let has_citations = form.is_some_and(Form::has_citations);
        let has_change = conversation.change.is_some();
        let prepare = move || {
            let (material, request) = opening(&conversation, &secrets);
            let citable = if has_citations { material.citable() } else { Vec::new() };
            (material, Request { citable, step, ..request })
        };
        // Without a diff to render, handing it to a thread costs more than the work.
        if has_change { blocking(prepare).await } else { Ok(prepare()) }
    }
}

/// Whether the change, or the one that it is a part of, is worth a forecast of the run's tokens.
fn is_large(change: &Change) -> bool {
    const LARGE_BYTES: usize = 100_000;
    let mut lines = change.whole.as_deref().unwrap_or(change).files.iter().flat_map(|file| file.lines());
    let mut bytes = 0;
    lines.any(|line| {
        bytes += line.text.len() + 1;
        bytes > LARGE_BYTES
    })
}

fn opening(conversation: &Conversation, secrets: &Arc<Secrets>) -> (Material, Request) {
    let material = Material::new(conversation, secrets.clone());
    let prompts = conversation.instructions.iter().map(|prompt| prompt.trim());
    let prompts: Vec<_> = prompts.filter(|prompt| !prompt.is_empty()).collect();
    let instructions = secrets.redact_with_pieces(&prompts.join("\n\n")).into_owned();
    let has_placeholder = |text: &str| Secrets::placeholders(text).next().is_some();
    let hides = has_placeholder(&instructions) || material.blocks.iter().any(|block| has_placeholder(block));
    let request = Request {
        preamble: if hides { format!("{PREAMBLE} {}", Secrets::EXPLANATION).into() } else { PREAMBLE.into() },
        evidence: material.blocks.clone(),
        instructions,
        effort: conversation.effort,
        ..Request::default()
    };
    (material, request)
}

fn with_patch(outcome: Outcome, session: &Session) -> Result<Outcome, Failure> {
    let overlay = session.overlay.as_ref().ok_or_else(|| {
        let message = format!("the model `{}` takes no tools, so it cannot edit", session.conversation.model);
        Failure::new(FailureKind::Failed, message).hint("use another model for this step")
    })?;
    let answer = outcome.value;
    let answer = if value::is_record(&answer) { answer } else { value::record([("text", answer)]) };
    Ok(Outcome { value: value::with(&answer, [("patch", overlay.patch().into_value())]), ..outcome })
}

impl Operation<Conversation> for Agents {
    fn perform<'a>(
        &'a self,
        request: &'a Conversation,
        context: &'a Context,
    ) -> BoxFuture<'a, Result<Outcome, Failure>> {
        Box::pin(self.converse(request, context, None))
    }
}
