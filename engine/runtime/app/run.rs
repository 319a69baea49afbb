//! One run, from its checked program to its report.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::asking::Reply;
use super::bundle::Imported;
use super::cache::Cache;
use super::journal::Stored;
use super::lookout::Lookout;
use super::pins::Pins;
use super::tasks::Dispatcher;
use super::tracer::Tracer;
use super::{Error, Invocation, Policy, Shard, Tape, Terms, Trust, history};
use crate::external::config::Config;
use crate::external::forge::Forges;
use crate::external::model::{self, Models, Notice};
use crate::external::sandbox::Sandbox;
use crate::external::store::{Held, Listed};
use crate::language::compiler::Program;
use crate::language::compiler::program::Command;
use crate::language::expr::{Value, value};
use crate::language::model_name::TIERS;
use crate::review::Secrets;
use crate::runtime::actions::{Actions, Services};
use crate::runtime::exec::{self, Event, Events, Halt, Start, User, World};
use crate::runtime::report::{Cause, Recorder, Report};
use crate::util::digest::Digest;
use crate::util::locked::Locked;

pub(super) const DEFAULT_JOBS: usize = 8;
const DEFAULT_CACHE_MIB: u64 = 5 * 1024;

/// What is to be run, and how.
pub struct Session {
    pub program: Program,
    pub invocation: Invocation,
    pub config: Config,
    pub dir: PathBuf,
    pub terms: Terms,
}

/// A front end: what shows a run, and answers it.
pub trait Front: Send + Sync {
    /// `printed` is what the event adds to the report. `recorder` has seen it already.
    fn show(&self, event: &Event, printed: &str, recorder: &Recorder);

    /// Whoever is there to answer a `confirm`.
    fn user(self: Arc<Self>) -> Option<Arc<dyn User>>;
}

/// A session with its place in the store, new or taken up again.
pub struct Run {
    pub(super) session: Session,
    pub(super) held: Arc<Held>,
    /// As at its start, so that a replay takes the same branches.
    can_ask: bool,
    reply: Option<Reply>,
    imported: Option<Imported>,
    shard: Option<Shard>,
    pub(super) secrets: Arc<Secrets>,
    models: Arc<Models>,
    pub(super) dispatcher: Arc<Dispatcher>,
    recorder: Arc<Mutex<Recorder>>,
    tape: Option<Arc<Tape>>,
    tracer: Arc<Tracer>,
}

impl Session {
    pub fn command(&self) -> &Command {
        &self.program.commands[self.invocation.command]
    }

    /// Pins it as a new run.
    pub fn start(self, can_ask: bool) -> Result<Run, Error> {
        model::check_option(&self.config).map_err(|error| Error::usage(error.message, error.hint))?;
        let listed = Listed::starting_now(&self.program.name, &self.dir);
        let pins = Pins::of(&self, can_ask, &self.config.secrets());
        let held = history::open_store(&self.config.env)?.create(listed, &pins)?;
        Run::new(self, held, can_ask, None)
    }
}

pub(super) fn services(session: &Session, forges: Forges, models: Arc<Models>, run_dir: PathBuf) -> Services {
    let names =
        TIERS.iter().flat_map(|tier| models.candidates(tier)).map(|info| info.model).collect::<Vec<_>>().join(" ");
    let files = session.program.sources.iter().map(|source| &*source.text);
    Services {
        setup: Some(Digest::of(files.chain([&*names]))),
        dir: session.dir.clone(),
        part_bytes: Arc::new(move |model: Option<&str>| models.part_bytes(model)),
        forges,
        config: session.config.clone(),
        run_dir,
        unread: session.terms.unread.clone(),
        activity: Arc::default(),
    }
}

impl Run {
    pub(super) fn new(session: Session, held: Held, can_ask: bool, reply: Option<Reply>) -> Result<Self, Error> {
        let held = Arc::new(held);
        let secrets = Arc::new(session.config.secrets());
        let cache = Arc::new(Cache::new(held.clone(), secrets.clone(), &session.terms)?);
        let models = Arc::new(Models::new(&session.config, session.terms.limits, cache.clone()));
        let sandbox = Arc::new(Sandbox::new(&session.config, secrets.clone()));
        let dispatcher = Arc::new(Dispatcher::new(held.clone(), models.clone(), secrets.clone(), cache, sandbox)?);
        let recorder = Recorder::new(secrets.clone()).after(held.note()?.unwrap_or_default());
        let tracer = Arc::new(Tracer::new(&held.listed.run, secrets.clone()));
        let imported = held.note()?;
        let recorder = Arc::new(Mutex::new(recorder));
        Ok(Self {
            session,
            held,
            can_ask,
            reply,
            imported,
            shard: None,
            tape: None,
            secrets,
            models,
            dispatcher,
            recorder,
            tracer,
        })
    }

    /// What will hold all that the run gets from outside.
    pub fn tape(&mut self) -> Arc<Tape> {
        let secrets = self.secrets.clone();
        let models = self.models.clone();
        self.tape.insert(Arc::new(Tape { secrets, models, can_ask: self.can_ask, takes: Arc::default() })).clone()
    }

    pub fn only(self, shard: Shard) -> Self {
        Self { shard: Some(shard), ..self }
    }

    /// When `interrupt` ends, all steps are cancelled.
    pub async fn run(self, front: Arc<dyn Front>, interrupt: impl Future<Output = ()>) -> Report {
        let forges = Forges::new(&self.session.config, self.secrets.clone());
        let world = self.world(front.clone().user(), self.events(front), forges.clone());
        let Session { program, config, .. } = &self.session;
        let start = self.start();
        let token_limit = self.models.token_limit();
        let lookout = Lookout::new(start.clone(), &world, self.policy(), self.secrets.clone(), self.shard);
        let work = async {
            match self.shard {
                Some(shard) => shard.run(start, world, self.policy()).await,
                None => exec::run(start, world).await,
            }
        };
        let finish = tokio::select! {
            // The overseer has to be there before the first request.
            biased;
            () = interrupt => None,
            never = token_limit.supervise(lookout) => match never {},
            finish = self.held.store.batching(work, || self.tracer.at_work() > 1) => Some(finish),
        };
        let mut recorder = self.recorder.locked();
        for gap in forges.failed_reads.unreported(&recorder.gaps) {
            recorder.record(&Event::Gap(gap));
        }
        let is_deferred = finish.as_ref().is_some_and(|finish| matches!(finish.halt, Some(Halt::Deferred)));
        let mut report = recorder.report(self.held.listed.run.clone(), &program.name, finish);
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
        // A store that fails is reported next.
        let _ = self.held.keep_blobs(&self.tracer.rest());
        if let Err(error) = self.held.enter(history::state_of(&report), &report) {
            report.fail(error.into());
        }
        // The next run tries again.
        let _ = self.held.store.prune(config.cache_mib.unwrap_or(DEFAULT_CACHE_MIB) << 20);
        report
    }

    pub(super) fn start(&self) -> Start<'_> {
        let Session { program, invocation, config, .. } = &self.session;
        Start {
            program,
            command: self.session.command(),
            args: invocation.args.clone(),
            typed: &invocation.typed,
            info: self.info(),
            jobs: config.jobs.unwrap_or(DEFAULT_JOBS),
            unvetted: self.session.terms.unvetted.as_deref(),
        }
    }

    /// The value of `run`.
    fn info(&self) -> Value {
        let Listed { run, started, .. } = &self.held.listed;
        let (run, started) = self.imported.as_ref().map_or((run, started), |first| (&first.id, &first.started));
        value::record([
            ("id", run.as_str().into()),
            ("started", started.as_str().into()),
            ("can_ask", self.can_ask.into()),
            ("yes", self.session.terms.answers.granted()),
            ("dir", self.folder().to_string_lossy().as_ref().into()),
        ])
    }

    fn folder(&self) -> PathBuf {
        self.held.store.home.join("runs").join(&self.held.listed.run)
    }

    pub(super) fn policy(&self) -> Policy {
        let Session { dir, terms, .. } = &self.session;
        Policy {
            reply: self.reply.clone(),
            trust: self.imported.as_ref().map_or(Trust::Full, |imported| imported.trust.clone()),
            case: terms.trial.map(|_| dir.canonicalize().unwrap_or_else(|_| dir.clone())),
            dispatcher: Some(self.dispatcher.clone()),
            ..Policy::answering(terms.answers.clone())
        }
    }

    pub(super) fn world(&self, user: Option<Arc<dyn User>>, events: Events, forges: Forges) -> World {
        let program = &self.session.program;
        let actions =
            Arc::new(Actions::new(services(&self.session, forges.clone(), self.models.clone(), self.folder())));
        World {
            actions: actions.clone(),
            previews: actions,
            agents: self.dispatcher.clone(),
            user,
            policy: Arc::new(self.policy()),
            failed_reads: forges.failed_reads.clone(),
            takes: self.tape.as_ref().map(|tape| tape.takes.clone()),
            journal: Arc::new(Stored::new(self.held.clone(), program, forges, self.tracer.clone())),
            events,
            secrets: self.secrets.clone(),
        }
    }

    fn events(&self, front: Arc<dyn Front>) -> Events {
        let recorder = self.recorder.clone();
        let held = self.held.clone();
        let tracer = self.tracer.clone();
        Arc::new(move |event| {
            tracer.record(&event);
            let mut recorder = recorder.locked();
            let printed = recorder.record(&event);
            if let Event::Model { notice: Notice::Spent { .. } | Notice::Cached { .. } | Notice::Warning(_), .. } =
                event
            {
                // A store that fails is reported by the journal.
                let _ = held.update_note(recorder.tally());
            }
            front.show(&event, &printed, &recorder);
        })
    }
}
