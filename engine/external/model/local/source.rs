//! Finds a local model's files from its name, on disk or on the hub.

use std::path::{self, PathBuf};

use super::files::Files;
use super::hub::{Hub, Repository};
use super::machine::Machine;
use crate::external::config::Env;
use crate::external::model::error::misconfigured;
use crate::external::model::{ModelError, ModelErrorKind, Notice, Notify};

pub struct LocalModel {
    /// The model's name. For the default model, this is the name that was chosen.
    pub model: String,
    pub files: Files,
}

pub struct Sources {
    hub: Hub,
    home: Option<PathBuf>,
}

impl Sources {
    pub fn new(env: &Env) -> Self {
        Self { hub: Hub::new(env), home: env.path("HOME") }
    }

    pub fn on_disk(&self, model: &str) -> Option<Files> {
        match repository(model) {
            Some(repository) => self.hub.cached(repository),
            None if model.is_empty() => None,
            None => self.at_path(model).ok(),
        }
    }

    pub async fn find(&self, model: &str, notify: &Notify) -> Result<LocalModel, ModelError> {
        let files = match repository(model) {
            Some(repository) => self.hub.fetch(repository, notify).await?,
            None if model.is_empty() => return self.best_default(notify).await,
            None => self.at_path(model)?,
        };
        Ok(LocalModel { model: model.into(), files })
    }

    fn at_path(&self, model: &str) -> Result<Files, ModelError> {
        // A shell does not expand a tilde after `local/`.
        let in_home = model.strip_prefix("~/").and_then(|rest| Some(self.home.as_ref()?.join(rest)));
        let path = in_home.unwrap_or_else(|| path::absolute(model).unwrap_or(model.into()));
        let files = if path.exists() { Files::at(&path) } else { Err("it does not exist".into()) };
        files.map_err(|why| {
            misconfigured(format!("cannot use {}: {why}", path.display()))
                .hint("write `local/OWNER/REPO`, `local/./FOLDER`, `local/FILE.gguf` or `local//ABSOLUTE/PATH`")
        })
    }

    /// The first default model that can be downloaded. If the hub itself fails, the first that is already on disk.
    async fn best_default(&self, notify: &Notify) -> Result<LocalModel, ModelError> {
        let mut first_failure: Option<ModelError> = None;
        let mut hub_works = true;
        for (model, repository) in Machine::this().default_models().filter_map(|name| Some((name, repository(name)?))) {
            let files = match hub_works {
                true => self.hub.fetch(repository, notify).await.map(Some),
                false => Ok(self.hub.cached(repository)),
            };
            match files {
                Ok(Some(files)) => {
                    if let Some(failure) = first_failure {
                        notify(Notice::Note(format!("{failure}; falling back to local/{model}")));
                    }
                    return Ok(LocalModel { model: model.into(), files });
                }
                Ok(None) => {}
                Err(error) if error.kind == ModelErrorKind::Denied => drop(first_failure.get_or_insert(error)),
                Err(error) => {
                    first_failure = Some(error);
                    hub_works = false;
                }
            }
        }
        let failure = first_failure.unwrap_or_else(|| misconfigured("none fits"));
        Err(ModelError {
            message: format!("no default model can be had: {failure}"),
            hint: Some("check the way to the hub, or name a model on disk with `--model local/FILE.gguf`".into()),
            ..failure
        })
    }
}

/// Only the name decides whether a model is on the hub, so that a folder in the reviewed repository cannot replace it.
fn repository(model: &str) -> Option<Repository<'_>> {
    Repository::parse(model).filter(|_| model.contains(':') || !model.ends_with(".gguf"))
}
