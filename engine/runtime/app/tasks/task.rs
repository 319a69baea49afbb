//! One open task, in a process that does not hold its run. Any number of these can work at once.

use serde_json::Value as Json;
use tokio::runtime::Runtime;

use super::{Brief, Opened, Tasks, has_ended};
use crate::external::config::Env;
use crate::external::store::{Store, StoreError};
use crate::runtime::agent::{Exchange, HostTurn, Prospect, Response, ResponseStatus};
use crate::runtime::app::pins::Pins;
use crate::runtime::app::{Error, Run, history, runtime};
use crate::runtime::exec::{Conversation, Tools};
use crate::util::limits::ANSWER_MIB;
use crate::util::suggest;

pub struct Task {
    run: Run,
    opened: Opened,
    conversation: Conversation,
    runtime: Runtime,
}

impl Task {
    /// `word` names a stored run.
    pub fn open(env: Env, word: &str, id: &str) -> Result<Self, Error> {
        let store = history::open_store(&env)?;
        let listed = store.find(word)?;
        if listed.status.is_finished() {
            let message = format!("run {} has finished, and has no open task", listed.run);
            return Err(Error::usage(message, format!("`moot show {}` prints its report", listed.run)));
        }
        let opened = find(&store, &listed.run, id)?;
        exchanges_if_open(&store, &listed.run, &opened)?;

        let held = store.look_at(&listed.run)?;
        let pins: Pins = held.note()?.ok_or_else(|| StoreError::damaged("it has no pins"))?;
        let run = Run::new(pins.session(env)?, held, pins.can_ask, None)?;
        let runtime = runtime::for_runs()?;
        let conversation = runtime.block_on(run.conversation_at(&opened.step))?;
        Ok(Self { run, opened, conversation, runtime })
    }

    pub fn run_id(&self) -> &str {
        &self.run.held.listed.run
    }

    pub fn brief(&self) -> Result<Brief, Error> {
        let request = Prospect::of(&self.conversation, &self.run.secrets).request;
        Ok(Brief::new(self.run_id(), &self.opened, request, self.edits(), &self.exchanges()?))
    }

    /// The turn is in the store before its response is given.
    pub fn take(&self, turn: HostTurn) -> Result<Response, Error> {
        let turn = self.without_secrets(turn)?;
        loop {
            let earlier = self.exchanges()?;
            if let Some(response) = turn.repeated_in(&earlier) {
                let is_edit = turn.may_edit() && response.status == ResponseStatus::ToolResult;
                let again = "This very edit was made before, and has not been made a second time.";
                return Ok(Response {
                    note: if is_edit { again.into() } else { response.note.clone() },
                    ..response.clone()
                });
            }
            // Most often a command lacks its input, which is no reason to use up a try.
            if matches!(&turn, HostTurn::Answer(text) if text.trim().is_empty()) && !self.edits() {
                return Ok(Response::new(ResponseStatus::Rejected, "The answer is empty. Give it again."));
            }
            let tried = self.run.dispatcher.agents.try_turn(&self.conversation, &self.opened.step, &earlier, &turn);
            let Some(response) = self.runtime.block_on(tried) else {
                return Ok(Response::new(ResponseStatus::ToolError, "You have no tools now. Give your answer."));
            };
            let exchange = Exchange { turn: turn.clone(), response };
            // If another process has taken a turn meanwhile, this one comes after it.
            if self.run.held.store.extend_series(self.run_id(), &self.opened.series(), earlier.len(), &exchange)? {
                return Ok(exchange.response);
            }
        }
    }

    fn edits(&self) -> bool {
        matches!(self.conversation.tools, Tools::Edit(_))
    }

    fn exchanges(&self) -> Result<Vec<Exchange>, Error> {
        exchanges_if_open(&self.run.held.store, self.run_id(), &self.opened)
    }

    /// The host may know secrets that it was never shown. Edits stay exact, as they do in the journal.
    fn without_secrets(&self, mut turn: HostTurn) -> Result<HostTurn, Error> {
        let is_exact = self.edits() && turn.may_edit();
        let (HostTurn::Call { arguments: text, .. } | HostTurn::Answer(text) | HostTurn::GiveUp(text)) = &mut turn;
        if text.len() as u64 > ANSWER_MIB.bytes() {
            return Err(Error::usage(format!("the text is past the limit of {ANSWER_MIB}"), ANSWER_MIB.raise()));
        }
        match serde_json::from_str::<Json>(text) {
            _ if is_exact => {}
            Ok(json) => {
                let mut hidden = json.clone();
                self.run.secrets.redact_json(&mut hidden);
                if hidden != json {
                    *text = hidden.to_string();
                }
            }
            Err(_) => *text = self.run.secrets.redact(text).into_owned(),
        }
        Ok(turn)
    }
}

fn find(store: &Store, run: &str, id: &str) -> Result<Opened, Error> {
    let Tasks(tasks) = store.note(run)?.unwrap_or_default();
    if let Some(task) = tasks.iter().find(|task| task.id == id) {
        return Ok(task.clone());
    }
    let open: Vec<_> = tasks.iter().filter(|task| exchanges_if_open(store, run, task).is_ok()).collect();
    let hint = match (open.is_empty(), tasks.is_empty()) {
        (false, _) => format!("its open tasks are {}", suggest::listing(open.iter().map(|task| &task.id))),
        (true, false) => format!("all of its tasks are answered; go on with `moot resume {run}`"),
        (true, true) => "it has opened none; a run has tasks only with `--model host`".into(),
    };
    Err(Error::usage(format!("run {run} has no task `{id}`"), hint))
}

fn exchanges_if_open(store: &Store, run: &str, task: &Opened) -> Result<Vec<Exchange>, Error> {
    let exchanges = task.exchanges(store, run)?;
    if !task.has_failed && !has_ended(&exchanges) {
        return Ok(exchanges);
    }
    let is_accepted = exchanges.last().is_some_and(|last| last.response.is_acceptance());
    let state = if is_accepted { "is already answered" } else { "has failed, and takes no more answers" };
    Err(Error::usage(format!("task {} {state}", task.id), format!("`moot resume {run}` goes on with the run")))
}
