//! The answer that `moot resume` gives to the question that a stored run last asked.

use super::answers::{both_yes_and_no, is_same, read};
use super::journal::{self, LastQuestion};
use super::{Answers, Error};
use crate::external::store::RunHandle;
use crate::runtime::exec::{Answer, Question};
use crate::util::step_path::StepPath;

/// A reply is valid for one step, and only if that step shows the same question again.
#[derive(Clone)]
pub struct Reply {
    step: StepPath,
    hash: String,
    answer: Answer,
}

impl Reply {
    pub fn to(&self, question: &Question) -> Option<Answer> {
        (self.step == question.step && self.hash == question.hash).then(|| self.answer.clone())
    }

    /// Removes from `answers` the answer to the last question, and returns it. The rest apply to later questions.
    pub fn take(run: &RunHandle, approve: &[String], answers: &mut Answers) -> Result<Option<Self>, Error> {
        let shown = run.note::<LastQuestion>()?;
        let id = &run.info.run;
        let is_shown = |name: &String| shown.as_ref().is_some_and(|shown| is_same(name, &shown.name));
        if let Some(name) = approve.iter().chain(answers.values.iter().map(|(name, _)| name)).find(|it| !is_shown(it)) {
            let hint = match &shown {
                Some(shown) => format!("it last asked `{}`; `--yes {name}` answers in advance", shown.name),
                None => format!("it has asked nothing yet; `moot resume {id}` goes on to its next question"),
            };
            return Err(Error::usage(format!("run {id} is not waiting at `{name}`"), hint));
        }
        let is_denied = answers.deny.iter().any(is_shown);
        answers.deny.retain(|name| !is_shown(name));
        let Some(LastQuestion { name, step, hash, form }) = shown else { return Ok(None) };

        let answer = match (answers.values.drain(..).next_back(), !approve.is_empty(), is_denied) {
            (None, false, false) => return Ok(None),
            (None, true, false) => Answer::Yes,
            (None, false, true) => Answer::No,
            (Some((_, text)), _, false) => read(&name, &form, &text)?,
            _ => return Err(both_yes_and_no(&name)),
        };
        if journal::was_agreed(run, &step, &hash)?.is_some_and(|agreed| agreed == (answer == Answer::No)) {
            let hint = "an answer stands: start a new run to give another".to_owned();
            return Err(Error::usage(format!("`{name}` was already answered otherwise"), hint));
        }
        Ok(Some(Self { step, hash, answer }))
    }
}
