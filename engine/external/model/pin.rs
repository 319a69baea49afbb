//! The models of a run, in a form that outlasts the environment that chose them.

use super::services::SERVICES;
use super::tiers::Tiers;
use crate::external::config::{Config, ModelSettings};

/// With the tiers that a key implied, and the addresses that variables gave. It holds no credential.
pub fn pin(config: &Config) -> ModelSettings {
    let mut pinned = ModelSettings { tiers: Tiers::new(config).models, ..config.models.clone() };
    for service in SERVICES {
        if let Some((_, url)) = config.env.first(service.url_variables) {
            pinned.providers.entry(service.name.into()).or_default().url = Some(url.into());
        }
    }
    for url in pinned.providers.values_mut().filter_map(|provider| provider.url.as_mut()) {
        *url = without_credentials(url);
    }
    pinned
}

/// An address goes with its key, so a provider that is set now wins. So do tiers, where the run had none.
pub fn restore(pinned: ModelSettings, now: &mut ModelSettings) {
    if pinned.tiers.iter().any(|tier| !tier.is_empty()) {
        now.tiers = pinned.tiers;
    }
    now.models.extend(pinned.models);
    for (name, provider) in pinned.providers {
        let set = now.providers.entry(name).or_insert_with(|| provider.clone());
        set.url = set.url.take().or(provider.url);
    }
}

/// A login and a query may each hold a key.
pub(super) fn without_credentials(address: &str) -> String {
    let Some(mut url) = url::Url::parse(address).ok().filter(url::Url::has_host) else { return address.into() };
    let _ = (url.set_username(""), url.set_password(None));
    url.set_query(None);
    url.into()
}
