//! Explains which model each tier resolves to and how its provider is reached, without sending a request.

use super::ModelError;
use super::endpoint::Endpoint;
use super::programs::Program;
use super::routes::{Routes, split_name};
use super::services::check_provider;
use super::tiers::Tiers;
use crate::external::config::Config;
use crate::language::model_name::TIERS;

/// The models of one tier, and why they were chosen.
pub struct Choice {
    pub tier: &'static str,
    /// The model, followed by its fallbacks.
    pub models: Vec<String>,
    pub why: String,
}

/// How a provider is reached.
pub struct Access {
    /// `None` for a model that runs in the process.
    pub address: Option<String>,
    pub why: String,
}

pub fn choices(config: &Config) -> Result<Vec<Choice>, ModelError> {
    let tiers = Tiers::new(config);
    let choose = |(wanted, tier): (usize, &'static str)| {
        let nearest = tiers.nearest(wanted)?;
        let place = config.location_of(&format!("tier {}", TIERS[nearest]));
        let why = match (tiers.implied_by, place) {
            (Some(variable), _) => format!("no model is set, and {variable} is"),
            (None, Some(place)) if nearest == wanted => format!("set by {place}"),
            (None, _) => format!("not set, so the same as {}", TIERS[nearest]),
        };
        Ok(Choice { tier, models: tiers.models[nearest].clone(), why })
    };
    TIERS.into_iter().enumerate().map(choose).collect()
}

/// Checks the providers in `--model`, so that a typo is reported even if the run calls no model. Keys are not checked.
pub fn check_option(config: &Config) -> Result<(), ModelError> {
    if config.location_of("tier large") != Some("--model") {
        return Ok(());
    }
    config.models.tiers[0].iter().try_for_each(|model| check_provider(&config.models, split_name(model)?.0))
}

/// Describes how a model is reached. Fails with the error that the first call would give before it sends anything.
pub fn access(config: &Config, model: &str) -> Result<Access, ModelError> {
    let (provider, _) = split_name(model)?;
    if config.models.is_host(provider) {
        return Ok(Access { address: None, why: "the assistant that starts moot does its tasks".into() });
    }
    if provider == "local" {
        return Routes::new(config).provider(provider).map(|_| Access { address: None, why: "it takes no key".into() });
    }
    if let Some(program) = Program::of(config, provider) {
        let why = "found on PATH; it has its own login".into();
        return Ok(Access { address: Some(program?.path.display().to_string()), why });
    }
    let endpoint = Endpoint::of(config, provider)?;
    let Endpoint { url_setting, is_url_given, key_setting, login, .. } = &endpoint;
    let address = if *is_url_given { format!("address from {url_setting}") } else { "its usual address".into() };
    let key = if login.is_some() { format!("key from {key_setting}") } else { "no key".into() };
    Ok(Access { address: Some(endpoint.address()), why: format!("{address}; {key}") })
}
