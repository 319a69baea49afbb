//! One run, from its checked program to its report.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use super::answers::Answered;
use super::{Answers, Invocation};
use crate::actions::{Actions, Services};
use crate::agent::Agents;
use crate::config::Config;
use crate::exec::{self, Entry, Event, Failure, FailureKind, Finish, Halt, Journal, Key, Start, User, World};
use crate::expr::{Value, value};
use crate::forge::Forges;
use crate::lang::Program;
use crate::model::{Limits, Models};
use crate::report::{Recorder, Report};
use crate::review::Secrets;

const DEFAULT_JOBS: usize = 8;

pub struct Session {
    pub program: Program,
    pub invocation: Invocation,
    pub config: Config,
    pub dir: PathBuf,
    pub limits: Limits,
    pub answers: Answers,
}

/// A front end: what shows a run, and answers it.
pub trait Front: Send + Sync {
    /// `printed` is what the event adds to the report. `recorder` has seen it already.
    fn show(&self, event: &Event, printed: &str, recorder: &Recorder);

    /// Whoever is there to answer a `confirm`.
    fn user(self: Arc<Self>) -> Option<Arc<dyn User>>;
}

impl Session {
    /// When `interrupt` ends, all steps are cancelled.
    pub async fn run(self, front: Arc<dyn Front>, interrupt: impl Future<Output = ()>) -> Report {
        let Self { program, invocation, config, dir, limits, answers } = self;
        let secrets = Arc::new(Secrets::new(config.credentials()));
        let models = Arc::new(Models::new(&config, limits));
        let part_bytes = {
            let models = models.clone();
            Arc::new(move |model: Option<&str>| models.part_bytes(model))
        };
        let started = jiff::Timestamp::now();
        let id = format!("{}-{:04x}", started.strftime("%Y%m%d-%H%M%S"), fastrand::u16(..));
        let run_dir = crate::config::home(&config.env).unwrap_or_default().join("runs").join(&id);
        let actions = Arc::new(Actions::new(Services {
            dir: dir.clone(),
            part_bytes,
            forges: Forges::new(&config, secrets.clone()),
            config: config.clone(),
            run_dir: run_dir.clone(),
            trail: Arc::default(),
        }));
        let recorder = Arc::new(Mutex::new(Recorder::new(secrets.clone())));
        let present = front.clone().user();

        let info = value::record([
            ("id", id.as_str().into()),
            ("started", format!("{started:.0}").into()),
            ("can_ask", present.is_some().into()),
            ("dir", run_dir.to_string_lossy().as_ref().into()),
        ]);
        let world = World {
            actions: actions.clone(),
            previews: actions,
            agents: Arc::new(Agents::new(models, secrets)),
            user: Arc::new(Answered { answers, present }),
            journal: Arc::new(Forgetful),
            events: {
                let recorder = recorder.clone();
                Arc::new(move |event| {
                    let mut recorder = recorder.lock().unwrap_or_else(PoisonError::into_inner);
                    let printed = recorder.record(&event);
                    front.show(&event, &printed, &recorder);
                })
            },
        };
        let start = Start {
            program: &program,
            command: &program.commands[invocation.command],
            args: invocation.args,
            typed: &invocation.typed,
            info,
            jobs: config.jobs.unwrap_or(DEFAULT_JOBS),
        };
        let finish = tokio::select! {
            finish = exec::run(start, world) => Some(finish),
            () = interrupt => None,
        };
        recorder.lock().unwrap_or_else(PoisonError::into_inner).report(id, &program.name, finish)
    }
}

struct Forgetful;

impl Journal for Forgetful {
    fn recall(&self, _: &Key) -> Result<Option<Entry>, Failure> {
        Ok(None)
    }

    fn record(&self, _: &Key, _: &Entry) -> Result<(), Failure> {
        Ok(())
    }
}
