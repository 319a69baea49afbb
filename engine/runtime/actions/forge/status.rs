//! `forge.status`.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use crate::external::forge::{self, CheckState, ForgeError};
use crate::external::model::Notice;
use crate::language::compiler::{Effect, Facts, Needs};
use crate::language::expr::record;
use crate::review::{Change, Gap};
use crate::runtime::actions::action::{Action, Scene, Services, Step};
use crate::runtime::exec::Failure;

pub struct Status;

record! {
    pub struct Input {
        /// A pull or merge request.
        change: Arc<Change>,
        /// What branch protection knows it by.
        name: String,
        /// A partial run never passes, and fails instead.
        state: CheckState,
        /// One line, of which some 140 characters are kept.
        description: Option<String>,
    }

    pub struct Output {
        /// Whether the commit has it now. If not, a warning has said why.
        set: bool,
    }
}

impl Input {
    fn status(&self, gaps: &[Gap], services: &Services) -> Result<forge::Status, ForgeError> {
        let description = self.description.as_deref().unwrap_or_default();
        forge::Status::new(&self.change, &services.forges.secrets, &self.name, self.state, description, gaps)
    }
}

impl Action for Status {
    const NAME: &str = "forge.status";
    const EFFECT: Effect = Effect::Publish;
    // A status can unlock a merge just as an approval can.
    const FACTS: Facts = Facts { needs: Needs::Request, approves: |_| true, is_dispensable: true, ..Facts::TRUSTED };
    const ABOUT: &str = "Sets a status on the commit that was reviewed. Where that is refused, it only warns.";
    type Input = Input;
    type Output = Output;

    fn preview(input: Input, gaps: &[Gap], services: &Services) -> Result<String, Failure> {
        Ok(input.status(gaps, services)?.to_string())
    }

    async fn run(input: Input, step: &mut Step<'_>) -> Result<Output, Failure> {
        let status = input.status(step.shown_gaps, step.services)?;
        let notify = &step.context.notify;
        let set = match step.is_declined {
            true => Err(ForgeError::refused("a run from a file may only comment, unless it is resumed with --trust")),
            false => step.services.forges.set_status(&status, notify).await,
        };
        if let Err(error) = &set {
            notify(Notice::Warning(format!("the status `{}` was not set: {}", status.name, error.with_hint())));
        }
        Ok(Output { set: set.is_ok() })
    }

    fn plausible(_scene: &Scene) -> Option<Json> {
        Some(json!({ "set": true }))
    }
}
