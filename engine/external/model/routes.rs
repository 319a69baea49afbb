//! Resolves `provider/name` to the provider that serves it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use tokio::sync::Mutex;

use super::error::misconfigured;
use super::limiter::Limiter;
use super::programs::Program;
use super::remote::Remote;
use super::services::Endpoint;
use super::spec::ModelSpec;
use super::warming::CacheWarmer;
use super::{ModelError, Notify, Provider, Request};
use crate::external::config::Config;
use crate::external::net::Http;
use crate::language::model_name::{HOST, split_model};

/// Creates each provider when it is first needed.
pub struct Routes {
    config: Config,
    http: Http,
    connections: Mutex<HashMap<String, Arc<Connection>>>,
}

/// A provider, and the state that all calls to it share.
pub struct Connection {
    pub provider: Box<dyn Provider>,
    /// The URL of a remote provider. Empty for any other.
    pub address: String,
    pub limiter: Limiter,
    pub warmer: CacheWarmer,
    /// Set when a call has used up its attempts, and cleared by the next success.
    pub failing: AtomicBool,
}

pub struct Route {
    /// `provider/name`
    pub name: String,
    /// The model's name without the provider.
    pub model: String,
    pub spec: ModelSpec,
    pub connection: Arc<Connection>,
}

impl Routes {
    pub fn new(config: &Config) -> Self {
        Self { config: config.clone(), http: Http::new(&config.env), connections: Mutex::default() }
    }

    pub async fn route(&self, name: &str, notify: &Notify) -> Result<Route, ModelError> {
        let (provider, model) = split_name(name)?;
        let mut connections = self.connections.lock().await;
        let connection = match connections.get(provider) {
            Some(connection) => connection.clone(),
            None => Arc::new(Connection {
                address: Endpoint::of(&self.config, provider).map(|endpoint| endpoint.address()).unwrap_or_default(),
                provider: self.provider(provider)?,
                limiter: Limiter::default(),
                warmer: CacheWarmer::default(),
                failing: AtomicBool::new(false),
            }),
        };
        connections.insert(provider.into(), connection.clone());
        drop(connections);
        let model = connection.provider.resolve(model, notify).await?;
        let spec = ModelSpec::of(&self.config.models, provider, &model);
        Ok(Route { name: format!("{provider}/{model}"), model, spec, connection })
    }

    pub fn is_host(&self, name: &str) -> bool {
        split_model(name).is_some_and(|(provider, _)| self.config.models.is_host(provider))
    }

    pub fn spec(&self, name: &str) -> Option<ModelSpec> {
        split_model(name).map(|(provider, model)| ModelSpec::of(&self.config.models, provider, model))
    }

    pub fn part_bytes(&self, name: &str) -> Option<usize> {
        let (provider, model) = split_model(name)?;
        let spec = ModelSpec::of(&self.config.models, provider, model);
        match provider {
            #[cfg(feature = "local")]
            "local" => spec.or_part_window(|| super::local::window(&self.config.env, model)).part_bytes(),
            _ => spec.part_bytes(),
        }
    }

    pub(super) fn provider(&self, name: &str) -> Result<Box<dyn Provider>, ModelError> {
        match name {
            #[cfg(feature = "local")]
            "local" => Ok(Box::new(super::local::Local::new(&self.config.env))),
            #[cfg(not(feature = "local"))]
            "local" => Err(misconfigured("this build of moot cannot run models itself").hint(
                "install its wheel, add `--features local` to `cargo install`, or choose another model with `--model`",
            )),
            _ if self.config.models.is_host(name) => {
                Err(misconfigured(format!("`{HOST}` cannot be a fallback")).hint("make it the only model of its tier"))
            }
            _ if let Some(program) = Program::of(&self.config, name) => Ok(Box::new(program?)),
            _ => {
                let endpoint = Endpoint::of(&self.config, name)?;
                Ok(Box::new(Remote::new(endpoint, self.http.clone(), self.config.models.clone())))
            }
        }
    }
}

impl Route {
    /// Fails if the request is known to be rejected, without sending it.
    pub fn check(&self, request: &Request) -> Result<(), ModelError> {
        self.spec.check_fit(&self.name, request)?;
        self.connection.provider.check(&self.model, request)
    }
}

/// Splits `provider/name` into its two parts.
pub fn split_name(name: &str) -> Result<(&str, &str), ModelError> {
    split_model(name).ok_or_else(|| {
        let missing = if name.ends_with('/') { "has no name after its provider" } else { "names no provider" };
        misconfigured(format!("the model `{name}` {missing}"))
            .hint("write `provider/name`, such as `openai/NAME`, `anthropic/NAME` or `ollama/NAME`, or `local`")
    })
}
