//! A session: the program to run, with its arguments, configuration and options, and what can be known before it runs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};

use super::{Answers, Error, Invocation, Policy, runtime};
use crate::external::config::Config;
use crate::external::forge::Forges;
use crate::external::model::{self, Cache, Limits, Models};
use crate::language::compiler::Program;
use crate::language::compiler::program::{Command, StepKind};
use crate::language::expr::value;
use crate::language::model_name::TIERS;
use crate::review::Secrets;
use crate::runtime::actions::{Actions, Services};
use crate::runtime::agent::Agents;
use crate::runtime::exec::{self, AgentForecast, Answer, Failure, Forecast, Question, RunInputs, User, World};
use crate::runtime::plan::{Plan, Planner};
use crate::util::digest::Digest;

const DEFAULT_JOBS: usize = 8;

#[derive(Clone)]
pub struct Session {
    pub program: Arc<Program>,
    pub invocation: Invocation,
    pub config: Config,
    pub dir: PathBuf,
    pub options: RunOptions,
    /// Whether a user was present when the run first started. It is fixed, so that a replay takes the same branches.
    pub can_ask: bool,
}

/// The options that hold for the whole of a run, until a `resume` changes them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RunOptions {
    pub fail_on: Option<String>,
    pub limits: Limits,
    pub answers: Answers,
    pub no_cache: bool,
    /// In an evaluation, which repeat this is. The run shares answers only with that repeat, and stays in its folder.
    #[serde(default)]
    pub trial: Option<u32>,
    /// Errors from reading the base's `.moot/`. The run may therefore lack its settings or its workflow.
    #[serde(default)]
    pub unread: Vec<String>,
    /// Why the workflow may be someone else's. It then has to ask before it acts with the user's rights.
    #[serde(rename = "unvetted", default, skip_serializing_if = "Option::is_none")]
    pub untrusted: Option<String>,
}

impl Session {
    pub fn command(&self) -> &Command {
        &self.program.commands[self.invocation.command]
    }

    /// Expressions see `id`, `started` and `run_dir` as `run.id`, `run.started` and `run.dir`.
    pub fn inputs(&self, id: &str, started: &str, run_dir: &Path) -> RunInputs<'_> {
        RunInputs {
            program: &self.program,
            command: self.command(),
            args: self.invocation.args.clone(),
            typed: &self.invocation.typed,
            info: value::record([
                ("id", id.into()),
                ("started", started.into()),
                ("can_ask", self.can_ask.into()),
                ("yes", self.options.answers.granted()),
                ("dir", run_dir.to_string_lossy().as_ref().into()),
            ]),
            jobs: self.config.jobs.unwrap_or(DEFAULT_JOBS),
            untrusted: self.options.untrusted.as_deref(),
        }
    }

    pub(super) fn services(&self, forges: Forges, models: Arc<Models>, run_dir: PathBuf) -> Services {
        let names =
            TIERS.iter().flat_map(|tier| models.candidates(tier)).map(|info| info.model).collect::<Vec<_>>().join(" ");
        let files = self.program.sources.iter().map(|source| &*source.text);
        Services {
            setup: Some(Digest::of(files.chain([&*names]))),
            dir: self.dir.clone(),
            part_bytes: Arc::new(move |model: Option<&str>| models.part_bytes(model)),
            forges,
            config: self.config.clone(),
            run_dir,
            unread: self.options.unread.clone(),
            activity: Arc::default(),
        }
    }

    /// Refuses a run that is sure to need a model when none is set. This stores nothing and has no effects.
    pub fn require_model(&self) -> Result<(), Error> {
        let Err(unset) = model::choices(&self.config) else { return Ok(()) };
        let mut has_agents = false;
        self.command()
            .body
            .visit(&mut |step| has_agents |= matches!(step.kind, StepKind::Agent(_) | StepKind::Vote(_)));
        if !has_agents {
            return Ok(());
        }
        let forecast = self.forecast(Some(Arc::new(AlwaysYes)), Arc::new(self.config.secrets()));
        let forecast = runtime::for_runs()?.block_on(forecast);
        if forecast.agents.iter().any(is_sure_to_ask_a_tier) { Err(unset.into()) } else { Ok(()) }
    }

    /// Plans the session without running it, and without opening the store.
    pub async fn plan(&self, shows_prompts: bool) -> Plan {
        let secrets = Arc::new(self.config.secrets());
        let models = Models::new(&self.config, self.options.limits, Cache::default());
        Planner { models: &models, secrets: &secrets, limits: self.options.limits, shows_prompts }
            .plan(&self.program.name, self.forecast(None, secrets.clone()).await)
    }

    async fn forecast(&self, user: Option<Arc<dyn User>>, secrets: Arc<Secrets>) -> Forecast {
        let Self { config, options, .. } = self;
        let models = Arc::new(Models::new(config, options.limits, Cache::default()));
        let forges = Forges::new(config, secrets.clone());
        let run_dir = "‹run.dir›";
        let actions = Arc::new(Actions::new(self.services(forges, models.clone(), run_dir.into())));
        let agents = Arc::new(Agents::new(models, secrets.clone()));
        let policy = Arc::new(Policy::answering(options.answers.clone()));
        let world = World { user, ..World::new(actions, agents, policy, secrets) };
        let started = format!("{:.0}", jiff::Timestamp::now());
        exec::forecast(self.inputs("‹run.id›", &started, Path::new(run_dir)), world).await
    }
}

fn is_sure_to_ask_a_tier(agent: &AgentForecast) -> bool {
    let mut models = agent.variants.iter().map(|variant| variant.largest.model.as_str());
    agent.times.min > 0 && !agent.has_unknown_model && models.all(|model| TIERS.contains(&model))
}

/// Answers yes in the forecast, so that the user is never asked to approve work that then fails for lack of a model.
struct AlwaysYes;

impl User for AlwaysYes {
    fn answer<'a>(&'a self, _: &'a Question) -> BoxFuture<'a, Result<Option<Answer>, Failure>> {
        Box::pin(async { Ok(Some(Answer::Yes)) })
    }
}
