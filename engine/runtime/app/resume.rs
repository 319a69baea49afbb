//! Reopens a stored run, to go on with it.

use super::manifest::Manifest;
use super::reply::Reply;
use super::{Answers, Error, Run, Session, tracer};
use crate::external::config::Env;
use crate::external::store::{RunHandle, State};
use crate::runtime::report::Report;
use crate::runtime::report::trace::Trace;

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
        Ok(tracer::read(&self.run)?)
    }

    pub fn resume(self) -> Result<Run, Error> {
        let Self { session, run, mut manifest, reply } = self;
        manifest.amend(&session);
        run.set_state(State::Running, &manifest)?;
        Run::new(session, run, reply)
    }
}
