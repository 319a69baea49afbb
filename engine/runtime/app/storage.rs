//! Opens the store, and says how a run's report is kept in it.

use std::path::PathBuf;

use super::Error;
use crate::external::config::{self, Env};
use crate::external::store::{Note, RunHandle, State, Store};
use crate::runtime::report::{Cause, Report, Status, Tally};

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
