//! `change.since` and `change.locate`: a change, held against what an earlier run knew of it.

use std::collections::HashSet;
use std::sync::Arc;

use super::action::{Action, Step, blocking, usage};
use crate::language::compiler::{Effect, Facts};
use crate::language::expr::{Typed, Value, record, value};
use crate::review::ground::Grounds;
use crate::review::{self, Change, Side};
use crate::runtime::exec::Failure;

pub struct Since;
pub struct Locate;

record! {
    pub struct SinceInput {
        /// The change as it is now.
        change: Arc<Change>,
        /// The `marks` that an earlier run got. Without any, all is new.
        seen: Option<Vec<String>>,
        /// Only the files with these paths.
        files: Option<Vec<String>>,
    }

    pub struct News {
        /// The change with only what was not seen.
        change: Arc<Change>,
        /// What stands for all of the change as it is now.
        marks: Vec<String>,
    }

    pub struct LocateInput {
        /// The change as it is now.
        change: Arc<Change>,
        /// Findings or citations from an earlier state of it.
        findings: Vec<Value>,
    }

    pub struct Located {
        /// Those whose quote still stands, with their present `path`, `line`, `end_line` and `in_diff`.
        found: Vec<Value>,
        /// The others, as they came; also those whose lines were in the diff and no longer are.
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
    const ABOUT: &str = "What is new in a change since an earlier run saw it, also after a rebase.";
    type Input = SinceInput;
    type Output = News;

    async fn run(SinceInput { change, seen, files }: SinceInput, _: &mut Step<'_>) -> Result<News, Failure> {
        blocking(move || {
            let only: Option<HashSet<String>> = files.map(HashSet::from_iter);
            let mut files = change.files.clone();
            let is_asked = |path: &str| only.as_ref().is_none_or(|only| only.contains(path));
            files.retain(|file| is_asked(&file.path));
            let review::Since { files, marks } = review::since(&files, &*change.snapshot, &seen.unwrap_or_default());
            Ok(News { change: Arc::new(change.remembering(files, is_asked)), marks })
        })
        .await
    }
}

impl Action for Locate {
    const NAME: &str = "change.locate";
    const EFFECT: Effect = Effect::Read;
    const FACTS: Facts = Facts { is_derived: true, ..Facts::DEFAULT };
    const ABOUT: &str =
        "Looks up the quotes of earlier findings in a change: where each stands now, or that it is gone.";
    type Input = LocateInput;
    type Output = Located;

    async fn run(LocateInput { change, findings }: LocateInput, step: &mut Step<'_>) -> Result<Located, Failure> {
        let mut grounds = Grounds::new(vec![change], Vec::new(), step.services.forges.secrets.clone());
        blocking(move || {
            let mut located = Located { found: Vec::new(), gone: Vec::new() };
            for finding in findings {
                let Cited { path, line, side, quote, in_diff } = Cited::from_value(&finding)
                    .map_err(|mismatch| usage(format!("change.locate: one of `findings`: {mismatch}")))?;
                // What stood on no line cannot be said to be gone.
                let Some((path, line)) = path.zip(line.and_then(|line| u32::try_from(line).ok())) else {
                    located.found.push(finding);
                    continue;
                };
                let place = grounds.follow(&path, side.unwrap_or(Side::New), line, &quote);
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
