//! Compares what a test's run did with what the test expects.

use std::fs;

use serde_json::Value as Json;

use super::check::Check;
use super::data::{self, error_at};
use super::expect::{Expectation, Expected, Matcher};
use super::fixture::Checkout;
use super::known_steps::Kind;
use super::observation::Observation;
use super::suite::Test;
use crate::language::syntax::{Diagnostic, Span};
use crate::review::text;

/// How many bytes of the actual text a failure shows.
const MAX_SHOWN_BYTES: usize = 6_000;

pub struct Actual {
    pub exit: u8,
    /// The report as `--format json` prints it.
    pub report: Json,
    pub error: String,
    pub observed: Vec<Observation>,
    pub checkout: Checkout,
}

impl Actual {
    /// A wrong exit code is reported alone, since other failures would mostly follow from it.
    pub fn failures(&self, test: &Test) -> Vec<Diagnostic> {
        let stated = test.expectations.iter().rev().find_map(|expectation| match expectation.expected {
            Expected::Exit(code) => Some((code, &expectation.span)),
            _ => None,
        });
        let (code, span) = stated.unwrap_or((0, &test.span));
        if code != usize::from(self.exit) {
            let why = match self.report["question"]["step"].as_str() {
                Some(step) => {
                    shown(&format!("`{step}` has no `answer`; it asks"), &data::text(&self.report["question"]["ask"]))
                }
                None if self.error.is_empty() => shown("the output was", &data::text(&self.report["output"])),
                None => shown("the error was", &self.error),
            };
            return vec![error_at(span, format!("expected the exit code {code}, found {}", self.exit), why)];
        }
        let mut failures: Vec<_> = test.expectations.iter().filter_map(|it| self.verify(it).err()).collect();
        if let Some(first) = failures.first_mut().filter(|first| first.hint.is_none()) {
            first.hint = self.losses();
        }
        failures
    }

    /// The run's gaps and dropped findings, which are the usual reason for a verdict that the scripts do not explain.
    fn losses(&self) -> Option<String> {
        let gaps = self.report["gaps"].as_array().into_iter().flatten();
        let gaps = gaps.map(|gap| format!("{}: {}", data::text(&gap["step"]), data::text(&gap["message"])));
        let dropped = self.report["ungrounded"].as_u64().filter(|count| *count > 0);
        let dropped = dropped.map(|count| format!("findings whose quotes are not in the fixture: {count}"));
        let losses: Vec<String> = gaps.chain(dropped).collect();
        (!losses.is_empty()).then(|| shown("the run left out", &losses.join("\n")))
    }

    fn verify(&self, Expectation { span, expected }: &Expectation) -> Result<(), Diagnostic> {
        let unreadable = |error| error_at(span, format!("cannot read the repository: {error}"), None);
        match expected {
            Expected::Exit(_) => Ok(()),
            Expected::Field(name, json) => equal(span, &format!("the {name}"), json, &self.report[name]),
            Expected::Holds(expression) => {
                let message = match expression.holds(&self.report) {
                    Ok(true) => return Ok(()),
                    Ok(false) => "expected this to be true".into(),
                    Err(error) => error,
                };
                Err(error_at(&expression.span, message, shown("it saw", &expression.inputs(&self.report))))
            }
            Expected::Output(checks) => passes("the output", &data::text(&self.report["output"]), checks),
            Expected::Error(checks) => passes("the error", &self.error, checks),
            Expected::Steps { kind, pattern, by, matcher } => {
                let all = || self.observed.iter().filter(|observed| observed.kind == Some(*kind));
                let is_by = |observed: &&Observation| by.is_none() || *by == observed.by;
                let matching: Vec<_> = all().filter(|observed| observed.matches(pattern)).filter(is_by).collect();
                let noun = match kind {
                    Kind::Agent => "calls",
                    Kind::Action => "actions",
                    Kind::Confirm => "questions",
                };
                matcher.verify(span, noun, &matching, all())
            }
            Expected::Effects(names) => {
                let effects = self.observed.iter().filter(|observed| observed.is_effect);
                equal(span, "the effects", &names.clone().into(), &effects.filter_map(|it| it.name.clone()).collect())
            }
            Expected::File(path, checks) => match (fs::read(self.checkout.dir.join(path)), checks) {
                (Ok(bytes), Some(checks)) => passes(&format!("`{path}`"), &String::from_utf8_lossy(&bytes), checks),
                (Err(error), Some(_)) => Err(error_at(span, format!("expected the file `{path}`: {error}"), None)),
                (_, None) if self.checkout.dir.join(path).exists() => {
                    Err(error_at(span, format!("expected no file `{path}`, found one"), None))
                }
                (_, None) => Ok(()),
            },
            Expected::Commits(matcher) => {
                let commit = |text: String| Observation {
                    step: text.lines().next().unwrap_or_default().into(),
                    text,
                    ..Observation::default()
                };
                let commits: Vec<_> = self.checkout.commits().map_err(unreadable)?.into_iter().map(commit).collect();
                matcher.verify(span, "commits", &commits.iter().collect::<Vec<_>>(), commits.iter())
            }
            Expected::Dirty(paths) => {
                let mut paths = paths.clone();
                paths.sort();
                equal(span, "the uncommitted paths", &paths.into(), &self.checkout.dirty().map_err(unreadable)?.into())
            }
        }
    }
}

impl Matcher {
    /// `all` holds every observation of the same kind. They are listed in the failure if too few or too many match.
    fn verify<'a>(
        &self,
        span: &Span,
        noun: &str,
        matching: &[&Observation],
        all: impl Iterator<Item = &'a Observation>,
    ) -> Result<(), Diagnostic> {
        let misses: Vec<_> = matching.iter().filter_map(|observed| self.met_by(observed).err()).collect();
        let found = matching.len() - misses.len();
        let expected = match (self.count, misses.first()) {
            (Some(count), _) if count == found => return Ok(()),
            (Some(count), _) => count.to_string(),
            (None, Some(miss)) => return Err(miss.clone()),
            (None, None) if found > 0 => return Ok(()),
            (None, None) => "some".into(),
        };
        let why = match misses.first().filter(|_| self.count > Some(found)) {
            Some(miss) => format!("{}\n{}", miss.message, miss.hint.as_deref().unwrap_or_default()),
            None => {
                shown(&format!("the run's {noun} were"), &all.map(Observation::title).collect::<Vec<_>>().join("\n"))
            }
        };
        Err(error_at(span, format!("expected {expected} such {noun}, found {found}"), why))
    }

    fn met_by(&self, observed: &Observation) -> Result<(), Diagnostic> {
        self.checks.iter().try_for_each(|check| match &check.field {
            Some(field) => {
                passes(&format!("`{field}` of `{}`", observed.step), &data::text(&observed.fields[field]), [check])
            }
            None => passes(&format!("`{}`", observed.step), &observed.text, [check]),
        })
    }
}

fn passes<'a>(what: &str, text: &str, checks: impl IntoIterator<Item = &'a Check>) -> Result<(), Diagnostic> {
    checks.into_iter().try_for_each(|check| match check.unmet(text) {
        Some(unmet) => Err(error_at(&check.span, format!("expected {what} to {unmet}"), shown("it was", text))),
        None => Ok(()),
    })
}

fn equal(span: &Span, what: &str, expected: &Json, found: &Json) -> Result<(), Diagnostic> {
    let failure = || error_at(span, format!("expected {what} {expected}, found {found}"), None);
    if expected == found { Ok(()) } else { Err(failure()) }
}

fn shown(lead: &str, text: &str) -> String {
    match text.trim_end() {
        "" => format!("{lead}: (nothing)"),
        text => format!("{lead}:\n{}", text::clip(text, MAX_SHOWN_BYTES)),
    }
}
