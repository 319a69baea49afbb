//! Decides what a run may do, and supplies the answers that were given in advance.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::answers::is_same;
use super::dispatch::Dispatcher;
use super::reply::Reply;
use super::{Answers, Trust};
use crate::external::model::Notify;
use crate::language::compiler::{Effect, Needs};
use crate::language::expr::value;
use crate::runtime::exec::{
    self, ActionCall, Admission, Answer, Conversation, Failure, FailureKind, Question, RUN_COMMANDS, Work,
};
use crate::util::mutex::MutexExt;
use crate::util::step_path::StepPath;

#[derive(Clone)]
pub struct Policy {
    pub(super) answers: Answers,
    /// The answer that a `resume` gives to the question that the run waits at.
    pub(super) reply: Option<Reply>,
    pub(super) trust: Trust,
    /// In an evaluation, the canonical folder of the case, which the run may not leave.
    pub(super) case: Option<PathBuf>,
    pub(super) share: WorkShare,
    /// Decides which agents wait for the host.
    pub(super) dispatcher: Option<Arc<Dispatcher>>,
}

/// Which part of a run's work this process does. A shard leaves every effect to `moot merge`.
#[derive(Clone)]
pub(super) enum WorkShare {
    All,
    /// Defers even reads, so that all values come from the journal.
    Nothing,
    /// Defers every agent, and collects the steps of the agents that are reached.
    Survey(Arc<Mutex<BTreeSet<StepPath>>>),
    /// Defers the agents at these steps.
    Except(HashSet<StepPath>),
    /// Defers every agent and effect, and captures the conversation of this step.
    Find {
        step: StepPath,
        found: Arc<Mutex<Option<Conversation>>>,
    },
}

impl Policy {
    /// A policy that allows everything, and has these answers in advance.
    pub fn answering(answers: Answers) -> Self {
        Self { answers, reply: None, trust: Trust::Full, case: None, share: WorkShare::All, dispatcher: None }
    }

    fn is_deferred(&self, work: Work, step: &StepPath) -> bool {
        match (&self.share, work) {
            (WorkShare::All, _) => false,
            (WorkShare::Nothing, _) => true,
            (_, Work::Action(call)) => call.signature.effect > Effect::Read,
            (WorkShare::Survey(reached), Work::Agent(_)) => {
                reached.lock_unpoisoned().insert(step.clone());
                true
            }
            (WorkShare::Except(others), Work::Agent(_)) => others.contains(step),
            (WorkShare::Find { step: wanted, found }, Work::Agent(conversation)) => {
                if step == wanted {
                    *found.lock_unpoisoned() = Some(conversation.clone());
                }
                true
            }
        }
    }

    fn refusal(&self, work: Work) -> Option<Failure> {
        let refused = |message: String, hint: &str| Failure::new(FailureKind::Usage, message).hint(hint);
        if self.trust != Trust::Full
            && let Some(what) = forbidden_without_trust(work)
        {
            let hint = "if you trust the file as you would a script, resume it with --trust";
            return Some(refused(format!("a run from a file may only comment, so it cannot {what}"), hint));
        }
        let (Some(case), Work::Action(call)) = (&self.case, work) else { return None };
        forbidden_in_evaluation(call, case).map(|message| refused(message, "leave out the flag that asks for it"))
    }

    /// In an evaluation a command needs `--yes run_commands`, since it can do anything.
    fn is_declined(&self, work: Work) -> bool {
        matches!(work, Work::Action(call) if call.signature.effect == Effect::Run)
            && self.case.is_some()
            && !self.answers.yes.iter().any(|name| is_same(name, RUN_COMMANDS))
    }
}

impl exec::Policy for Policy {
    fn admit(&self, work: Work, step: &StepPath) -> Admission {
        match self.refusal(work) {
            _ if self.is_deferred(work, step) => Admission::Deferred,
            Some(_) if matches!(work, Work::Action(call) if call.signature.facts.is_dispensable) => Admission::Declined,
            Some(failure) => Admission::Refused(failure),
            None if self.is_declined(work) => Admission::Declined,
            None => match (&self.dispatcher, work) {
                (Some(dispatcher), Work::Agent(conversation)) => dispatcher.admit(conversation, step),
                _ => Admission::Granted,
            },
        }
    }

    fn answer(&self, question: &Question, is_assumed: bool, notify: &Notify) -> Result<Option<Answer>, Failure> {
        if let Some(answer) = self.reply.as_ref().and_then(|reply| reply.to(question)) {
            return Ok(Some(answer));
        }
        let assumed = (is_assumed && !self.answers.always_ask).then_some(Answer::Yes);
        Ok(self.answers.to(question, notify)?.or(assumed))
    }
}

fn forbidden_without_trust(work: Work) -> Option<String> {
    let Work::Action(ActionCall { signature, inputs, .. }) = work else { return Some("ask a model".into()) };
    let is_of_request =
        value::as_change(&value::field(inputs, "change")).is_some_and(|change| change.info.pull.is_some());
    if (signature.facts.approves)(inputs) {
        return Some("approve a request".into());
    }
    (signature.facts.needs != Needs::Request || !is_of_request).then(|| format!("do `{}`", signature.name))
}

fn forbidden_in_evaluation(call: &ActionCall, case: &Path) -> Option<String> {
    let name = call.signature.name;
    if call.signature.effect == Effect::Publish {
        return Some(format!("an evaluation publishes nothing, so it cannot do `{name}`"));
    }
    // Reads are confined too, because an edit is written to the folder that its change was loaded from.
    let dir = value::field(&call.inputs, "dir");
    let is_inside = |dir: &&str| case.join(dir).canonicalize().is_ok_and(|dir| dir.starts_with(case));
    let outside = dir.as_str().filter(|dir| !is_inside(dir))?;
    Some(format!("an evaluation stays in the case's checkout, so it cannot do `{name}` in `{outside}`"))
}
