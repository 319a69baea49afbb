//! `--fail-on`: the verdict or the level of findings at which a run exits with 1.

use serde_json::Value as Json;

use crate::language::compiler::program::Command;
use crate::language::expr::value;
use crate::review::Level;
use crate::runtime::app::{Error, Session};
use crate::runtime::report::Report;
use crate::util::suggest;

pub enum Threshold {
    /// The named verdict, and the worse ones.
    Verdicts(Vec<Json>),
    /// A finding of this level or a worse one. It applies if the word is not one of the workflow's verdicts.
    Level(Level),
}

impl Threshold {
    /// `None` without `--fail-on`.
    pub fn of(session: &Session) -> Result<Option<Self>, Error> {
        session.options.fail_on.as_ref().map(|word| Self::new(word, session.command())).transpose()
    }

    pub fn new(word: &str, command: &Command) -> Result<Self, Error> {
        let names: Vec<String> = command.verdicts.iter().map(value::to_text).collect();
        let position = names.iter().position(|name| name == word);
        match (position.or(names.iter().position(|name| name.eq_ignore_ascii_case(word))), Level::named(word)) {
            (Some(position), _) => {
                Ok(Self::Verdicts(command.verdicts[..=position].iter().map(value::to_json).collect()))
            }
            (None, Some(level)) if command.has_findings => Ok(Self::Level(level)),
            _ => {
                let levels = Level::ALL.map(Level::name).into_iter().filter(|_| command.has_findings);
                let hint = suggest::hint(word, names.iter().map(String::as_str).chain(levels));
                let hint =
                    hint.unwrap_or_else(|| "it needs a `result verdict=$GATE` or `result findings=$LIST`".into());
                Err(Error::usage(format!("--fail-on: this workflow has no verdict `{word}`"), hint))
            }
        }
    }

    pub fn is_met(&self, report: &Report) -> bool {
        match self {
            Self::Verdicts(verdicts) => verdicts.contains(&report.verdict),
            Self::Level(mildest) => report.annotations().iter().any(|finding| finding.level <= *mildest),
        }
    }
}
