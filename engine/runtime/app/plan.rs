//! A session that is planned, and not run. It opens no store.

use std::sync::Arc;

use super::run::{DEFAULT_JOBS, services};
use super::{Policy, Session, Unrecorded};
use crate::external::forge::Forges;
use crate::external::model::Models;
use crate::language::expr::value;
use crate::review::Secrets;
use crate::runtime::actions::Actions;
use crate::runtime::agent::Agents;
use crate::runtime::exec::{self, Forecast, Start, User, World};
use crate::runtime::plan::{Plan, Planner};

impl Session {
    pub async fn plan(&self, can_ask: bool, shows_prompts: bool) -> Plan {
        let secrets = Arc::new(self.config.secrets());
        let models = Models::new(&self.config, self.terms.limits, Arc::new(Unrecorded));
        Planner { models: &models, secrets: &secrets, limits: self.terms.limits, shows_prompts }
            .plan(&self.program.name, self.forecast(can_ask, None, secrets.clone()).await)
    }

    pub(super) async fn forecast(&self, can_ask: bool, user: Option<Arc<dyn User>>, secrets: Arc<Secrets>) -> Forecast {
        let Self { program, invocation, config, terms, .. } = self;
        let models = Arc::new(Models::new(config, terms.limits, Arc::new(Unrecorded)));
        let forges = Forges::new(config, secrets.clone());
        let run_dir = "‹run.dir›";
        let actions = Arc::new(Actions::new(services(self, forges, models.clone(), run_dir.into())));
        let world = World {
            actions: actions.clone(),
            previews: actions,
            agents: Arc::new(Agents::new(models, secrets.clone())),
            secrets,
            user,
            policy: Arc::new(Policy::answering(terms.answers.clone())),
            failed_reads: Arc::default(),
            takes: None,
            journal: Arc::new(Unrecorded),
            events: Arc::new(drop),
        };
        let start = Start {
            program,
            command: self.command(),
            args: invocation.args.clone(),
            typed: &invocation.typed,
            info: value::record([
                ("id", "‹run.id›".into()),
                ("started", format!("{:.0}", jiff::Timestamp::now()).into()),
                ("can_ask", can_ask.into()),
                ("yes", self.terms.answers.granted()),
                ("dir", run_dir.into()),
            ]),
            jobs: DEFAULT_JOBS,
            unvetted: terms.unvetted.as_deref(),
        };
        exec::forecast(start, world).await
    }
}
