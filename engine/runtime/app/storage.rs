//! Opens the store, and finds the runs and the reports in it.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Error, workflow};
use crate::external::config::{self, Env};
use crate::external::store::{Note, RunHandle, RunInfo, State, Store};
use crate::runtime::report::{Cause, Report, ReportBuilder, Status, Tally};

impl Note for Report {
    const NAME: &str = "report";
}

impl Note for Tally {
    const NAME: &str = "tally";
}

/// moot's own folder, as an absolute path.
pub fn home(env: &Env) -> Result<PathBuf, Error> {
    let nowhere = || Error::usage("there is no home folder to keep runs in", "set MOOT_HOME to a folder".to_owned());
    let home = config::home(env).ok_or_else(nowhere)?;
    Ok(std::path::absolute(&home).unwrap_or(home))
}

pub(super) fn open_store(env: &Env) -> Result<Store, Error> {
    Ok(Store::open(&home(env)?)?)
}

/// Opens the run that `word` names, without its lock.
pub fn find_run(env: &Env, word: &str) -> Result<RunHandle, Error> {
    Ok(RunHandle::find(&open_store(env)?, word)?)
}

/// A line of `moot runs`.
#[derive(Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub info: RunInfo,
    /// The dollars spent so far, or `None` if a price is not known.
    pub cost: Option<f64>,
}

/// Lists all runs, newest first.
pub fn runs(env: &Env) -> Result<Vec<Summary>, Error> {
    let summary = |run: RunHandle| {
        // One damaged run must not hide the others.
        let cost = run.note::<Tally>().ok().and_then(|tally| tally.unwrap_or_default().usage.cost);
        Summary { info: run.info, cost }
    };
    Ok(RunHandle::all(&open_store(env)?)?.into_iter().map(summary).collect())
}

/// The newest run in the repository that holds `dir`. Outside git, the newest run in `dir` itself.
pub fn newest_run_in(env: &Env, dir: &Path) -> Result<RunHandle, Error> {
    let real_root = |dir: &Path| Some(workflow::root(&dir.canonicalize().ok()?).to_owned());
    let here = real_root(dir);
    let runs = RunHandle::all(&open_store(env)?)?;
    runs.into_iter().find(|run| real_root(Path::new(&run.info.dir)) == here).ok_or_else(|| {
        let hint = "give a run's id, or `last` for the newest run anywhere; `moot runs` lists them";
        Error::usage(format!("there is no run in `{}`", workflow::root(dir).display()), hint.to_owned())
    })
}

/// The latest report of a run.
pub fn report(handle: &RunHandle) -> Result<Report, Error> {
    let RunInfo { run, status, workflow, .. } = &handle.info;
    match status {
        State::Running => Err(Error::usage(format!("run {run} is still running"), "wait for it to end".to_owned())),
        // A killed run has no report, or only a report from before it was resumed.
        State::Interrupted => {
            let own = handle.note::<Report>()?.filter(|report| state_of(report) == *status);
            let mut builder = ReportBuilder::new(Default::default(), handle.note()?.unwrap_or_default());
            Ok(own.unwrap_or_else(|| builder.report(run.clone(), workflow, None)))
        }
        _ => Ok(handle.required_note()?),
    }
}

pub(super) fn state_of(report: &Report) -> State {
    match report.status {
        Status::Done => State::Done,
        Status::Partial => State::Partial,
        Status::Stopped => State::Stopped,
        Status::Suspended => State::Suspended,
        Status::Failed if report.error.as_ref().is_some_and(|it| it.cause == Cause::Interrupted) => State::Interrupted,
        Status::Failed => State::Failed,
    }
}
