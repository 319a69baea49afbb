//! Open models that run inside the process: `local`, `local/OWNER/REPO` and `local/PATH`.

mod answer;
mod attention;
mod chat;
mod checkpoint;
mod decoder;
mod files;
mod grammar;
mod hub;
mod linear;
mod machine;
mod prefixes;
mod runner;
mod source;
mod vocabulary;
mod worker;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;
use tokio::sync::Mutex;

use self::checkpoint::Checkpoint;
use self::machine::Machine;
use self::source::{Found, Sources};
use self::worker::Worker;
use super::{ModelError, ModelErrorKind, Notify, Provider, Reply, Request, Usage};
use crate::external::config::Env;

/// The error of the libraries underneath. It becomes a `ModelError` where the model's name is known.
type Fallible<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Every default model has this context, and a CPU reads longer prompts ever more slowly.
const USUAL_WINDOW: u64 = 8192;

/// How many tokens a request to this model and its answer should stay within. Nothing is downloaded to tell.
pub fn window(env: &Env, model: &str) -> u64 {
    let checkpoint = Sources::new(env).on_disk(model).and_then(|files| Checkpoint::open(&files).ok());
    checkpoint.map_or(USUAL_WINDOW, |checkpoint| USUAL_WINDOW.min(checkpoint.dimensions.context as u64))
}

/// Its models are named without `local/`, so that the empty name asks for the default.
pub struct Local {
    sources: Sources,
    /// Locked while a model is downloaded. Holds failures too, so that each is met once.
    found: Mutex<HashMap<String, Result<Arc<Found>, ModelError>>>,
    worker: OnceLock<Worker>,
}

impl Local {
    pub fn new(env: &Env) -> Self {
        Self { sources: Sources::new(env), found: Mutex::default(), worker: OnceLock::new() }
    }

    async fn find(&self, model: &str, notify: &Notify) -> Result<Arc<Found>, ModelError> {
        let mut found = self.found.lock().await;
        if let Some(known) = found.get(model) {
            return known.clone();
        }
        let result = self.sources.find(model, notify).await.map(Arc::new);
        found.insert(model.into(), result.clone());
        result
    }
}

impl Provider for Local {
    fn settle<'a>(&'a self, model: &'a str, notify: &'a Notify) -> BoxFuture<'a, Result<String, ModelError>> {
        Box::pin(async move { Ok(self.find(model, notify).await?.model.clone()) })
    }

    fn check(&self, _model: &str, request: &Request) -> Result<(), ModelError> {
        if request.tools.is_empty() {
            return Ok(());
        }
        Err(ModelError::new(ModelErrorKind::NoTools, "a model inside the process takes no tools"))
    }

    fn complete<'a>(
        &'a self,
        model: &'a str,
        request: &'a Request,
        usage: &'a mut Usage,
        notify: &'a Notify,
    ) -> BoxFuture<'a, Result<Reply, ModelError>> {
        Box::pin(async move {
            let model = self.find(model, notify).await?;
            let worker = self.worker.get_or_init(|| Worker::start(Machine::this().memory));
            Ok(Reply { text: worker.answer(model, request, usage, notify).await?, ..Reply::default() })
        })
    }
}
