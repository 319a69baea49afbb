//! Resolves the tiers `large`, `medium` and `small` to models.

use super::ModelError;
use super::error::misconfigured;
use super::services::{SERVICES, Service};
use crate::external::config::Config;
use crate::language::model_name::{TIERS, check_model_name};

pub struct Tiers {
    pub models: [Vec<String>; 3],
    /// The environment variable whose key made moot choose the models itself.
    pub implied_by: Option<&'static str>,
}

impl Tiers {
    pub fn new(config: &Config) -> Self {
        let models = config.models.tiers.clone();
        let is_unset = models.iter().all(Vec::is_empty);
        let implied = SERVICES.iter().filter(|_| is_unset).find_map(|service| {
            let (variable, _) = config.env.first(service.key_variables)?;
            Some(Self { models: Self::defaults(service)?, implied_by: Some(variable) })
        });
        implied.unwrap_or(Self { models, implied_by: None })
    }

    fn defaults(service: &Service) -> Option<[Vec<String>; 3]> {
        Some(service.tiers?.map(|model| vec![format!("{}/{model}", service.name)]))
    }

    /// A message for the user, if moot chose the models itself.
    pub fn note(&self) -> Option<String> {
        let variable = self.implied_by?;
        Some(format!("no model is set and {variable} is, so the tiers are {}", self.models.concat().join(", ")))
    }

    /// The model for `name`, and its fallbacks.
    pub fn resolve<'a>(&'a self, name: &'a str) -> Result<(&'a str, &'a [String]), ModelError> {
        let Some(wanted) = TIERS.iter().position(|tier| *tier == name) else {
            check_model_name(name).map_err(|error| misconfigured(error.message).hint(error.hint))?;
            return Ok((name, &[]));
        };
        let (first, fallbacks) = self.models[self.nearest(wanted)?].split_first().ok_or_else(no_model)?;
        Ok((first, fallbacks))
    }

    /// The smaller models to try if the key cannot use the model of `tier`. Empty if the user chose the tiers.
    pub fn substitutes(&self, tier: &str) -> Vec<&str> {
        let is_implied = SERVICES.iter().filter_map(Self::defaults).any(|defaults| defaults == self.models);
        let below = TIERS.iter().zip(&self.models).skip_while(|(name, _)| **name != tier).skip(1);
        below.filter(|_| is_implied).flat_map(|(_, models)| models).map(String::as_str).collect()
    }

    /// The index of the nearest tier that is set. In a tie, the larger tier wins.
    pub fn nearest(&self, wanted: usize) -> Result<usize, ModelError> {
        let set = (0..TIERS.len()).filter(|tier| !self.models[*tier].is_empty());
        set.min_by_key(|tier| tier.abs_diff(wanted)).ok_or_else(no_model)
    }
}

fn no_model() -> ModelError {
    let keys = SERVICES.iter().filter(|service| service.tiers.is_some()).filter_map(|it| it.key_variables.first());
    let keys = keys.copied().collect::<Vec<_>>().join(", ");
    let local_needs = if cfg!(feature = "local") { "" } else { ", in a wheel or a build with `--features local`" };
    misconfigured("no model is set").hint(format!(
        "choose one with `--model` or MOOT_MODEL:\n\
         - your coding assistant, with no key: run `moot skill install`, and use a skill in it (they pass --model host)\n\
         - a hosted model: set one of {keys}\n\
         - Ollama: --model ollama/NAME\n\
         - any Chat Completions server: set OPENAI_BASE_URL, and --model openai/NAME\n\
         - no key and no server, but slower and weaker: --model local{local_needs}"
    ))
}
