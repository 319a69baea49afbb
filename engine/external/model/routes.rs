//! From `provider/name` to the provider that serves it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use tokio::sync::Mutex;

use super::facts::Facts;
use super::limiter::Limiter;
use super::pin::without_credentials;
use super::prefix::Prefixes;
use super::programs::Program;
use super::remote::Remote;
use super::services::{Endpoint, misconfigured};
use super::{ModelError, Notify, Provider, Request, host};
use crate::external::config::Config;
use crate::external::net::Http;
use crate::language::model_name::split_model;

/// Sets up each provider when it is first asked for.
pub struct Routes {
    config: Config,
    http: Http,
    open: Mutex<HashMap<String, Arc<Line>>>,
}

/// A provider, and what all calls to it share.
pub struct Line {
    pub provider: Box<dyn Provider>,
    /// Where it is, for a remote one.
    pub address: String,
    pub limiter: Limiter,
    pub prefixes: Prefixes,
    /// A call has used up its attempts, and none has succeeded since.
    pub failing: AtomicBool,
}

pub struct Route {
    /// `provider/name`
    pub name: String,
    /// As the provider names it.
    pub model: String,
    pub facts: Facts,
    pub line: Arc<Line>,
}

impl Routes {
    pub fn new(config: &Config) -> Self {
        Self { config: config.clone(), http: Http::new(&config.env), open: Mutex::default() }
    }

    pub async fn route(&self, name: &str, notify: &Notify) -> Result<Route, ModelError> {
        let (provider, model) = split_model(name).ok_or_else(|| Self::unqualified(name))?;
        let mut open = self.open.lock().await;
        let line = match open.get(provider) {
            Some(line) => line.clone(),
            None => Arc::new(Line {
                address: Endpoint::of(&self.config, provider)
                    .map(|it| without_credentials(it.url.as_str()))
                    .unwrap_or_default(),
                provider: self.provider(provider)?,
                limiter: Limiter::default(),
                prefixes: Prefixes::default(),
                failing: AtomicBool::new(false),
            }),
        };
        open.insert(provider.into(), line.clone());
        drop(open);
        let model = line.provider.settle(model, notify).await?;
        let facts = Facts::of(&self.config.models, provider, &model);
        Ok(Route { name: format!("{provider}/{model}"), model, facts, line })
    }

    pub fn is_host(&self, name: &str) -> bool {
        split_model(name).is_some_and(|(provider, _)| host::is_host(&self.config.models, provider))
    }

    pub fn facts(&self, name: &str) -> Option<Facts> {
        split_model(name).map(|(provider, model)| Facts::of(&self.config.models, provider, model))
    }

    pub fn part_bytes(&self, name: &str) -> Option<usize> {
        let (provider, model) = split_model(name)?;
        let facts = Facts::of(&self.config.models, provider, model);
        match provider {
            #[cfg(feature = "local")]
            "local" => facts.or_part_window(|| super::local::window(&self.config.env, model)).part_bytes(),
            _ => facts.part_bytes(),
        }
    }

    pub(super) fn unqualified(name: &str) -> ModelError {
        let missing = if name.ends_with('/') { "has no name after its provider" } else { "names no provider" };
        misconfigured(format!("the model `{name}` {missing}"))
            .hint("write `provider/name`, such as `openai/NAME`, `anthropic/NAME` or `ollama/NAME`, or `local`")
    }

    pub(super) fn provider(&self, name: &str) -> Result<Box<dyn Provider>, ModelError> {
        match name {
            #[cfg(feature = "local")]
            "local" => Ok(Box::new(super::local::Local::new(&self.config.env))),
            #[cfg(not(feature = "local"))]
            "local" => Err(misconfigured("this build of moot cannot run models itself".into())
                .hint("build it with the Cargo feature `local`, or choose another model with `--model`")),
            _ if host::is_host(&self.config.models, name) => Err(host::as_fallback()),
            _ if let Some(program) = Program::of(&self.config, name) => Ok(Box::new(program?)),
            _ => {
                let endpoint = Endpoint::of(&self.config, name)?;
                Ok(Box::new(Remote::new(endpoint, self.http.clone(), self.config.models.clone())))
            }
        }
    }
}

impl Route {
    /// The refusals that need no request.
    pub fn check(&self, request: &Request) -> Result<(), ModelError> {
        self.facts.check_fit(&self.name, request)?;
        self.line.provider.check(&self.model, request)
    }
}
