//! Executes one run, from its checked program to its report.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::dispatch::Dispatcher;
use super::journal::StoredJournal;
use super::manifest::Manifest;
use super::reply::Reply;
use super::storage::{open_store, state_of};
use super::token_guard::guard_tokens;
use super::tracer::Tracer;
use super::trust::Imported;
use super::{Error, Policy, Session, Shard, Trust};
use crate::external::forge::Forges;
use crate::external::model::{self, Cache, Models, Notice};
use crate::external::sandbox::Sandbox;
use crate::external::store::{RunHandle, RunInfo};
use crate::review::Secrets;
use crate::runtime::actions::Actions;
use crate::runtime::agent::Agents;
use crate::runtime::exec::{self, EarlyExit, Event, Events, RecordedCalls, RunInputs, User, World};
use crate::runtime::report::{Cause, Report, ReportBuilder};
use crate::util::mutex::MutexExt;

const DEFAULT_CACHE_MIB: u64 = 5 * 1024;

/// A session together with its record in the store, either new or resumed.
pub struct Run {
    pub(super) session: Session,
    pub(super) handle: Arc<RunHandle>,
    reply: Option<Reply>,
    imported: Option<Imported>,
    /// Set if this process does only a share of the run.
    pub shard: Option<Shard>,
    pub(super) secrets: Arc<Secrets>,
    models: Arc<Models>,
    pub(super) dispatcher: Arc<Dispatcher>,
    builder: Arc<Mutex<ReportBuilder>>,
    recorded: Option<Arc<Mutex<RecordedCalls>>>,
    tracer: Arc<Tracer>,
}

/// The recording of a run, from which `--record` writes a test.
pub struct Recording {
    /// The run's own secrets, which gain tokens as the run fetches them.
    pub secrets: Arc<Secrets>,
    pub models: Arc<Models>,
    pub can_ask: bool,
    pub recorded: Arc<Mutex<RecordedCalls>>,
}

impl Run {
    /// Saves the session's manifest as a new run.
    pub fn start(session: Session) -> Result<Self, Error> {
        model::check_option(&session.config)?;
        let manifest = Manifest::of(&session);
        let store = open_store(&session.config.env)?;
        let handle = RunHandle::create(&store, &session.program.name, &session.dir, &manifest)?;
        Self::new(session, handle, None)
    }

    pub(super) fn new(session: Session, handle: RunHandle, reply: Option<Reply>) -> Result<Self, Error> {
        let Session { config, options, .. } = &session;
        let handle = Arc::new(handle);
        let secrets = Arc::new(config.secrets());
        let cache = Cache::new(handle.clone(), secrets.clone(), options.no_cache, options.trial)?;
        let models = Arc::new(Models::new(config, options.limits, cache));
        let sandbox = Arc::new(Sandbox::new(config, secrets.clone()));
        let agents = Agents { sandbox: Some(sandbox), ..Agents::new(models.clone(), secrets.clone()) };
        let dispatcher = Arc::new(Dispatcher::new(handle.clone(), agents)?);
        let builder = ReportBuilder::new(secrets.clone(), handle.note()?.unwrap_or_default());
        let tracer = Arc::new(Tracer::new(&handle.info.run, secrets.clone()));
        let imported = handle.note()?;
        let builder = Arc::new(Mutex::new(builder));
        Ok(Self {
            session,
            handle,
            reply,
            imported,
            shard: None,
            recorded: None,
            secrets,
            models,
            dispatcher,
            builder,
            tracer,
        })
    }

    /// Turns on recording. The result fills up as the run goes.
    pub fn recording(&mut self) -> Recording {
        let recorded = self.recorded.get_or_insert_default().clone();
        let can_ask = self.session.can_ask;
        Recording { secrets: self.secrets.clone(), models: self.models.clone(), can_ask, recorded }
    }

    /// Runs to the end. If `interrupt` completes first, all steps are cancelled.
    ///
    /// `show` gets each event, the text that it adds to the report, and the builder that has just seen it.
    pub async fn run(
        self,
        user: Option<Arc<dyn User>>,
        show: impl Fn(&Event, &str, &ReportBuilder) + Send + Sync + 'static,
        interrupt: impl Future<Output = ()>,
    ) -> Report {
        let world = World { user, events: self.events(show), ..self.world() };
        let failed_reads = world.failed_reads.clone();
        let Session { program, config, .. } = &self.session;
        let inputs = self.inputs();
        let token_limit = &self.models.ledger.tokens;
        let token_guard = guard_tokens(token_limit, inputs.clone(), world.clone(), self.policy(), self.shard);
        let work = async {
            match self.shard {
                Some(shard) => shard.run(inputs, world, self.policy()).await,
                None => exec::run(inputs, world).await,
            }
        };
        let finish = tokio::select! {
            // The token guard must be polled before the first request is sent.
            biased;
            () = interrupt => None,
            never = token_guard => match never {},
            finish = self.handle.store.database.batching(work, || self.tracer.active_leaves() > 1) => Some(finish),
        };
        let mut builder = self.builder.lock_unpoisoned();
        for gap in failed_reads.unreported(&builder.gaps) {
            builder.record(&Event::Gap(gap));
        }
        let is_deferred = finish.as_ref().is_some_and(|finish| matches!(finish.early_exit, Some(EarlyExit::Deferred)));
        let mut report = builder.report(self.handle.info.run.clone(), &program.name, finish);
        match self.dispatcher.finish() {
            Ok(tasks) if is_deferred => report.wait_for(tasks),
            Ok(_) => {}
            Err(error) => report.fail(error.into()),
        }
        let stopped = report.error.as_mut().filter(|problem| problem.cause == Cause::Limit);
        if let Some((resume, tokens)) =
            stopped.and_then(|problem| problem.resume.as_mut()).zip(token_limit.suggested_limit())
        {
            *resume += &format!(" --max-tokens {tokens}");
        }
        // If the store has failed, the next write reports it.
        let _ = self.handle.keep_blobs(&self.tracer.rest());
        if let Err(error) = self.handle.set_state(state_of(&report), &report) {
            report.fail(error.into());
        }
        // If pruning fails, the next run tries again.
        let _ = self.handle.store.prune(config.cache_mib.unwrap_or(DEFAULT_CACHE_MIB) << 20);
        report
    }

    pub(super) fn inputs(&self) -> RunInputs<'_> {
        let RunInfo { run, started, .. } = &self.handle.info;
        let (id, started) = self.imported.as_ref().map_or((run, started), |first| (&first.id, &first.started));
        self.session.inputs(id, started, &self.folder())
    }

    fn folder(&self) -> PathBuf {
        self.handle.store.home.join("runs").join(&self.handle.info.run)
    }

    pub(super) fn policy(&self) -> Policy {
        let Session { dir, options, .. } = &self.session;
        Policy {
            reply: self.reply.clone(),
            trust: self.imported.as_ref().map_or(Trust::Full, |imported| imported.trust.clone()),
            case: options.trial.map(|_| dir.canonicalize().unwrap_or_else(|_| dir.clone())),
            dispatcher: Some(self.dispatcher.clone()),
            ..Policy::answering(options.answers.clone())
        }
    }

    /// The run's world, with no user and no listener for its events.
    pub(super) fn world(&self) -> World {
        let Session { program, config, .. } = &self.session;
        let forges = Forges::new(config, self.secrets.clone());
        let actions = Actions::new(self.session.services(forges.clone(), self.models.clone(), self.folder()));
        World {
            failed_reads: forges.failed_reads.clone(),
            recorded: self.recorded.clone(),
            journal: Arc::new(StoredJournal::new(self.handle.clone(), program.clone(), forges, self.tracer.clone())),
            ..World::new(Arc::new(actions), self.dispatcher.clone(), Arc::new(self.policy()), self.secrets.clone())
        }
    }

    fn events(&self, show: impl Fn(&Event, &str, &ReportBuilder) + Send + Sync + 'static) -> Events {
        let builder = self.builder.clone();
        let handle = self.handle.clone();
        let tracer = self.tracer.clone();
        Arc::new(move |event| {
            tracer.record(&event);
            let mut builder = builder.lock_unpoisoned();
            let printed = builder.record(&event);
            if let Event::Model { notice: Notice::Spent { .. } | Notice::Cached { .. } | Notice::Warning(_), .. } =
                event
            {
                // If the store has failed, the journal reports it.
                let _ = handle.update_note(builder.tally.clone());
            }
            show(&event, &printed, &builder);
        })
    }
}
