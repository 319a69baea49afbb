//! Lists, shows and resumes stored runs.

use std::path::Path;

use serde::Serialize;

use super::manifest::Manifest;
use super::reply::Reply;
use super::storage::{open_store, state_of};
use super::{Answers, Error, Run, Session, workflow};
use crate::external::config::Env;
use crate::external::model::Limits;
use crate::external::store::{RunHandle, RunInfo, State};
use crate::runtime::report::trace::Trace;
use crate::runtime::report::{Report, ReportBuilder, Tally};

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
    let store = open_store(env)?;
    let summary = |info: RunInfo| {
        // One damaged run must not hide the others.
        let cost = store.note::<Tally>(&info.run).ok().and_then(|tally| tally.unwrap_or_default().usage.cost);
        Summary { info, cost }
    };
    Ok(store.runs()?.into_iter().map(summary).collect())
}

/// The id of the newest run in the repository that holds `dir`. Outside git, the newest run in `dir` itself.
pub fn newest_run_in(env: &Env, dir: &Path) -> Result<String, Error> {
    let real_root = |dir: &Path| Some(workflow::root(&dir.canonicalize().ok()?).to_owned());
    let here = real_root(dir);
    let newest = open_store(env)?.runs()?.into_iter().find(|info| real_root(Path::new(&info.dir)) == here);
    newest.map(|info| info.run).ok_or_else(|| {
        let hint = "give a run's id, or `last` for the newest run anywhere; `moot runs` lists them";
        Error::usage(format!("there is no run in `{}`", workflow::root(dir).display()), hint.to_owned())
    })
}

/// The latest report of the run that `word` names.
pub fn report(env: &Env, word: &str) -> Result<Report, Error> {
    let store = open_store(env)?;
    let RunInfo { run, status, workflow, .. } = store.find(word)?;
    match status {
        State::Running => Err(Error::usage(format!("run {run} is still running"), "wait for it to end".to_owned())),
        // A killed run has no report, or only a report from before it was resumed.
        State::Interrupted => {
            let own = store.note::<Report>(&run)?.filter(|report| state_of(report) == status);
            let mut builder = ReportBuilder::new(Default::default()).after(store.note(&run)?.unwrap_or_default());
            Ok(own.unwrap_or_else(|| builder.report(run, &workflow, None)))
        }
        _ => Ok(store.required_note(&run)?),
    }
}

/// The options given to `moot resume`. Options that are left out keep their values.
#[derive(Default)]
pub struct Amendments {
    pub approve: Vec<String>,
    pub answers: Answers,
    pub fail_on: Option<String>,
    pub limits: Limits,
    pub jobs: Option<usize>,
}

/// A stored run that is locked for resuming, and not yet changed.
pub struct Reopened {
    pub session: Session,
    run: RunHandle,
    manifest: Manifest,
    reply: Option<Reply>,
}

impl Reopened {
    pub fn new(env: Env, word: &str, amendments: Amendments) -> Result<Self, Error> {
        let Amendments { approve, mut answers, fail_on, limits, jobs } = amendments;
        let store = open_store(&env)?;
        let run = RunHandle::lock(&store, &store.find(word)?.run)?;
        let manifest: Manifest = store.required_note(&run.info.run)?;
        let mut session = manifest.session(env)?;

        Answers { yes: [&answers.yes[..], &approve].concat(), ..answers.clone() }.check(session.command())?;
        let reply = if run.info.status.is_finished() { None } else { Reply::take(&run, &approve, &mut answers)? };
        let options = &mut session.options;
        options.answers.amend(answers.yes, answers.deny);
        options.fail_on = fail_on.or(options.fail_on.take());
        options.limits.budget = limits.budget.or(options.limits.budget);
        options.limits.max_tokens = limits.max_tokens.or(options.limits.max_tokens);
        options.limits.max_calls = limits.max_calls.or(options.limits.max_calls);
        session.config.jobs = jobs.or(session.config.jobs);
        Ok(Self { session, run, manifest, reply })
    }

    /// The stored report, if the run has nothing left to do.
    pub fn finished(&self) -> Result<Option<Report>, Error> {
        Ok(if self.run.info.status.is_finished() { self.run.note()? } else { None })
    }

    /// The trace of the run's earlier processes.
    pub fn trace(&self) -> Result<Trace, Error> {
        Ok(super::tracer::read(&self.run.store, &self.run.info.run)?)
    }

    pub fn resume(self) -> Result<Run, Error> {
        let Self { session, run, mut manifest, reply } = self;
        manifest.amend(&session);
        run.set_state(State::Running, &manifest)?;
        Run::new(session, run, manifest.can_ask, reply)
    }
}
