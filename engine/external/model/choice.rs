//! Which model each tier comes to, and why. No server is asked.

use super::ModelError;
use super::pin::without_credentials;
use super::programs::Program;
use super::routes::Routes;
use super::services::{Endpoint, check_provider};
use super::tiers::Tiers;
use crate::external::config::Config;
use crate::language::model_name::{TIERS, split_model};

pub struct Choice {
    pub tier: &'static str,
    /// The model, and then its fallbacks.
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
        let place = config.place_of(&format!("tier {}", TIERS[nearest]));
        let why = match (tiers.implied_by, place) {
            (Some(variable), _) => format!("no model is set, and {variable} is"),
            (None, Some(place)) if nearest == wanted => format!("set by {place}"),
            (None, _) => format!("not set, so the same as {}", TIERS[nearest]),
        };
        Ok(Choice { tier, models: tiers.models[nearest].clone(), why })
    };
    TIERS.into_iter().enumerate().map(choose).collect()
}

/// A mistake in `--model` is one also in a run that turns out to ask no model. A key is needed only to ask.
pub fn check_option(config: &Config) -> Result<(), ModelError> {
    let is_given = config.place_of("tier large") == Some("--model");
    config.models.tiers[0].iter().filter(|_| is_given).try_for_each(|model| {
        let (provider, _) = split_model(model).ok_or_else(|| Routes::unqualified(model))?;
        check_provider(&config.models, provider)
    })
}

/// Fails as the first call to this model would, before anything is sent.
pub fn access(config: &Config, model: &str) -> Result<Access, ModelError> {
    let (provider, _) = split_model(model).ok_or_else(|| Routes::unqualified(model))?;
    if super::host::is_host(&config.models, provider) {
        return Ok(Access { address: None, why: "the assistant that starts moot does its tasks".into() });
    }
    if provider == "local" {
        return Routes::new(config).provider(provider).map(|_| Access { address: None, why: "it takes no key".into() });
    }
    if let Some(program) = Program::of(config, provider) {
        let why = "found on PATH; it has its own login".into();
        return Ok(Access { address: Some(program?.path.display().to_string()), why });
    }
    let Endpoint { url, url_setting, is_url_given, key_setting, key, login, .. } = Endpoint::of(config, provider)?;
    let address = if is_url_given { format!("address from {url_setting}") } else { "its usual address".into() };
    let key = if key.is_some() || login.is_some() { format!("key from {key_setting}") } else { "no key".into() };
    Ok(Access { address: Some(without_credentials(url.as_str())), why: format!("{address}; {key}") })
}
