//! Models from the Hugging Face hub.

mod cache;
mod client;
mod download;

use std::fmt;

use cache::Cache;
use client::Client;

use super::files::{self, Files};
use crate::external::config::Env;
use crate::external::model::{ModelError, ModelErrorKind, Notice, Notify};
use crate::external::net::{Http, backoff};

const MOST_ATTEMPTS: u32 = 5;

/// `OWNER/REPO`, and after a colon the GGUF file or quantization that is wanted.
#[derive(Clone, Copy)]
pub struct Repository<'a> {
    owner: &'a str,
    name: &'a str,
    wanted: Option<&'a str>,
}

impl<'a> Repository<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (id, wanted) = text.split_once(':').map_or((text, None), |(id, wanted)| (id, Some(wanted)));
        let (owner, name) = id.split_once('/')?;
        (is_plain(owner) && is_plain(name)).then_some(Self { owner, name, wanted })
    }
}

impl fmt::Display for Repository<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.owner, self.name)
    }
}

/// Whether this can be one step of a path without leading elsewhere.
fn is_plain(name: &str) -> bool {
    let allowed = |character: char| character.is_ascii_alphanumeric() || "-_.+".contains(character);
    !name.is_empty() && !name.starts_with('.') && name.chars().all(allowed)
}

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

    /// From the cache, without any request, if it is there.
    pub async fn fetch(&self, repository: Repository<'_>, notify: &Notify) -> Result<Files, ModelError> {
        for failures in 1..MOST_ATTEMPTS {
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
        let unusable = |why| ModelError::new(ModelErrorKind::Configuration, format!("cannot use {repository}: {why}"));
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
