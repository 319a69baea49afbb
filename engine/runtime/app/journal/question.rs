//! The last question that a run asked, kept so that `moot resume` can answer it.

use serde::{Deserialize, Serialize};

use crate::external::store::Note;
use crate::review::Secrets;
use crate::runtime::exec::{Form, Question};
use crate::util::step_path::StepPath;

#[derive(Serialize, Deserialize)]
pub struct LastQuestion {
    pub name: String,
    pub step: StepPath,
    pub hash: String,
    pub form: Form,
}

impl Note for LastQuestion {
    const NAME: &str = "question";
}

impl LastQuestion {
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
