//! Stored runs: finding them, showing them and taking them up again.

use std::path::PathBuf;

use serde::Serialize;

use super::asking::Reply;
use super::pins::Pins;
use super::{Answers, Error, Run, Session};
use crate::external::config::{self, Env};
use crate::external::model::Limits;
use crate::external::store::{Held, Listed, Note, State, Store, StoreError};
use crate::runtime::report::trace::Trace;
use crate::runtime::report::{Recorder, Report, Tally};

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

/// A line of `moot runs`.
#[derive(Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub listed: Listed,
    /// Dollars so far. `None` where a price is not known.
    pub cost: Option<f64>,
}

/// Newest first.
pub fn runs(env: &Env) -> Result<Vec<Summary>, Error> {
    let store = open_store(env)?;
    let summary = |listed: Listed| {
        // One damaged run must not hide the others.
        let cost = store.note::<Tally>(&listed.run).ok().and_then(|tally| tally.unwrap_or_default().usage.cost);
        Summary { listed, cost }
    };
    Ok(store.runs()?.into_iter().map(summary).collect())
}

/// What the run that `word` names last reported.
pub fn report(env: &Env, word: &str) -> Result<Report, Error> {
    let store = open_store(env)?;
    let Listed { run, status, workflow, .. } = store.find(word)?;
    match status {
        State::Running => Err(Error::usage(format!("run {run} is still running"), "wait for it to end".to_owned())),
        // One that was killed has no report, or only one from before it was resumed.
        State::Interrupted => {
            let own = store.note::<Report>(&run)?.filter(|report| state_of(report) == status);
            let mut recorder = Recorder::new(Default::default()).after(store.note(&run)?.unwrap_or_default());
            Ok(own.unwrap_or_else(|| recorder.report(run, &workflow, None)))
        }
        _ => Ok(store.note(&run)?.ok_or_else(|| StoreError::damaged("it has no report"))?),
    }
}

pub(super) fn state_of(report: &Report) -> State {
    use crate::runtime::report::{Cause, Status};
    match report.status {
        Status::Done => State::Done,
        Status::Partial => State::Partial,
        Status::Stopped => State::Stopped,
        Status::Suspended => State::Suspended,
        Status::Failed if report.error.as_ref().is_some_and(|it| it.cause == Cause::Interrupted) => State::Interrupted,
        Status::Failed => State::Failed,
    }
}

/// What a `resume` says. What it leaves out stays as it was.
#[derive(Default)]
pub struct Amendments {
    pub approve: Vec<String>,
    pub answers: Answers,
    pub fail_on: Option<String>,
    pub limits: Limits,
    pub jobs: Option<usize>,
}

/// A stored run that is held, and not yet changed.
pub struct Reopened {
    pub session: Session,
    run: Held,
    pins: Pins,
    reply: Option<Reply>,
}

impl Reopened {
    pub fn new(env: Env, word: &str, amendments: Amendments) -> Result<Self, Error> {
        let Amendments { approve, mut answers, fail_on, limits, jobs } = amendments;
        let store = open_store(&env)?;
        let run = store.hold(&store.find(word)?.run)?;
        let pins: Pins = run.note()?.ok_or_else(|| StoreError::damaged("it has no pins"))?;
        let mut session = pins.session(env)?;

        Answers { yes: [&answers.yes[..], &approve].concat(), ..answers.clone() }.check(session.command())?;
        let reply = if run.listed.status.is_finished() { None } else { Reply::take(&run, &approve, &mut answers)? };
        let terms = &mut session.terms;
        terms.answers.amend(answers.yes, answers.deny);
        terms.fail_on = fail_on.or(terms.fail_on.take());
        terms.limits.budget = limits.budget.or(terms.limits.budget);
        terms.limits.max_tokens = limits.max_tokens.or(terms.limits.max_tokens);
        terms.limits.max_calls = limits.max_calls.or(terms.limits.max_calls);
        session.config.jobs = jobs.or(session.config.jobs);
        Ok(Self { session, run, pins, reply })
    }

    /// The report of a run that has nothing left to do.
    pub fn finished(&self) -> Result<Option<Report>, Error> {
        Ok(if self.run.listed.status.is_finished() { self.run.note()? } else { None })
    }

    /// What its earlier processes did.
    pub fn trace(&self) -> Result<Trace, Error> {
        Ok(super::tracer::read(&self.run.store, &self.run.listed.run)?)
    }

    pub fn resume(self) -> Result<Run, Error> {
        let Self { session, run, mut pins, reply } = self;
        pins.amend(&session);
        run.enter(State::Running, &pins)?;
        Run::new(session, run, pins.can_ask, reply)
    }
}
