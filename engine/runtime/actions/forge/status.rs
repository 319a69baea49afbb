//! The action `forge.status`.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use crate::external::forge::{self, CheckState, ForgeError};
use crate::language::compiler::{Effect, Facts, Needs};
use crate::language::expr::record;
use crate::review::{Change, Gap, GapKind};
use crate::runtime::actions::action::{Action, MockContext, Services, Step};
use crate::runtime::exec::{ActionCall, Failure};

record! {
    pub struct Status {
        /// A pull or merge request.
        change: Arc<Change>,
        /// The name that branch protection uses.
        name: String,
        /// The result. A partial run fails instead of passing.
        state: CheckState,
        /// One line, of which about 140 characters are kept.
        description: Option<String>,
    }

    pub struct StatusOutput {
        /// Whether the commit now has the status. If not, a warning or a gap says why.
        set: bool,
    }
}

impl Status {
    fn status(&self, gaps: &[Gap], services: &Services) -> Result<forge::Status, ForgeError> {
        let description = self.description.as_deref().unwrap_or_default();
        forge::Status::new(&self.change, services.secrets(), &self.name, self.state, description, gaps)
    }
}

impl Action for Status {
    const NAME: &str = "forge.status";
    const EFFECT: Effect = Effect::Publish;
    // A status can unlock a merge just as an approval can.
    const FACTS: Facts = Facts { needs: Needs::Request, approves: |_| true, is_dispensable: true, ..Facts::TRUSTED };
    const ABOUT: &str =
        "Sets a status on the reviewed commit. A refusal is only a warning, and an outage leaves a gap.";
    type Output = StatusOutput;

    fn preview(self, call: &ActionCall, services: &Services) -> Result<String, Failure> {
        Ok(self.status(&call.gaps, services)?.to_string())
    }

    async fn run(self, step: &mut Step<'_>) -> Result<StatusOutput, Failure> {
        let status = self.status(&step.call.gaps, step.services)?;
        let set = match step.call.is_declined {
            true => Err(ForgeError::refused("a run from a file may only comment, unless it is resumed with --trust")),
            false => status.set(&step.services.forges, &step.context.notify).await,
        };
        if let Err(error) = &set {
            let message = format!("the status `{}` was not set: {}", status.name, error.with_hint());
            // After an outage the commit may keep an earlier run's passing status, so the run must not look complete.
            if error.is_outage() {
                step.gaps.push(step.context.gap(GapKind::Failed, message));
            } else {
                step.warn(message);
            }
        }
        Ok(StatusOutput { set: set.is_ok() })
    }

    fn mock_output(_mock: &MockContext) -> Option<Json> {
        Some(json!({ "set": true }))
    }
}
