//! Plays the host's stored turns in place of a model's replies.
//!
//! Only the turns are stored. To learn the result of a new turn, the conversation is run again from its start, by the
//! same code that talks to any model.

use std::sync::{Arc, Mutex};

use super::host::{Exchange, HostTurn, Response, ResponseStatus, call_id};
use super::tools::KnownResults;
use crate::external::model::{ModelError, ModelErrorKind, Notice, Reply, Request, Usage};
use crate::runtime::exec::{Detail, Event, Failure, LeafContext, Outcome, Speaker};
use crate::util::mutex::MutexExt;
use crate::util::step_path::StepPath;

/// Gives a `Chat` the host's turns, in order.
pub struct Playback {
    turns: Vec<HostTurn>,
    pub results: KnownResults,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The estimated tokens of each turn played so far.
    usages: Vec<Usage>,
    /// The last turn called a tool although the agent had none.
    lacks_tools: bool,
    /// The chat asked for another turn after the last stored one.
    wants_more: bool,
    /// The messages and the notes of the chat since the last turn.
    messages: Vec<(Speaker, Arc<str>)>,
    notes: Vec<String>,
}

impl Playback {
    pub fn new(earlier: &[Exchange], next: Option<&HostTurn>) -> Self {
        let known = earlier.iter().enumerate().map(|(index, Exchange { response, .. })| {
            let text = response.text.clone();
            (call_id(index), if response.status == ResponseStatus::ToolResult { Ok(text) } else { Err(text) })
        });
        Self {
            turns: earlier.iter().map(|exchange| &exchange.turn).chain(next).cloned().collect(),
            results: Arc::new(Mutex::new(known.collect())),
            state: Mutex::default(),
        }
    }

    pub fn reply(&self, request: &Request) -> Result<Reply, ModelError> {
        // `Denied` is not retryable, so the step does not try again by itself.
        let ended = |message: String| ModelError::new(ModelErrorKind::Denied, message);
        let mut state = self.state.lock_unpoisoned();
        let index = state.usages.len();
        let Some(turn) = self.turns.get(index) else {
            state.wants_more = true;
            return Err(ended("the assistant's answer no longer fits its task".into()));
        };
        state.messages.clear();
        state.notes.clear();
        state.lacks_tools = matches!(turn, HostTurn::Call { .. }) && request.tools.is_empty();
        let text = if let HostTurn::Answer(text) = turn { text.clone() } else { String::new() };
        let reply = Reply { text, tool_calls: turn.as_call(index).into_iter().collect(), ..Reply::default() };
        state.usages.push(Usage::estimate(request, &reply));
        match turn {
            HostTurn::GiveUp(why) => Err(ended(format!("the assistant gave up: {why}"))),
            _ => Ok(reply),
        }
    }

    /// A context that only collects the chat's messages and notes.
    pub fn listening_context(self: &Arc<Self>, step: &StepPath) -> LeafContext {
        let for_events = self.clone();
        let for_notices = self.clone();
        LeafContext {
            step: step.clone(),
            sample: StepPath::default(),
            was_interrupted: false,
            events: Arc::new(move |event| {
                if let Event::Detail { detail: Detail::Messages(passages), .. } = event {
                    for_events.state.lock_unpoisoned().messages.extend(passages);
                }
            }),
            notify: Arc::new(move |notice| {
                if let Notice::Note(note) = notice {
                    for_notices.state.lock_unpoisoned().notes.push(note);
                }
            }),
        }
    }

    /// The estimated tokens of each turn that was played.
    pub fn take_usages(&self) -> Vec<Usage> {
        std::mem::take(&mut self.state.lock_unpoisoned().usages)
    }

    /// What to tell the host about its latest turn, given how the replayed conversation ended. `None` if the turn
    /// called a tool although the agent had none.
    pub fn response(&self, turn: &HostTurn, ending: Result<Outcome, Failure>) -> Option<Response> {
        use ResponseStatus::{Accepted, Failed, Rejected, Restarted, ToolError, ToolResult};
        let state = self.state.lock_unpoisoned();
        let message_from =
            |wanted| state.messages.iter().find(|(speaker, _)| *speaker == wanted).map(|(_, text)| &**text);
        Some(match (turn, ending) {
            _ if state.lacks_tools => return None,
            (HostTurn::GiveUp(_), _) => Response::new(Failed, "This task has ended as a failure."),
            (_, Err(failure)) if !state.wants_more => {
                Response::new(Failed, format!("No tries are left, and this task has failed: {failure}"))
            }
            (_, Ok(outcome)) if !state.wants_more => Response::new(Accepted, acceptance(outcome.ungrounded)),
            (HostTurn::Call { .. }, _) => {
                let shown = message_from(Speaker::Tool).unwrap_or_default();
                let result = self.results.lock_unpoisoned().remove(&call_id(self.turns.len() - 1));
                let (status, text) = match result {
                    Some(Ok(text)) => (ToolResult, text),
                    Some(Err(text)) => (ToolError, text),
                    None => (ToolError, shown.into()),
                };
                let mut note = shown.strip_prefix(&text).unwrap_or_default().trim().to_owned();
                if message_from(Speaker::Prompt).is_some() {
                    note += "That was your last call of a tool. Give your answer now.";
                }
                Response { status, text, note }
            }
            _ if message_from(Speaker::System).is_some() => {
                let why = state.notes.join("\n");
                Response::new(Restarted, format!("{why}\nDo the task again from its start. Any edits are undone."))
            }
            _ => Response::new(Rejected, message_from(Speaker::Prompt).unwrap_or_default()),
        })
    }
}

fn acceptance(dropped: usize) -> String {
    match dropped {
        0 => "Accepted. This task is done.".into(),
        _ => format!("Accepted, without what quoted text that is not there ({dropped} dropped). This task is done."),
    }
}
