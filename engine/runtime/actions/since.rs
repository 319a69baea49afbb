//! The actions `change.since` and `change.locate`, which compare a change with what an earlier run saw of it.

use std::collections::HashSet;
use std::sync::Arc;

use super::action::{Action, Step, usage};
use crate::language::compiler::{Effect, Facts};
use crate::language::expr::{Typed, Value, record, value};
use crate::review::ground::QuoteLocator;
use crate::review::{self, Change, Side};
use crate::runtime::exec::Failure;
use crate::util::blocking::blocking;

record! {
    pub struct Since {
        /// The current change.
        change: Arc<Change>,
        /// The `marks` from an earlier run. Without them, everything is new.
        seen: Option<Vec<String>>,
        /// Consider only these paths.
        files: Option<Vec<String>>,
    }

    pub struct SinceOutput {
        /// The part of the change that was not seen.
        change: Arc<Change>,
        /// Marks for the whole current change, to pass as `seen` next time.
        marks: Vec<String>,
    }

    pub struct Locate {
        /// The current change.
        change: Arc<Change>,
        /// Findings or citations from an earlier version of the change.
        findings: Vec<Value>,
    }

    pub struct LocateOutput {
        /// Those whose quote still exists, with their current `path`, `line`, `end_line` and `in_diff`.
        found: Vec<Value>,
        /// The others, unchanged, including those whose lines have left the diff.
        gone: Vec<Value>,
    }

    struct Cited {
        path: Option<String>,
        line: Option<usize>,
        side: Option<Side>,
        quote: String,
        in_diff: Option<bool>,
    }
}

impl Action for Since {
    const NAME: &str = "change.since";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { is_derived: true, ..Facts::TRUSTED };
    const ABOUT: &str = "Finds what is new in a change since an earlier run saw it, even after a rebase.";
    type Output = SinceOutput;

    async fn run(self, _: &mut Step<'_>) -> Result<SinceOutput, Failure> {
        let Self { change, seen, files } = self;
        blocking(move || {
            let only: Option<HashSet<String>> = files.map(HashSet::from_iter);
            let mut files = change.files.clone();
            let is_asked = |path: &str| only.as_ref().is_none_or(|only| only.contains(path));
            files.retain(|file| is_asked(&file.path));
            let review::Since { files, marks } = review::since(&files, &*change.snapshot, &seen.unwrap_or_default());
            Ok(SinceOutput { change: Arc::new(change.remembering(files, is_asked)), marks })
        })
        .await
    }
}

impl Action for Locate {
    const NAME: &str = "change.locate";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { is_derived: true, ..Facts::DEFAULT };
    const ABOUT: &str =
        "Looks up the quotes of earlier findings in a change, to see where each is now or that it is gone.";
    type Output = LocateOutput;

    async fn run(self, step: &mut Step<'_>) -> Result<LocateOutput, Failure> {
        let Self { change, findings } = self;
        let mut locator = QuoteLocator::new(vec![change], Vec::new(), step.services.secrets().clone());
        blocking(move || {
            let mut located = LocateOutput { found: Vec::new(), gone: Vec::new() };
            for finding in findings {
                let Cited { path, line, side, quote, in_diff } = Cited::from_value(&finding)
                    .map_err(|mismatch| usage(format!("change.locate: one of `findings`: {mismatch}")))?;
                // A finding without a line cannot be shown to be gone.
                let Some((path, line)) = path.zip(line.and_then(|line| u32::try_from(line).ok())) else {
                    located.found.push(finding);
                    continue;
                };
                let place = locator.follow(&path, side.unwrap_or(Side::New), line, &quote);
                let Some(place) = place.filter(|place| place.in_diff || in_diff != Some(true)) else {
                    located.gone.push(finding);
                    continue;
                };
                let fields = [
                    ("path", Value::from(place.path)),
                    ("line", place.lines.map(|lines| lines.first).into()),
                    ("end_line", place.lines.map(|lines| lines.last).into()),
                    ("in_diff", place.in_diff.into()),
                ];
                located.found.push(value::with(&finding, fields));
            }
            Ok(located)
        })
        .await
    }
}
