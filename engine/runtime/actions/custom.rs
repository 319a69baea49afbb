//! The actions that an embedding program registers. They are global, so every command sees the same ones.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};

use minijinja::value::Serde;
use serde_json::Value as Json;

use super::action::{Services, failed};
use crate::language::compiler::{Effect, Signature};
use crate::language::expr::value;
use crate::runtime::exec::{ActionCall, Failure, FailureKind, Outcome};
use crate::util::blocking::blocking;

static REGISTERED: RwLock<Vec<Custom>> = RwLock::new(Vec::new());

/// Takes the inputs and the run's folder, and returns the output or an error message. It may block.
pub type Work = dyn Fn(Json, PathBuf) -> Result<Json, String> + Send + Sync;

#[derive(Clone)]
pub struct Custom {
    pub signature: Arc<Signature>,
    pub work: Arc<Work>,
    pub can_repeat: bool,
}

pub(super) fn all() -> Vec<Custom> {
    REGISTERED.read().unwrap_or_else(PoisonError::into_inner).clone()
}

pub(super) fn of(call: &ActionCall) -> Option<Custom> {
    let registered = REGISTERED.read().unwrap_or_else(PoisonError::into_inner);
    registered.iter().find(|custom| custom.signature.name == call.signature.name).cloned()
}

impl Custom {
    /// Returns `false`, and registers nothing, if the name is taken.
    pub fn register(self) -> bool {
        let mut registered = REGISTERED.write().unwrap_or_else(PoisonError::into_inner);
        let is_free = registered.iter().all(|known| known.signature.name != self.signature.name);
        registered.extend(is_free.then_some(self));
        is_free
    }

    pub(super) fn preview(&self, call: &ActionCall, services: &Services) -> String {
        format!("To {}\n\n{:#}\n", self.signature.name, self.inputs(call, services))
    }

    pub(super) async fn perform(
        self,
        call: &ActionCall,
        services: &Services,
        was_interrupted: bool,
    ) -> Result<Outcome, Failure> {
        if was_interrupted && !self.can_repeat {
            let message = format!("`{}` was cut off or failed, and may have done its work", self.signature.name);
            return Err(Failure::new(FailureKind::Limit, message)
                .hint("look at what it does; if nothing happened, start a new run"));
        }
        let inputs = self.inputs(call, services);
        let dir = services.dir.clone();
        let Self { signature, work, .. } = self;
        let output = blocking(move || work(inputs, dir).map_err(failed)).await?;
        let output = signature.output.conform(Serde(&output).into());
        output.map(Outcome::from).map_err(|why| failed(format!("`{}` broke its `output` shape: {why}", signature.name)))
    }

    /// The inputs as JSON. Secrets are hidden if the action publishes.
    fn inputs(&self, call: &ActionCall, services: &Services) -> Json {
        let mut inputs = value::to_json(&call.inputs);
        if self.signature.effect == Effect::Publish {
            services.secrets().redact_json(&mut inputs);
        }
        inputs
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;
    use crate::external::config::Config;
    use crate::external::forge::Forges;
    use crate::language::expr::Type;

    #[tokio::test]
    async fn an_effect_that_was_cut_off_is_repeated_only_if_it_says_that_it_can_be() {
        static CALLS: AtomicUsize = AtomicUsize::new(0);
        let config = Config::default();
        let effect = Effect::Publish;
        let services = Services {
            dir: PathBuf::new(),
            part_bytes: Arc::new(|_| None),
            forges: Forges::new(&config, Arc::default()),
            config,
            run_dir: PathBuf::new(),
            unread: Vec::new(),
            activity: Arc::default(),
            setup: None,
        };
        let signature = Arc::new(Signature {
            name: "app.page",
            about: "",
            effect,
            inputs: Arc::default(),
            output: Type::Any,
            facts: crate::language::compiler::Facts::DEFAULT,
        });
        let call = ActionCall {
            signature: signature.clone(),
            inputs: ().into(),
            gaps: Vec::new(),
            coverage: String::new(),
            is_declined: false,
        };
        for (can_repeat, was_interrupted, calls) in [(false, false, 1), (false, true, 1), (true, true, 2)] {
            let work = Arc::new(|_, _| Ok(CALLS.fetch_add(1, Ordering::Relaxed).into()));
            let outcome = Custom { signature: signature.clone(), work, can_repeat }
                .perform(&call, &services, was_interrupted)
                .await;
            assert_eq!((outcome.is_ok(), CALLS.load(Ordering::Relaxed)), (can_repeat || !was_interrupted, calls));
        }
    }
}
