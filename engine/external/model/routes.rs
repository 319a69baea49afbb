//! Resolves `provider/name` to the provider that serves it.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use super::endpoint::Endpoint;
use super::error::misconfigured;
use super::limiter::Limiter;
use super::programs::Program;
use super::remote::Remote;
use super::spec::ModelSpec;
use super::warming::CacheWarmer;
use super::{ModelError, Notify, Provider};
use crate::external::config::Config;
use crate::external::net::Http;
use crate::language::model_name::{HOST, split_model};
use crate::util::mutex::MutexExt;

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
    /// The warnings about each model. A provider gives a warning once per run, but it is stored with every reply.
    pub warnings: Mutex<HashMap<String, BTreeSet<String>>>,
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

    pub async fn route(&self, name: &str, notify: &Notify) -> Result<Arc<Route>, ModelError> {
        let (provider, model) = split_name(name)?;
        let connection = self.connection(provider)?;
        let model = connection.provider.resolve(model, notify).await?;
        let spec = ModelSpec::of(&self.config.models, provider, &model);
        Ok(Arc::new(Route { name: format!("{provider}/{model}"), model, spec, connection }))
    }

    pub fn is_host(&self, name: &str) -> bool {
        split_model(name).is_some_and(|(provider, _)| self.config.models.is_host(provider))
    }

    pub fn spec(&self, name: &str) -> Option<ModelSpec> {
        split_model(name).map(|(provider, model)| ModelSpec::of(&self.config.models, provider, model))
    }

    pub fn part_bytes(&self, name: &str) -> Option<usize> {
        let spec = self.spec(name)?;
        match split_model(name)? {
            #[cfg(feature = "local")]
            ("local", model) if spec.part_window.is_none() => {
                ModelSpec { part_window: Some(super::local::window(&self.config.env, model)), ..spec }.part_bytes()
            }
            _ => spec.part_bytes(),
        }
    }

    fn connection(&self, name: &str) -> Result<Arc<Connection>, ModelError> {
        let mut connections = self.connections.lock_unpoisoned();
        if let Some(connection) = connections.get(name) {
            return Ok(connection.clone());
        }
        let connection = Connection {
            provider: self.provider(name)?,
            address: Endpoint::of(&self.config, name).map(|endpoint| endpoint.address()).unwrap_or_default(),
            limiter: Limiter::default(),
            warmer: CacheWarmer::default(),
            failing: AtomicBool::new(false),
            warnings: Mutex::default(),
        };
        Ok(connections.entry(name.into()).or_insert(connection.into()).clone())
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

/// Splits `provider/name` into its two parts.
pub fn split_name(name: &str) -> Result<(&str, &str), ModelError> {
    split_model(name).ok_or_else(|| {
        let missing = if name.ends_with('/') { "has no name after its provider" } else { "names no provider" };
        misconfigured(format!("the model `{name}` {missing}"))
            .hint("write `provider/name`, such as `openai/NAME`, `anthropic/NAME` or `ollama/NAME`, or `local`")
    })
}
