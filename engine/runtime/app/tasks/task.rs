//! One open task, in a process that does not lock its run. Any number of tasks can be worked on at once.

use std::sync::{Arc, Mutex};

use serde_json::Value as Json;
use tokio::runtime::Runtime;

use super::Brief;
use crate::external::config::Env;
use crate::external::store::RunHandle;
use crate::runtime::agent::{self, Estimate, Exchange, HostTurn, Response, ResponseStatus};
use crate::runtime::app::journal::ReadOnly;
use crate::runtime::app::manifest::Manifest;
use crate::runtime::app::policy::WorkShare;
use crate::runtime::app::storage::find_run;
use crate::runtime::app::task_list::{StoredTask, Tasks, has_ended, is_accepted};
use crate::runtime::app::{Error, Policy, Run, runtime};
use crate::runtime::exec::{self, Conversation, EarlyExit, Tools, World};
use crate::util::limits::ANSWER_MIB;
use crate::util::mutex::MutexExt;
use crate::util::step_path::StepPath;
use crate::util::suggest;

pub struct Task {
    run: Run,
    stored: StoredTask,
    conversation: Conversation,
    runtime: Runtime,
}

impl Task {
    /// Opens the task `id` of the stored run that `word` names.
    pub fn open(env: Env, word: &str, id: &str) -> Result<Self, Error> {
        let handle = find_run(&env, word)?;
        let info = &handle.info;
        if info.status.is_finished() {
            let message = format!("run {} has finished, and has no open task", info.run);
            return Err(Error::usage(message, format!("`moot show {}` prints its report", info.run)));
        }
        let stored = find(&handle, id)?;
        exchanges_if_open(&handle, &stored)?;

        let manifest: Manifest = handle.required_note()?;
        let run = Run::new(manifest.session(env)?, handle, None)?;
        let runtime = runtime::for_runs()?;
        let conversation = runtime.block_on(conversation_at(&run, &stored.step))?;
        Ok(Self { run, stored, conversation, runtime })
    }

    pub fn run_id(&self) -> &str {
        &self.run.handle.info.run
    }

    pub fn brief(&self) -> Result<Brief, Error> {
        let request = Estimate::of(&self.conversation, &self.run.secrets).request;
        Ok(Brief::new(self.run_id(), &self.stored, request, self.edits(), &self.exchanges()?))
    }

    /// Takes one turn. The turn is stored before its response is returned.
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
            // An empty answer usually means that a command got no input, which should not use up a try.
            if matches!(&turn, HostTurn::Answer(text) if text.trim().is_empty()) && !self.edits() {
                return Ok(Response::new(ResponseStatus::Rejected, "The answer is empty. Give it again."));
            }
            let tried =
                agent::try_turn(&self.run.dispatcher.agents, &self.conversation, &self.stored.step, &earlier, &turn);
            let Some(response) = self.runtime.block_on(tried) else {
                return Ok(Response::new(ResponseStatus::ToolError, "You have no tools now. Give your answer."));
            };
            let exchange = Exchange { turn: turn.clone(), response };
            // If another process has taken a turn in the meantime, the loop tries this turn again after it.
            if self.run.handle.extend_series(&self.stored.series(), earlier.len(), &exchange)? {
                return Ok(exchange.response);
            }
        }
    }

    fn edits(&self) -> bool {
        matches!(self.conversation.tools, Tools::Edit(_))
    }

    fn exchanges(&self) -> Result<Vec<Exchange>, Error> {
        exchanges_if_open(&self.run.handle, &self.stored)
    }

    /// Redacts a turn, since the host may know secrets that it was never shown. Edits stay exact, as in the journal.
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

/// Gets a task's conversation by replaying its run without writing. This way no prompt is stored twice, and the task
/// reads the run's own snapshot, whatever has happened to the checkout.
async fn conversation_at(run: &Run, step: &StepPath) -> Result<Conversation, Error> {
    let found = Arc::new(Mutex::new(None));
    let policy =
        Arc::new(Policy { share: WorkShare::Find { step: step.clone(), found: found.clone() }, ..run.policy() });
    let world = run.world();
    let journal = Arc::new(ReadOnly { journal: world.journal.clone(), fallback: Some(run.handle.clone()) });
    let early_exit = exec::run(run.inputs(), World { policy, journal, ..world }).await.early_exit;
    found.lock_unpoisoned().take().ok_or_else(|| match early_exit {
        Some(EarlyExit::Failed { failure, .. }) => {
            Error::usage(format!("the task cannot be read: {}", failure.message), failure.hint)
        }
        _ => Error::usage(
            format!("the run does not come to `{step}` as it stands"),
            format!("`moot resume {}` lists the tasks that it waits for", run.handle.info.run),
        ),
    })
}

fn find(handle: &RunHandle, id: &str) -> Result<StoredTask, Error> {
    let run = &handle.info.run;
    let Tasks(tasks) = handle.note()?.unwrap_or_default();
    if let Some(task) = tasks.iter().find(|task| task.id == id) {
        return Ok(task.clone());
    }
    let open: Vec<_> = tasks.iter().filter(|task| exchanges_if_open(handle, task).is_ok()).collect();
    let hint = match (open.is_empty(), tasks.is_empty()) {
        (false, _) => format!("its open tasks are {}", suggest::listing(open.iter().map(|task| &task.id))),
        (true, false) => format!("all of its tasks are answered; go on with `moot resume {run}`"),
        (true, true) => "it has opened none; a run has tasks only with `--model host`".into(),
    };
    Err(Error::usage(format!("run {run} has no task `{id}`"), hint))
}

fn exchanges_if_open(handle: &RunHandle, task: &StoredTask) -> Result<Vec<Exchange>, Error> {
    let run = &handle.info.run;
    let exchanges = task.exchanges(handle)?;
    if !task.has_failed && !has_ended(&exchanges) {
        return Ok(exchanges);
    }
    let state = if is_accepted(&exchanges) { "is already answered" } else { "has failed, and takes no more answers" };
    Err(Error::usage(format!("task {} {state}", task.id), format!("`moot resume {run}` goes on with the run")))
}
