//! Downloads models from the Hugging Face hub.

mod cache;
mod client;
mod download;
mod repository;

use cache::Cache;
use client::Client;
pub use repository::Repository;

use super::files::{self, Files};
use crate::external::config::Env;
use crate::external::model::error::misconfigured;
use crate::external::model::{ModelError, ModelErrorKind, Notice, Notify};
use crate::external::net::{Http, backoff};

const MAX_ATTEMPTS: u32 = 5;

pub struct Hub {
    env: Env,
    http: Http,
}

impl Hub {
    pub fn new(env: &Env) -> Self {
        Self { env: env.clone(), http: Http::new(env) }
    }

    pub fn cached(&self, repository: Repository) -> Option<Files> {
        Cache::of(repository, &self.env).ok()?.find(repository.wanted)
    }

    /// Returns the model's files, and downloads them unless they are cached. A cached model needs no request.
    pub async fn fetch(&self, repository: Repository<'_>, notify: &Notify) -> Result<Files, ModelError> {
        for failures in 1..MAX_ATTEMPTS {
            match self.attempt(repository, notify).await {
                Err(ModelError { kind: ModelErrorKind::Transient { .. }, message, .. }) => {
                    notify(Notice::Note(format!("{message}; trying again")));
                    tokio::time::sleep(backoff(failures)).await;
                }
                result => return result,
            }
        }
        self.attempt(repository, notify).await
    }

    async fn attempt(&self, repository: Repository<'_>, notify: &Notify) -> Result<Files, ModelError> {
        let cache = Cache::of(repository, &self.env)?;
        if let Some(files) = cache.find(repository.wanted) {
            return Ok(files);
        }
        let unusable = |why| misconfigured(format!("cannot use {repository}: {why}"));
        let offline = self.env.get("HF_HUB_OFFLINE").map(str::to_lowercase);
        if matches!(offline.as_deref(), Some("1" | "true" | "yes" | "on")) {
            let why = "it has not been downloaded, and HF_HUB_OFFLINE is set".into();
            return Err(unusable(why).hint("unset HF_HUB_OFFLINE for one run"));
        }
        let client = Client::new(&self.http, &self.env, repository)?;
        let listing = client.list().await?;
        let names = files::select(&listing.names(), repository.wanted).map_err(unusable)?;
        let _lock = cache.lock(notify).await?;
        let snapshot = cache.snapshot(&listing.sha);
        for file in names.iter().filter_map(|name| listing.file(name)) {
            let target = snapshot.join(&file.name);
            if !target.exists() {
                let partial = cache.partial(&listing.sha, &file.name);
                download::download(&client, &listing.sha, file, &partial, &target, notify).await?;
            }
        }
        cache.set_main(&listing.sha)?;
        Files::in_folder(&snapshot, repository.wanted).map_err(unusable)
    }
}
