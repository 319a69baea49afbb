//! Lists, shows and resumes stored runs.

use std::path::Path;

use serde::Serialize;

use super::manifest::Manifest;
use super::reply::Reply;
use super::storage::{open_store, state_of};
use super::{Answers, Error, Run, Session, workflow};
use crate::external::config::Env;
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

/// A stored run that is locked for resuming, and not yet changed.
pub struct Reopened {
    /// The run resumes with any changes to these options.
    pub session: Session,
    run: RunHandle,
    manifest: Manifest,
    reply: Option<Reply>,
}

impl Reopened {
    pub fn new(env: Env, run: RunHandle) -> Result<Self, Error> {
        let run = run.lock()?;
        let manifest: Manifest = run.required_note()?;
        Ok(Self { session: manifest.session(env)?, run, manifest, reply: None })
    }

    /// Takes the answers that `moot resume` was given. `approve` says yes to the question that the run has shown.
    pub fn answer(&mut self, approve: &[String], mut answers: Answers) -> Result<(), Error> {
        Answers { yes: [&answers.yes[..], approve].concat(), ..answers.clone() }.check(self.session.command())?;
        if !self.run.info.status.is_finished() {
            self.reply = Reply::take(&self.run, approve, &mut answers)?;
        }
        self.session.options.answers.amend(answers.yes, answers.deny);
        Ok(())
    }

    /// The stored report, if the run has nothing left to do.
    pub fn finished(&self) -> Result<Option<Report>, Error> {
        Ok(if self.run.info.status.is_finished() { self.run.note()? } else { None })
    }

    /// The trace of the run's earlier processes.
    pub fn trace(&self) -> Result<Trace, Error> {
        Ok(super::tracer::read(&self.run)?)
    }

    pub fn resume(self) -> Result<Run, Error> {
        let Self { session, run, mut manifest, reply } = self;
        manifest.amend(&session);
        run.set_state(State::Running, &manifest)?;
        Run::new(session, run, reply)
    }
}
