//! A conversation with the host, which takes each of its turns in another process.
//!
//! Only the turns are stored. To learn what the next one comes to, the conversation is held again from its start, by
//! the very code that talks to any model.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::Agents;
use super::allowance::identity;
use super::tools::{KnownResults, Toolbox};
use crate::external::model::{ModelError, ModelErrorKind, Notice, Reply, Request, ToolCall, Usage};
use crate::runtime::exec::{Context, Conversation, Detail, Event, Failure, Outcome, Speaker};
use crate::util::locked::Locked;
use crate::util::step_path::StepPath;

/// What the host does in one turn.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HostTurn {
    Call {
        name: String,
        arguments: String,
    },
    Answer(String),
    /// With its reason.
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
    /// The answer is to be mended.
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

/// Gives a session the host's turns, in order.
pub(super) struct Playback {
    turns: Vec<HostTurn>,
    pub results: KnownResults,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Of each turn that was taken.
    usages: Vec<Usage>,
    /// The last turn called a tool where there was none.
    lacks_tools: bool,
    /// The session asked for a turn after the last.
    wants_more: bool,
    /// What the session has said and noted since the last turn.
    said: Vec<(Speaker, Arc<str>)>,
    notes: Vec<String>,
}

impl Response {
    pub fn new(status: ResponseStatus, text: impl Into<String>) -> Self {
        Self { status, text: text.into(), note: String::new() }
    }

    pub fn is_acceptance(&self) -> bool {
        self.status == ResponseStatus::Accepted
    }

    pub fn ends_the_task(&self) -> bool {
        matches!(self.status, ResponseStatus::Accepted | ResponseStatus::Failed)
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

    fn as_call(&self, index: usize) -> Option<ToolCall> {
        let Self::Call { name, arguments } = self else { return None };
        Some(ToolCall { id: call_id(index), name: name.clone(), arguments: arguments.clone() })
    }

    /// The response that this very call had, if nothing was edited since. A model has it in its context. The host may
    /// not: it reads a long result page by page, and a new context may take over a task.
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

fn call_id(index: usize) -> String {
    format!("call_{index}")
}

impl Playback {
    fn new(earlier: &[Exchange], next: Option<&HostTurn>) -> Self {
        let known = earlier.iter().enumerate().map(|(index, Exchange { response, .. })| {
            let text = response.text.clone();
            (call_id(index), if response.status == ResponseStatus::ToolResult { Ok(text) } else { Err(text) })
        });
        Self {
            turns: earlier.iter().map(|exchange| &exchange.turn).chain(next).cloned().collect(),
            results: Arc::new(Mutex::new(known.collect::<HashMap<_, _>>())),
            state: Mutex::default(),
        }
    }

    pub fn reply(&self, request: &Request) -> Result<Reply, ModelError> {
        // Of this kind, so that the step does not try again by itself.
        let ended = |message: String| ModelError::new(ModelErrorKind::Denied, message);
        let mut state = self.state.locked();
        let index = state.usages.len();
        let Some(turn) = self.turns.get(index) else {
            state.wants_more = true;
            return Err(ended("the assistant's answer no longer fits its task".into()));
        };
        state.said.clear();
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

    /// A context that only listens to the session.
    fn listening(self: &Arc<Self>, step: &StepPath) -> Context {
        let listener = self.clone();
        let noter = self.clone();
        Context {
            step: step.clone(),
            sample: StepPath::default(),
            was_interrupted: false,
            events: Arc::new(move |event| {
                if let Event::Detail { detail: Detail::Said(passages), .. } = event {
                    listener.state.locked().said.extend(passages);
                }
            }),
            notify: Arc::new(move |notice| {
                if let Notice::Note(note) = notice {
                    noter.state.locked().notes.push(note);
                }
            }),
        }
    }

    fn response(&self, turn: &HostTurn, ending: Result<Outcome, Failure>) -> Response {
        use ResponseStatus::{Accepted, Failed, Rejected, Restarted, ToolError, ToolResult};
        let state = self.state.locked();
        let said_by = |wanted| state.said.iter().find(|(speaker, _)| *speaker == wanted).map(|(_, text)| &**text);
        match (turn, ending) {
            (HostTurn::GiveUp(_), _) => Response::new(Failed, "This task has ended as a failure."),
            (_, Err(failure)) if !state.wants_more => {
                Response::new(Failed, format!("No tries are left, and this task has failed: {failure}"))
            }
            (_, Ok(outcome)) if !state.wants_more => Response::new(Accepted, acceptance(outcome.ungrounded)),
            (HostTurn::Call { .. }, _) => {
                let shown = said_by(Speaker::Tool).unwrap_or_default();
                let result = self.results.locked().remove(&call_id(self.turns.len() - 1));
                let (status, text) = match result {
                    Some(Ok(text)) => (ToolResult, text),
                    Some(Err(text)) => (ToolError, text),
                    None => (ToolError, shown.into()),
                };
                let mut note = shown.strip_prefix(&text).unwrap_or_default().trim().to_owned();
                if said_by(Speaker::Prompt).is_some() {
                    note += "That was your last call of a tool. Give your answer now.";
                }
                Response { status, text, note }
            }
            _ if said_by(Speaker::System).is_some() => {
                let why = state.notes.join("\n");
                Response::new(Restarted, format!("{why}\nDo the task again from its start. Any edits are undone."))
            }
            _ => Response::new(Rejected, said_by(Speaker::Prompt).unwrap_or_default()),
        }
    }
}

fn acceptance(dropped: usize) -> String {
    match dropped {
        0 => "Accepted. This task is done.".into(),
        _ => format!("Accepted, without what quoted text that is not there ({dropped} dropped). This task is done."),
    }
}

impl Agents {
    /// What the host's next turn comes to. `None` for a call where it has no tools, which is no turn at all.
    pub async fn try_turn(
        &self,
        conversation: &Conversation,
        step: &StepPath,
        earlier: &[Exchange],
        turn: &HostTurn,
    ) -> Option<Response> {
        let playback = Arc::new(Playback::new(earlier, Some(turn)));
        let ending = self.converse(conversation, &playback.listening(step), Some(&playback)).await;
        let lacks_tools = playback.state.locked().lacks_tools;
        (!lacks_tools).then(|| playback.response(turn, ending))
    }

    /// What a conversation that the host has ended yields, and the estimated tokens of each turn.
    pub async fn conclude(
        &self,
        conversation: &Conversation,
        context: &Context,
        exchanges: &[Exchange],
    ) -> (Result<Outcome, Failure>, Vec<Usage>) {
        let playback = Playback::new(exchanges, None);
        let outcome = self.converse(conversation, context, Some(&playback)).await;
        (outcome, std::mem::take(&mut playback.state.locked().usages))
    }
}
