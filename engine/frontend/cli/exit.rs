//! The exit codes, and which of them a run's report and `--fail-on` lead to.

use serde_json::Value as Json;

use crate::language::expr::value;
use crate::review::Level;
use crate::runtime::app::{Error, Session};
use crate::runtime::report::{Cause, Report, Status};
use crate::util::suggest;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Finished = 0,
    /// `--fail-on` was met, or a check found something.
    Found = 1,
    Usage = 2,
    Suspended = 3,
    Failed = 4,
    /// What a shell expects after Ctrl-C.
    Interrupted = 130,
}

impl Exit {
    pub fn of(report: &Report, fail_on: Option<&Threshold>) -> Self {
        let is_met = fail_on.map(|threshold| threshold.is_met(report));
        match (report.error.as_ref().map(|error| error.cause), report.status, is_met) {
            (Some(Cause::Usage), ..) => Self::Usage,
            (Some(Cause::Interrupted), ..) => Self::Interrupted,
            (Some(Cause::Failed | Cause::Limit), ..) => Self::Failed,
            (_, Status::Suspended, _) => Self::Suspended,
            (_, _, Some(true)) => Self::Found,
            (_, Status::Partial, Some(false)) => Self::Failed,
            _ => Self::Finished,
        }
    }
}

/// `--fail-on`: the verdict or the level of findings at which a run exits with 1.
pub enum Threshold {
    /// The named verdict, and the worse ones.
    Verdicts(Vec<Json>),
    /// A finding of this level or a worse one. It applies if the word is not one of the workflow's verdicts.
    Level(Level),
}

impl Threshold {
    pub fn of(session: &Session) -> Result<Option<Self>, Error> {
        let Some(word) = &session.options.fail_on else { return Ok(None) };
        let command = session.command();
        let names: Vec<String> = command.verdicts.iter().map(value::to_text).collect();
        let position = names.iter().position(|name| name == word);
        match (position.or(names.iter().position(|name| name.eq_ignore_ascii_case(word))), Level::named(word)) {
            (Some(position), _) => {
                Ok(Some(Self::Verdicts(command.verdicts[..=position].iter().map(value::to_json).collect())))
            }
            (None, Some(level)) if command.has_findings => Ok(Some(Self::Level(level))),
            _ => {
                let levels = Level::ALL.map(Level::name).into_iter().filter(|_| command.has_findings);
                let hint = suggest::hint(word, names.iter().map(String::as_str).chain(levels));
                let hint =
                    hint.unwrap_or_else(|| "it needs a `result verdict=$GATE` or `result findings=$LIST`".into());
                Err(Error::usage(format!("--fail-on: this workflow has no verdict `{word}`"), hint))
            }
        }
    }

    fn is_met(&self, report: &Report) -> bool {
        match self {
            Self::Verdicts(verdicts) => verdicts.contains(&report.verdict),
            Self::Level(mildest) => report.annotations().iter().any(|finding| finding.level <= *mildest),
        }
    }
}
