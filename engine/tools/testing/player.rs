//! Picks the script for each agent, action and question of a test, and notes what the run did.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};

use futures_util::future::{self, BoxFuture};

use super::coverage::Decision;
use super::data::{self, error_at};
use super::known_steps::Kind;
use super::observation::Observation;
use super::script::{Script, Turn};
use crate::language::syntax::{Diagnostic, Entry, Span};
use crate::runtime::exec::{Answer, Failure, FailureKind, Form, Question, User};
use crate::util::mutex::MutexExt;
use crate::util::step_path::StepPath;
use crate::util::suggest;

pub struct ScriptPlayer {
    /// The span of the test's name.
    pub span: Span,
    scripts: Vec<Arc<Script>>,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    /// How often each script was used.
    taken: HashMap<usize, usize>,
    /// The current turn of each agent, which is reused if it is asked again in the same conversation.
    pub agent_turns: HashMap<StepPath, Option<Turn>>,
    pub observed: Vec<Observation>,
    pub decisions: HashSet<Decision>,
    /// Errors in the test itself, by the step that ran into them.
    pub faults: HashMap<StepPath, Diagnostic>,
}

impl ScriptPlayer {
    pub fn new(span: Span, scripts: Vec<Arc<Script>>) -> Self {
        Self { span, scripts, state: Mutex::default() }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock_unpoisoned()
    }

    /// Records the observation, and returns the next turn of the last script that matches it.
    pub fn next_turn(&self, observed: Observation) -> Option<&Turn> {
        let script = self.scripts.iter().enumerate().rfind(|(_, script)| script.applies_to(&observed));
        let mut state = self.state();
        state.observed.push(observed);
        let (index, script) = script?;
        let taken = state.taken.entry(index).or_default();
        *taken += 1;
        script.turn(*taken - 1)
    }

    /// Records an error in the test, and returns a failure that `on-fail` cannot catch.
    pub fn fault(&self, step: &StepPath, fault: Diagnostic) -> Failure {
        let failure = Failure::new(FailureKind::Usage, &fault.message);
        self.state().faults.insert(step.clone(), fault);
        failure
    }
}

impl User for ScriptPlayer {
    fn answer<'a>(&'a self, question: &'a Question) -> BoxFuture<'a, Result<Option<Answer>, Failure>> {
        let options = match &question.form {
            Form::YesOrNo { yes, no } => vec![yes.clone(), no.clone()],
            Form::Text { preset } => preset.iter().cloned().collect(),
            Form::Pick { options, .. } => options.clone(),
        };
        let text = [std::slice::from_ref(&question.ask), &options, &question.shown].concat().join("\n");
        let step = question.step.clone();
        let name = Some(question.name.clone());
        let turn =
            self.next_turn(Observation { kind: Some(Kind::Confirm), step, name, text, ..Observation::default() });
        let answer = turn.map(|turn| answer(&turn.value.arguments, &question.form, &options)).transpose();
        Box::pin(future::ready(answer.map_err(|fault| self.fault(&question.step, fault))))
    }
}

fn answer(given: &[Entry], form: &Form, options: &[String]) -> Result<Answer, Diagnostic> {
    let pick = |entry: &Entry| {
        let word = data::text_of(entry);
        options.iter().position(|option| *option == word).ok_or_else(|| {
            error_at(&entry.span, format!("`{word}` is not among the options"), suggest::hint(&word, options))
        })
    };
    match (given, form) {
        ([only], _) if only.value.as_bool() == Some(true) => Ok(Answer::Yes),
        ([only], _) if only.value.as_bool() == Some(false) => Ok(Answer::No),
        ([only], Form::YesOrNo { .. }) => Ok(if pick(only)? == 0 { Answer::Yes } else { Answer::No }),
        ([only], Form::Text { .. }) => Ok(Answer::Text(data::text_of(only))),
        ([_, second, ..], Form::YesOrNo { .. } | Form::Text { .. } | Form::Pick { many: false, .. }) => {
            Err(error_at(&second.span, "this question takes one answer", None))
        }
        _ => given.iter().map(pick).collect::<Result<_, _>>().map(Answer::Picked),
    }
}
