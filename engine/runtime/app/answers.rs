//! Answers to `confirm` steps that were given in advance, with `--yes`, `--deny` and `--answer`.

use serde::{Deserialize, Serialize};

use super::Error;
use crate::external::model::{Notice, Notify};
use crate::language::compiler::Effect;
use crate::language::compiler::program::{Command, StepKind};
use crate::language::expr::Value;
use crate::language::expr::value::identifier;
use crate::runtime::exec::{Answer, COMMAND_QUESTIONS, Failure, FailureKind, Form, Question};
use crate::util::suggest;

/// Each answer applies to every `confirm` with its name.
#[derive(Clone, Debug, Default, Serialize, Deserialize, clap::Args)]
pub struct Answers {
    /// Answer yes to every confirm of this name, unless it is always-ask
    #[arg(long, value_name = "NAME")]
    pub yes: Vec<String>,
    /// Answer no to every confirm of this name
    #[arg(long, value_name = "NAME")]
    pub deny: Vec<String>,
    /// Answer a confirm with text, or with its picks separated by commas
    #[arg(id = "answer", long = "answer", value_name = "NAME=VALUE", value_parser = assignment)]
    pub values: Vec<(String, String)>,
    /// Ask at every confirm, whatever the workflow would assume
    #[arg(long, conflicts_with_all = ["yes", "answer"])]
    #[serde(default)]
    pub always_ask: bool,
}

pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("expected NAME=VALUE")
}

impl Answers {
    /// Rejects contradictions and unknown names. A misspelt name would silently leave its question unanswered.
    pub fn check(&self, command: &Command) -> Result<(), Error> {
        let mut confirms = indexmap::IndexSet::new();
        command.body.visit(&mut |step| {
            confirms.extend(matches!(step.kind, StepKind::Confirm(_)).then_some(step.name.as_str()));
            if let StepKind::Action(action) = &step.kind
                && !matches!(action.signature.effect, Effect::Read | Effect::Publish)
            {
                confirms.extend(COMMAND_QUESTIONS);
            }
        });
        for name in self.yes.iter().chain(&self.deny).chain(self.values.iter().map(|(name, _)| name)) {
            if !confirms.iter().any(|known| is_same(known, name)) {
                let hint = suggest::hint(name, &confirms).unwrap_or_else(|| "this command asks nothing".into());
                return Err(Error::usage(format!("there is no `confirm` named `{name}`"), hint));
            }
        }
        let contradicted = self.yes.iter().find(|yes| self.deny.iter().any(|deny| is_same(yes, deny)));
        contradicted.map_or(Ok(()), |name| Err(both_yes_and_no(name)))
    }

    /// The value of `run.yes`.
    pub fn granted(&self) -> Value {
        self.yes.iter().chain(self.values.iter().map(|(name, _)| name)).map(|name| identifier(name)).collect()
    }

    /// Adds later answers, which replace earlier answers of the same name.
    pub(super) fn amend(&mut self, yes: Vec<String>, deny: Vec<String>) {
        let is_kept = |name: &String| !yes.iter().chain(&deny).any(|later| is_same(later, name));
        self.yes.retain(is_kept);
        self.deny.retain(is_kept);
        self.values.retain(|(name, _)| is_kept(name));
        self.yes.extend(yes);
        self.deny.extend(deny);
    }

    /// The advance answer to a question, if any. Only `--deny` can answer an `always-ask` question.
    pub(super) fn to(&self, question: &Question, notify: &Notify) -> Result<Option<Answer>, Failure> {
        let Question { name, form, .. } = question;
        let is_for = |given: &String| is_same(given, name);
        if self.deny.iter().any(is_for) {
            return Ok(Some(Answer::No));
        }
        let text = self.values.iter().rfind(|(given, _)| is_for(given)).map(|(_, text)| text);
        if text.is_none() && !self.yes.iter().any(is_for) {
            return Ok(None);
        }
        if question.always_ask || self.always_ask {
            let option = if text.is_some() { "--answer" } else { "--yes" };
            notify(Notice::Warning(format!("`{option}` does not answer `{name}`, which is always asked")));
            return Ok(None);
        }
        if let Some(text) = text {
            return read(name, form, text).map(Some);
        }
        let lacks_preset = match form {
            Form::YesOrNo { .. } => false,
            Form::Text { preset } => preset.is_none(),
            Form::Pick { options, preset, .. } => preset.is_empty() && !options.is_empty(),
        };
        if lacks_preset {
            let choose = format!("choose with `--answer {name}=VALUE`");
            notify(Notice::Warning(format!("`--yes {name}` chose nothing, as that question has no preset; {choose}")));
        }
        Ok(Some(Answer::Yes))
    }
}

pub(super) fn both_yes_and_no(name: &str) -> Error {
    Error::usage(format!("`{name}` is answered with both yes and no"), "leave one out".to_owned())
}

pub(super) fn is_same(one: &str, other: &str) -> bool {
    identifier(one) == identifier(other)
}

/// Interprets the text of `--answer NAME=TEXT` for a question of this form.
pub(super) fn read(name: &str, form: &Form, text: &str) -> Result<Answer, Failure> {
    let invalid = |word: &str, options: &[String]| Failure {
        hint: suggest::hint(word, options),
        ..Failure::new(FailureKind::Usage, format!("`{word}` is no answer to `{name}`"))
    };
    match form {
        Form::Text { .. } => Ok(Answer::Text(text.into())),
        Form::YesOrNo { yes, no } => match text.to_lowercase() {
            word if ["yes", "y", "true", &yes.to_lowercase()].contains(&word.as_str()) => Ok(Answer::Yes),
            word if ["no", "n", "false", &no.to_lowercase()].contains(&word.as_str()) => Ok(Answer::No),
            _ => Err(invalid(text, &["yes".into(), "no".into()])),
        },
        Form::Pick { many: true, options, .. } if text == "all" && !options.iter().any(|option| option == text) => {
            Ok(Answer::Picked((0..options.len()).collect()))
        }
        Form::Pick { many, options, .. } => {
            let is_one = !many || options.iter().any(|option| option == text);
            let words = if is_one {
                vec![text]
            } else {
                text.split(',').map(str::trim).filter(|word| !word.is_empty()).collect()
            };
            let position = |word| {
                let position = options.iter().position(|option| option == word);
                position.or_else(|| numbered(word, options)).ok_or_else(|| invalid(word, options))
            };
            let picked: indexmap::IndexSet<usize> = words.into_iter().map(position).collect::<Result<_, _>>()?;
            Ok(Answer::Picked(picked.into_iter().collect()))
        }
    }
}

/// `#2` picks the second option, whose text may be long or hold a comma. So does `2`, unless an option is a number.
fn numbered(word: &str, options: &[String]) -> Option<usize> {
    let bare = Some(word).filter(|_| options.iter().all(|option| option.parse::<f64>().is_err()));
    word.strip_prefix('#').or(bare)?.parse::<usize>().ok()?.checked_sub(1).filter(|index| *index < options.len())
}
