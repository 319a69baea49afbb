//! Saves a run's model settings, so that a resumed run uses the same models in a different environment.

use super::endpoint::without_credentials;
use super::services::SERVICES;
use super::tiers::Tiers;
use crate::external::config::{Config, ModelSettings};

/// The settings, including the tiers that a key implied and the URLs from environment variables. Holds no credential.
pub fn settings_to_save(config: &Config) -> ModelSettings {
    let mut saved = ModelSettings { tiers: Tiers::new(config).models, ..config.models.clone() };
    for service in SERVICES {
        if let Some((_, url)) = config.env.first(service.url_variables) {
            saved.providers.entry(service.name.into()).or_default().url = Some(url.into());
        }
    }
    for url in saved.providers.values_mut().filter_map(|provider| provider.url.as_mut()) {
        *url = without_credentials(url);
    }
    saved
}

/// Applies saved settings to the current ones. A provider that is configured now wins, because its address belongs with
/// its key. The current tiers are kept only if the run had none.
pub fn restore_settings(saved: ModelSettings, current: &mut ModelSettings) {
    if saved.tiers.iter().any(|tier| !tier.is_empty()) {
        current.tiers = saved.tiers;
    }
    current.models.extend(saved.models);
    for (name, provider) in saved.providers {
        let set = current.providers.entry(name).or_insert_with(|| provider.clone());
        set.url = set.url.take().or(provider.url);
    }
}
