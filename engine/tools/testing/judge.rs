//! Holds what happened against what was expected.

use std::fs;

use serde_json::Value as Json;

use super::check::Check;
use super::data::{self, mistake};
use super::expect::{Expectation, Tally, Wanted};
use super::fixture::Built;
use super::outline::Kind;
use super::stage::Seen;
use super::suite::Test;
use crate::language::syntax::{Diagnostic, Span};
use crate::review::text;

/// How many bytes of what happened a failure shows.
const MOST_SHOWN: usize = 6_000;

pub struct Happened {
    pub exit: u8,
    /// As `--format json` prints it.
    pub report: Json,
    pub error: String,
    pub seen: Vec<Seen>,
    pub built: Built,
}

impl Happened {
    /// After a wrong exit code the rest would mostly be echoes.
    pub fn failures(&self, test: &Test) -> Vec<Diagnostic> {
        let stated = test.expectations.iter().rev().find_map(|expectation| match expectation.wanted {
            Wanted::Exit(code) => Some((code, &expectation.span)),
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
            return vec![mistake(span, format!("expected the exit code {code}, found {}", self.exit), why)];
        }
        let mut failures: Vec<_> = test.expectations.iter().filter_map(|it| self.judge(it).err()).collect();
        if let Some(first) = failures.first_mut().filter(|first| first.hint.is_none()) {
            first.hint = self.losses();
        }
        failures
    }

    /// What the engine set aside, which is the usual reason for a verdict that the scripts do not explain.
    fn losses(&self) -> Option<String> {
        let gaps = self.report["gaps"].as_array().into_iter().flatten();
        let gaps = gaps.map(|gap| format!("{}: {}", data::text(&gap["step"]), data::text(&gap["message"])));
        let dropped = self.report["ungrounded"].as_u64().filter(|count| *count > 0);
        let dropped = dropped.map(|count| format!("findings whose quotes are not in the fixture: {count}"));
        let losses: Vec<String> = gaps.chain(dropped).collect();
        (!losses.is_empty()).then(|| shown("the run left out", &losses.join("\n")))
    }

    fn judge(&self, Expectation { span, wanted }: &Expectation) -> Result<(), Diagnostic> {
        let unreadable = |error: git2::Error| mistake(span, format!("cannot read the repository: {error}"), None);
        match wanted {
            Wanted::Exit(_) => Ok(()),
            Wanted::Field(name, json) => equal(span, &format!("the {name}"), json, &self.report[name]),
            Wanted::Holds(expression) => {
                let message = match expression.holds(&self.report) {
                    Ok(true) => return Ok(()),
                    Ok(false) => "expected this to be true".into(),
                    Err(error) => error,
                };
                Err(mistake(&expression.span, message, shown("it saw", &expression.inputs(&self.report))))
            }
            Wanted::Output(checks) => passes("the output", &data::text(&self.report["output"]), checks),
            Wanted::Error(checks) => passes("the error", &self.error, checks),
            Wanted::Steps { kind, pattern, by, tally } => {
                let all = || self.seen.iter().filter(|seen| seen.kind == Some(*kind));
                let is_by = |seen: &&Seen| by.is_none() || *by == seen.by;
                let meant: Vec<_> = all().filter(|seen| seen.is_meant_by(pattern)).filter(is_by).collect();
                let noun = match kind {
                    Kind::Agent => "calls",
                    Kind::Action => "actions",
                    Kind::Confirm => "questions",
                };
                tally.judge(span, noun, &meant, all())
            }
            Wanted::Effects(names) => {
                let effects = self.seen.iter().filter(|seen| seen.is_effect).filter_map(|seen| seen.name.clone());
                equal(span, "the effects", &names.clone().into(), &effects.collect())
            }
            Wanted::File(path, checks) => match (fs::read(self.built.dir.join(path)), checks) {
                (Ok(bytes), Some(checks)) => passes(&format!("`{path}`"), &String::from_utf8_lossy(&bytes), checks),
                (Err(error), Some(_)) => Err(mistake(span, format!("expected the file `{path}`: {error}"), None)),
                (_, None) if self.built.dir.join(path).exists() => {
                    Err(mistake(span, format!("expected no file `{path}`, found one"), None))
                }
                (_, None) => Ok(()),
            },
            Wanted::Commits(tally) => {
                let commit = |text: String| Seen {
                    step: text.lines().next().unwrap_or_default().into(),
                    text,
                    ..Seen::default()
                };
                let commits: Vec<_> = self.built.commits().map_err(unreadable)?.into_iter().map(commit).collect();
                tally.judge(span, "commits", &commits.iter().collect::<Vec<_>>(), commits.iter())
            }
            Wanted::Dirty(paths) => {
                let mut paths = paths.clone();
                paths.sort();
                equal(span, "the uncommitted paths", &paths.into(), &self.built.dirty().map_err(unreadable)?.into())
            }
        }
    }
}

impl Tally {
    /// `all` are those of the same kind, to show where none is meant.
    fn judge<'a>(
        &self,
        span: &Span,
        noun: &str,
        meant: &[&Seen],
        all: impl Iterator<Item = &'a Seen>,
    ) -> Result<(), Diagnostic> {
        let misses: Vec<_> = meant.iter().filter_map(|seen| self.met_by(seen).err()).collect();
        let found = meant.len() - misses.len();
        let wanted = match (self.count, misses.first()) {
            (Some(count), _) if count == found => return Ok(()),
            (Some(count), _) => count.to_string(),
            (None, Some(miss)) => return Err(miss.clone()),
            (None, None) if found > 0 => return Ok(()),
            (None, None) => "some".into(),
        };
        let why = match misses.first().filter(|_| self.count > Some(found)) {
            Some(miss) => format!("{}\n{}", miss.message, miss.hint.as_deref().unwrap_or_default()),
            None => shown(&format!("the run's {noun} were"), &all.map(Seen::title).collect::<Vec<_>>().join("\n")),
        };
        Err(mistake(span, format!("expected {wanted} such {noun}, found {found}"), why))
    }

    fn met_by(&self, seen: &Seen) -> Result<(), Diagnostic> {
        self.conditions.iter().try_for_each(|(field, check)| match field {
            Some(field) => passes(&format!("`{field}` of `{}`", seen.step), &data::text(&seen.fields[field]), [check]),
            None => passes(&format!("`{}`", seen.step), &seen.text, [check]),
        })
    }
}

fn passes<'a>(what: &str, text: &str, checks: impl IntoIterator<Item = &'a Check>) -> Result<(), Diagnostic> {
    checks.into_iter().try_for_each(|check| match check.unmet(text) {
        Some(unmet) => Err(mistake(&check.span, format!("expected {what} to {unmet}"), shown("it was", text))),
        None => Ok(()),
    })
}

fn equal(span: &Span, what: &str, wanted: &Json, found: &Json) -> Result<(), Diagnostic> {
    if wanted == found { Ok(()) } else { Err(mistake(span, format!("expected {what} {wanted}, found {found}"), None)) }
}

fn shown(lead: &str, text: &str) -> String {
    match text.trim_end() {
        "" => format!("{lead}: (nothing)"),
        text => format!("{lead}:\n{}", text::clip(text, MOST_SHOWN)),
    }
}
