//! Plans a session without running it, and without opening the store.

use std::path::Path;
use std::sync::Arc;

use super::run::services;
use super::session::run_info;
use super::{NoCache, Policy, Session};
use crate::external::forge::Forges;
use crate::external::model::Models;
use crate::review::Secrets;
use crate::runtime::actions::Actions;
use crate::runtime::agent::Agents;
use crate::runtime::exec::{self, Forecast, User, World};
use crate::runtime::plan::{Plan, Planner};

impl Session {
    pub async fn plan(&self, can_ask: bool, shows_prompts: bool) -> Plan {
        let secrets = Arc::new(self.config.secrets());
        let models = Models::new(&self.config, self.options.limits, Arc::new(NoCache));
        Planner { models: &models, secrets: &secrets, limits: self.options.limits, shows_prompts }
            .plan(&self.program.name, self.forecast(can_ask, None, secrets.clone()).await)
    }

    pub(super) async fn forecast(&self, can_ask: bool, user: Option<Arc<dyn User>>, secrets: Arc<Secrets>) -> Forecast {
        let Self { config, options, .. } = self;
        let models = Arc::new(Models::new(config, options.limits, Arc::new(NoCache)));
        let forges = Forges::new(config, secrets.clone());
        let run_dir = "‹run.dir›";
        let actions = Arc::new(Actions::new(services(self, forges, models.clone(), run_dir.into())));
        let agents = Arc::new(Agents::new(models, secrets.clone()));
        let policy = Arc::new(Policy::answering(options.answers.clone()));
        let world = World { user, ..World::new(actions, agents, policy, secrets) };
        let started = format!("{:.0}", jiff::Timestamp::now());
        let info = run_info("‹run.id›", &started, can_ask, &options.answers, Path::new(run_dir));
        exec::forecast(self.inputs(info), world).await
    }
}
