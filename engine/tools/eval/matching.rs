//! Matches findings with defects: by place, and then optionally by a judge.

use indexmap::IndexSet;
use tempfile::TempDir;

use super::pending::Pending;
use super::record::{Finding, Review};
use super::runner::{Halt, Runner, fingerprint};
use super::suite::{Case, Defect, Suite};
use crate::external::workspace::STAGED_PREFIX;
use crate::language::expr::{Value, value};
use crate::review::Level;
use crate::runtime::app::{Error, Session};

pub struct Matcher {
    /// How many lines a finding may be away from a defect.
    pub slack: u32,
    /// Findings that are milder than this level are left out.
    pub level: Level,
    pub judge: Option<Judge>,
}

/// A workflow that takes a list `pairs` of texts, and yields `same`: for each, whether its two halves mean one defect.
pub struct Judge(pub(super) Session);

impl Matcher {
    pub fn check(&self, suite: &Suite) -> Result<(), Error> {
        let placeless = suite.cases.iter().find(|case| case.defects.iter().any(|defect| defect.places.is_empty()));
        let Some(Case { name, .. }) = placeless.filter(|_| self.judge.is_none()) else { return Ok(()) };
        let message = format!("the case `{name}` has a defect without a place, which only a judge can match");
        Err(Error::usage(message, "add --judge".to_owned()))
    }

    /// Returns `None` while the judge waits for the host.
    pub(super) fn matched(&self, runner: &mut Runner, mut review: Review, case: &Case) -> Result<Option<Review>, Halt> {
        review.defects = case.defects.len();
        review.lists().for_each(|list| list.retain(|finding| finding.level <= self.level));
        let mut pairs = IndexSet::new();
        for finding in review.lists().flatten() {
            let near = case.defects.iter().enumerate().filter(|(_, defect)| self.is_near(finding, defect));
            pairs.extend(near.clone().map(|(_, defect)| pair(defect, finding)));
            finding.matches = near.map(|(index, _)| index).collect();
        }
        if let Some(judge) = self.judge.as_ref().filter(|_| !pairs.is_empty()) {
            let Some(same) = judge.same(runner, pairs)? else { return Ok(None) };
            for finding in review.lists().flatten() {
                let mut matches = std::mem::take(&mut finding.matches);
                matches.retain(|index| case.defects.get(*index).is_some_and(|it| same.contains(&pair(it, finding))));
                finding.matches = matches;
            }
        }
        Ok(Some(review))
    }

    fn is_near(&self, finding: &Finding, defect: &Defect) -> bool {
        let is_near = |found| defect.places.iter().any(|place| place.is_near(found, self.slack));
        defect.places.is_empty() || finding.place.as_ref().is_some_and(is_near)
    }
}

/// The text that the judge reads. It does not say which workflow made the finding.
fn pair(defect: &Defect, finding: &Finding) -> String {
    let quote = finding.quote.as_ref().map(|quote| format!("\n\nThe code that the comment is on:\n{quote}"));
    format!("Known defect:\n{}\n\nComment:\n{}{}", defect.about, finding.message, quote.unwrap_or_default())
}

impl Judge {
    pub fn new(name: &str, session: Session) -> Result<Self, Error> {
        if session.command().parameters.iter().any(|parameter| parameter.key == "pairs") {
            return Ok(Self(session));
        }
        let hint = "a judge has `flag pairs \"[string]\"`, and yields `same`, with a bool for each".to_owned();
        Err(Error::usage(format!("`{name}` is no judge"), hint))
    }

    /// A judge that fails halts the evaluation, since otherwise its failure would count as the workflow's miss.
    fn same(&self, runner: &mut Runner, pairs: IndexSet<String>) -> Result<Option<IndexSet<String>>, Halt> {
        let mut session = self.0.clone();
        let texts: Value = pairs.iter().map(|pair| Value::from(pair.as_str())).collect();
        session.invocation.args = value::with(&session.invocation.args, [("pairs", texts)]);
        // This file is never removed, since the answers of `--model host` without a model's name are not cached.
        let file = runner.pending_file(&fingerprint(&session));
        if let Some(Pending::Done(same)) = file.read() {
            return Ok(Some(same));
        }
        let empty = |_: &Runner, _: &Session| {
            TempDir::with_prefix(STAGED_PREFIX)
                .map_err(|error| Error::usage(format!("cannot make a folder: {error}"), None))
        };
        let Some(report) = runner.advance(session, 0, &file, empty)?.map(|ran| ran.report) else { return Ok(None) };
        let verdicts = serde_json::from_value::<Vec<bool>>(report.result["same"].clone()).ok();
        match (verdicts.filter(|verdicts| verdicts.len() == pairs.len()), report.error) {
            (Some(verdicts), None) => {
                let same = pairs.into_iter().zip(verdicts).filter(|it| it.1).map(|it| it.0).collect();
                if file.exists() {
                    file.finish(&same)?;
                }
                Ok(Some(same))
            }
            (_, problem) => {
                let why = problem.map_or("its `same` is not one bool for each pair".into(), |problem| problem.message);
                let hint = "the reviews are kept, so the same command goes on from here".to_owned();
                Err(Error::usage(format!("the judge failed: {why}"), hint).into())
            }
        }
    }
}
