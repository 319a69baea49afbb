//! The provider that runs open models inside the process: `local`, `local/OWNER/REPO` and `local/PATH`.

mod answer;
mod attention;
mod chat;
mod checkpoint;
mod decoder;
mod error;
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

use self::machine::Machine;
use self::source::{LocalModel, Sources};
use self::worker::Worker;
use super::{ModelError, ModelErrorKind, Notify, Provider, ProviderCall, Reply, Request};
use crate::external::config::Env;

/// The window of every default model. It is also the cap for others, because a CPU is slow on longer prompts.
const DEFAULT_WINDOW: u64 = 8192;

/// The token limit for a request to this model together with its answer. Downloads nothing.
pub fn window(env: &Env, model: &str) -> u64 {
    let checkpoint = Sources::new(env).on_disk(model).and_then(|files| checkpoint::open(&files).ok());
    checkpoint.map_or(DEFAULT_WINDOW, |checkpoint| DEFAULT_WINDOW.min(checkpoint.dimensions.context as u64))
}

/// Model names here have no `local/` prefix. The empty name selects the default model.
pub struct Local {
    sources: Sources,
    /// Stays locked during a download. Failures are cached too, so that a failed download is not repeated.
    found: Mutex<HashMap<String, Result<Arc<LocalModel>, ModelError>>>,
    worker: OnceLock<Worker>,
}

impl Local {
    pub fn new(env: &Env) -> Self {
        Self { sources: Sources::new(env), found: Mutex::default(), worker: OnceLock::new() }
    }

    async fn find(&self, model: &str, notify: &Notify) -> Result<Arc<LocalModel>, ModelError> {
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
    fn resolve<'a>(&'a self, model: &'a str, notify: &'a Notify) -> BoxFuture<'a, Result<String, ModelError>> {
        Box::pin(async move { Ok(self.find(model, notify).await?.model.clone()) })
    }

    fn check(&self, _model: &str, request: &Request) -> Result<(), ModelError> {
        if request.tools.is_empty() {
            return Ok(());
        }
        Err(ModelError::new(ModelErrorKind::NoTools, "a model inside the process takes no tools"))
    }

    fn complete<'a>(&'a self, call: ProviderCall<'a>) -> BoxFuture<'a, Result<Reply, ModelError>> {
        let ProviderCall { model, request, usage, notify } = call;
        Box::pin(async move {
            let model = self.find(model, notify).await?;
            let worker = self.worker.get_or_init(|| Worker::start(Machine::this().memory));
            Ok(Reply { text: worker.answer(model, request, usage, notify).await?, ..Reply::default() })
        })
    }
}
