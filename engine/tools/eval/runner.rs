//! Executes an evaluation's runs one after another, within one budget, and makes a checkout for each.

use std::path::PathBuf;
use std::sync::Arc;

use serde::de::IgnoredAny;
use tempfile::TempDir;
use tokio::runtime::Runtime;
use tokio::sync::watch;

use super::observer::Observer;
use super::pending::{Pending, PendingFile, Suspended};
use super::record::Price;
use super::suite::{Case, Suite};
use crate::external::config::Config;
use crate::external::forge::{Address, ForgeError, Forges};
use crate::external::model::{self, Notify};
use crate::external::workspace::{Git, Version, log, mirror, stage};
use crate::language::expr::value;
use crate::review::Side;
use crate::runtime::app::{self, Error, Reopened, Run, Session, runtime};
use crate::runtime::report::{Cause, OpenTask, Problem, Report, inert_json};
use crate::util::digest::Digest;
use crate::util::limits::TOKENS;
use crate::util::platform;

/// Why an evaluation ended before its last review.
pub enum Halt {
    Interrupted,
    Budget,
    /// Runs wait for the host. `Runner::tasks` lists what it has to do.
    Waiting,
    Refused(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

pub struct Runner {
    runtime: Runtime,
    interrupted: watch::Receiver<bool>,
    budget: Option<f64>,
    /// Dollars that this process has really spent.
    pub spent: f64,
    /// The host's open tasks, each with the id of its run.
    pub tasks: Vec<(String, OpenTask)>,
    /// Holds `mirrors/` for the repositories that cases name by URL, and `checkouts/` for those that outlast a command.
    home: PathBuf,
    /// The folder with a file for each run that waits for the host.
    pending: PathBuf,
}

/// A run that has ended, with or without success.
pub struct FinishedRun {
    pub report: Report,
    pub price: Price,
    pub observer: Arc<Observer>,
}

impl Runner {
    pub fn new(budget: Option<f64>, home: PathBuf, pending: PathBuf) -> Result<Self, Error> {
        let runtime = runtime::for_runs()?;
        // One listener for all runs, so that a Ctrl-C between two is not lost.
        let (interrupt, interrupted) = watch::channel(false);
        runtime.spawn(async move {
            platform::interrupt().await;
            interrupt.send_replace(true);
        });
        Ok(Self { runtime, interrupted, budget, spent: 0.0, tasks: Vec::new(), home, pending })
    }

    pub(super) fn pending_file(&self, key: &str) -> PendingFile {
        PendingFile(self.pending.join(format!("{key}.json")))
    }

    pub fn is_interrupted(&self) -> bool {
        *self.interrupted.borrow()
    }

    /// Does not wait for threads, since a cancelled step may have left one running.
    pub fn close(self) {
        self.runtime.shutdown_background();
    }

    /// Resumes the run that `file` names, or else starts one in a new folder. Returns `None` while it waits for the host.
    pub(super) fn advance(
        &mut self,
        mut session: Session,
        trial: u32,
        file: &PendingFile,
        new_folder: impl FnOnce(&Self, &Session) -> Result<TempDir, Error>,
    ) -> Result<Option<FinishedRun>, Halt> {
        let has_report = |id: &str| app::find_run(&session.config.env, id).is_ok_and(|run| app::report(&run).is_ok());
        let (ran, suspended) = match file.read::<IgnoredAny>() {
            Some(Pending::Waiting(suspended)) if suspended.dir.is_dir() && has_report(&suspended.run) => {
                (self.run(session, trial, Some(&suspended.run), suspended.started)?, suspended)
            }
            _ => {
                let folder = new_folder(self, &session)?;
                session.dir = folder.path().into();
                let started = now();
                let ran = self.run(session, trial, None, started)?;
                if ran.report.tasks.is_empty() {
                    return Ok(Some(ran));
                }
                let run = ran.report.run.clone();
                (ran, Suspended { run, dir: folder.keep(), started })
            }
        };
        if ran.report.tasks.is_empty() {
            return Ok(Some(ran));
        }
        // Two reviews with the same findings share one run of the judge, whose tasks must be listed only once.
        self.tasks.retain(|(run, _)| *run != suspended.run);
        self.tasks.extend(ran.report.tasks.into_iter().map(|task| (suspended.run.clone(), task)));
        file.write(&Pending::<()>::Waiting(suspended))?;
        Ok(None)
    }

    /// A failure that is not the workflow's fault halts the evaluation, so that it never counts against the workflow.
    fn run(
        &mut self,
        mut session: Session,
        trial: u32,
        earlier: Option<&str>,
        started: i64,
    ) -> Result<FinishedRun, Halt> {
        let limits = &mut session.options.limits;
        let left = self.budget.map(|budget| (budget - self.spent).max(0.0));
        let left = left.filter(|left| limits.budget.is_none_or(|own| *left < own));
        limits.budget = left.or(limits.budget);
        session.options.trial = Some(trial);

        let observer = Arc::new(Observer::new(session.command(), session.config.secrets()));
        let mut interrupted = self.interrupted.clone();
        let interrupt = async move { _ = interrupted.wait_for(|it| *it).await };
        let run = match earlier {
            Some(id) => {
                let stored = app::find_run(&session.config.env, id)?;
                let mut reopened = Reopened::new(session.config.env, stored)?;
                reopened.session.options.limits = session.options.limits;
                observer.count_earlier(&reopened.trace()?);
                reopened.resume()?
            }
            None => {
                session.require_model()?;
                Run::start(session)?
            }
        };
        let listener = observer.clone();
        let work = run.run(Some(observer.clone()), move |event, _, _| listener.observe(event), interrupt);
        let report = self.runtime.block_on(work);
        self.spent += report.usage.cost.unwrap_or_default();
        match report.error.clone() {
            _ if self.is_interrupted() => Err(Halt::Interrupted),
            Some(Problem { cause: Cause::Limit, message, .. }) if left.is_some() && message.contains("budget") => {
                Err(Halt::Budget)
            }
            Some(Problem { cause: Cause::Limit, message, resume: Some(resume), .. })
                if resume.contains("--max-tokens") =>
            {
                let hint = format!("give `moot eval` a --budget, or {}", TOKENS.raise());
                Err(Error::usage(format!("{}: {message}", report.workflow), hint).into())
            }
            // Wrong usage without a step is the workflow's own `reject`, which may concern only this case.
            Some(Problem { cause: Cause::Usage, step: Some(step), label, message, hint, .. }) => {
                let step = label.unwrap_or_else(|| step.to_string());
                Err(Error::usage(format!("{}: {step}: {message}", report.workflow), hint).into())
            }
            _ => Ok(FinishedRun { report, price: observer.price(started..now()), observer }),
        }
    }

    /// Creates a temporary repository for one review of the case.
    pub(super) fn checkout(&self, suite: &Suite, case: &Case, session: &Session) -> Result<TempDir, Error> {
        let config = &session.config;
        let (repo, base, head) = match &case.pull {
            Some(url) => {
                let (base, head) = self.base_and_head(url, config).map_err(|it| Error::usage(it.message, it.hint))?;
                let repo = ["/-/merge_requests/", "/pulls/", "/pull/"].iter().find_map(|it| url.rsplit_once(it));
                (repo.map(|(repo, _)| repo), Some(base), Some(head))
            }
            None => (case.repo.as_deref(), case.base.clone(), case.head.clone()),
        };
        let commits: Vec<&str> = base.iter().chain(&head).map(String::as_str).collect();
        let source = repo.map(|repo| self.repository(suite, repo, &commits)).transpose()?;
        let start = match (&source, &base, &head) {
            (Some(source), Some(base), Some(head)) => Some(source.start_of(base, head)?),
            _ => head.clone(),
        };
        let title = match (&case.title, &source, &head) {
            (None, Some(source), Some(head)) => {
                log::ordinary_commit(source, head)?.filter(|it| Some(&it.parent) == start.as_ref()).map(|it| it.message)
            }
            _ => case.title.clone(),
        };
        let before = Version { commit: start, overlay: suite.files(case, Side::Old) };
        let after = Version { commit: head, overlay: suite.files(case, Side::New) };
        let parent = if config.models.has_host() { self.home.join("checkouts") } else { std::env::temp_dir() };
        Ok(stage(source.as_ref(), &before, &after, title.as_deref().unwrap_or("Update the code"), &parent)?)
    }

    fn repository(&self, suite: &Suite, repo: &str, commits: &[&str]) -> Result<Git, Error> {
        if repo.contains("://") || repo.starts_with("git@") {
            return Ok(mirror(&self.home.join("mirrors").join(Digest::of([repo])), repo, commits)?);
        }
        let folder = suite.folder.join(repo);
        let found = if folder.is_dir() { Git::find(&folder)? } else { None };
        found.ok_or_else(|| Error::usage(format!("`{}` is not a git repository", folder.display()), None))
    }

    fn base_and_head(&self, url: &str, config: &Config) -> Result<(String, String), ForgeError> {
        let forges = Forges::standalone(config);
        let address = if url.contains("://") { forges.locate(&self.home.join("mirrors"), url)? } else { None };
        let Address { project, number } =
            address.ok_or_else(|| ForgeError::usage(format!("`{url}` is not the URL of a request")))?;
        let notify: Notify = Arc::new(|_| {});
        let request = self.runtime.block_on(async { forges.connect(&project, &notify).await.request(number).await })?;
        Ok((request.merge_base.unwrap_or(request.base.sha), request.head.sha))
    }
}

/// A hash of everything that affects how a session reviews.
pub fn fingerprint(session: &Session) -> String {
    let Session { program, invocation, config, options, .. } = session;
    let settings =
        (invocation.command, &invocation.typed, model::settings_to_save(config), &options.answers, options.limits);
    let mut digest = Digest::default();
    digest.add(env!("CARGO_PKG_VERSION")).add(inert_json(&settings)).add(value::digest(&invocation.args));
    program.sources.iter().for_each(|source| _ = digest.add(&*source.text));
    digest.hex()
}

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
