//! The question that a stored run last put, and the answer that a `resume` gives to just that one.

use serde::{Deserialize, Serialize};

use super::answers::{is_same, read};
use super::{Answers, Error, journal};
use crate::external::store::{Held, Note};
use crate::review::Secrets;
use crate::runtime::exec::{Answer, Form, Question};
use crate::util::step_path::StepPath;

#[derive(Serialize, Deserialize)]
pub struct Shown {
    name: String,
    step: StepPath,
    hash: String,
    form: Form,
}

impl Note for Shown {
    const NAME: &str = "question";
}

/// It holds for one step, and only if that step shows the same again.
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

    /// Takes out of `answers` what is for the question that was shown. What is left holds for later ones.
    pub fn take(run: &Held, approve: &[String], answers: &mut Answers) -> Result<Option<Self>, Error> {
        let shown = run.note::<Shown>()?;
        let id = &run.listed.run;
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
        let Some(Shown { name, step, hash, form }) = shown else { return Ok(None) };

        let answer = match (answers.values.drain(..).next_back(), !approve.is_empty(), is_denied) {
            (None, false, false) => return Ok(None),
            (None, true, false) => Answer::Yes,
            (None, false, true) => Answer::No,
            (Some((_, text)), _, false) => read(&name, &form, &text).map_err(|it| Error::usage(it.message, it.hint))?,
            _ => {
                return Err(Error::usage(
                    format!("`{name}` is answered with both yes and no"),
                    "leave one out".to_owned(),
                ));
            }
        };
        if journal::was_agreed(run, &step, &hash)?.is_some_and(|agreed| agreed == (answer == Answer::No)) {
            let hint = "an answer stands: start a new run to give another".to_owned();
            return Err(Error::usage(format!("`{name}` was already answered otherwise"), hint));
        }
        Ok(Some(Self { step, hash, answer }))
    }
}

impl Shown {
    pub fn of(question: &Question, secrets: &Secrets) -> Self {
        let Question { name, step, hash, mut form, .. } = question.clone();
        let texts = match &mut form {
            Form::YesOrNo { yes, no } => vec![yes, no],
            Form::Text { preset } => preset.iter_mut().collect(),
            Form::Pick { options, .. } => options.iter_mut().collect(),
        };
        texts.into_iter().for_each(|text| *text = secrets.redact(text).into_owned());
        Self { name, step, hash, form }
    }
}
