//! Runs one conversation, with its retries.

use std::sync::Arc;

use tokio::task::spawn_blocking;

use super::agents::Agents;
use super::answer;
use super::chat::Chat;
use super::error::Error;
use super::evidence::RenderedEvidence;
use super::form::AnswerForm;
use super::host::{Exchange, HostTurn, Response};
use super::playback::Playback;
use super::prompt::first_request;
use crate::external::model::{Notice, Request, Usage};
use crate::language::expr::{Typed, value};
use crate::review::Change;
use crate::runtime::exec::{Conversation, Failure, FailureKind, LeafContext, Outcome, Tools};
use crate::util::step_path::StepPath;

/// If there is a `playback`, its turns replace the model's replies.
pub async fn converse(
    agents: &Agents,
    conversation: &Conversation,
    context: &LeafContext,
    playback: Option<&Playback>,
) -> Result<Outcome, Failure> {
    let edits = matches!(conversation.tools, Tools::Edit(_));
    if edits && conversation.change.is_none() {
        return Err(Failure::new(FailureKind::Usage, "`tools=edit` has no files to edit").hint("add `change=`"));
    }
    if let Tools::Run = conversation.tools
        && let Some((sandbox, change)) = agents.sandbox.clone().zip(conversation.change.clone())
        && let Some(obstacle) = spawn_blocking(move || sandbox.obstacle(&change)).await?
    {
        (context.notify)(Notice::Warning(format!("agents could run no command: {obstacle}")));
    }
    let form = AnswerForm::of_conversation(conversation)?.map(Arc::new);
    agents.models.ledger.tokens.note_change(|| conversation.change.as_deref().is_some_and(is_large));
    let (rendered, first) = prepare(agents, conversation, form.as_deref()).await?;

    let mut retry = 0;
    let mut unusable = Vec::new();
    loop {
        let mut chat = Chat::new(agents, conversation, context, playback, first.clone(), form.as_deref(), retry);
        let outcome = match &form {
            Some(form) => answer::record(&mut chat, form, rendered.grounds()).await,
            None => answer::text(&mut chat).await,
        };
        match &outcome {
            Err(error) if error.is_bad_answer() => unusable.append(&mut chat.requests),
            _ => agents.models.cache.share(context.step.as_str(), &chat.requests),
        }
        match outcome {
            Err(error) if retry < conversation.retries && error.is_retryable() => {
                retry += 1;
                (context.notify)(Notice::Note(format!("{error}; retry {retry} of {}", conversation.retries)));
            }
            Ok(outcome) if edits => return with_patch(outcome, &chat),
            Err(error) => {
                agents.models.cache.forget(context.step.as_str(), &unusable);
                return match answer::only_edits(&chat, &error) {
                    Some(outcome) => with_patch(outcome, &chat),
                    None => Err(error.into()),
                };
            }
            Ok(outcome) => return Ok(outcome),
        }
    }
}

/// Renders the evidence, and builds the first request.
async fn prepare(
    agents: &Agents,
    conversation: &Conversation,
    form: Option<&AnswerForm>,
) -> Result<(RenderedEvidence, Request), Error> {
    let secrets = agents.secrets.clone();
    let has_citations = form.is_some_and(AnswerForm::has_citations);
    let render = move |conversation: &Conversation| {
        let (rendered, request) = first_request(conversation, &secrets);
        let citable = if has_citations { rendered.citable() } else { Arc::default() };
        (rendered, Request { citable, ..request })
    };
    // Without a diff to render, moving the work to a thread costs more than the work itself.
    if conversation.change.is_none() {
        return Ok(render(conversation));
    }
    let conversation = conversation.clone();
    Ok(spawn_blocking(move || render(&conversation)).await?)
}

/// Returns the response to the host's next turn. `None` means a tool call without tools, which counts as no turn.
pub async fn try_turn(
    agents: &Agents,
    conversation: &Conversation,
    step: &StepPath,
    earlier: &[Exchange],
    turn: &HostTurn,
) -> Option<Response> {
    let playback = Arc::new(Playback::new(earlier, Some(turn)));
    let ending = converse(agents, conversation, &playback.listening_context(step), Some(&playback)).await;
    playback.response(turn, ending)
}

/// Replays a conversation that the host has ended. Returns its outcome, and the estimated tokens of each turn.
pub async fn replay(
    agents: &Agents,
    conversation: &Conversation,
    context: &LeafContext,
    exchanges: &[Exchange],
) -> (Result<Outcome, Failure>, Vec<Usage>) {
    let playback = Playback::new(exchanges, None);
    let outcome = converse(agents, conversation, context, Some(&playback)).await;
    (outcome, playback.take_usages())
}

/// Whether the change, or the whole change that it is a part of, is large enough to forecast the run's tokens.
fn is_large(change: &Change) -> bool {
    const LARGE_BYTES: usize = 100_000;
    let mut lines = change.unsplit().files.iter().flat_map(|file| file.lines());
    let mut bytes = 0;
    lines.any(|line| {
        bytes += line.text.len() + 1;
        bytes > LARGE_BYTES
    })
}

fn with_patch(outcome: Outcome, chat: &Chat) -> Result<Outcome, Failure> {
    let overlay = chat.overlay.as_ref().ok_or_else(|| {
        let message = format!("the model `{}` takes no tools, so it cannot edit", chat.conversation.model);
        Failure::new(FailureKind::Failed, message).hint("use another model for this step")
    })?;
    let answer = outcome.value;
    let answer = if value::is_record(&answer) { answer } else { value::record([("text", answer)]) };
    Ok(Outcome { value: value::with(&answer, [("patch", overlay.patch().into_value())]), ..outcome })
}
