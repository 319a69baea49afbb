//! The model `host`, which is the coding assistant that started moot.
//!
//! moot cannot call the host, so it has no provider. The host fetches its work with `moot task`, and its turns are
//! counted afterwards.

use crate::external::config::ModelSettings;
use crate::language::model_name::{HOST, split_model};

/// Whether `provider` is the host, and not a provider that the user has declared under the same name.
pub(super) fn is_host(settings: &ModelSettings, provider: &str) -> bool {
    provider == HOST && !settings.has_own_address(provider)
}

/// Whether the host serves any tier.
pub fn has_host(settings: &ModelSettings) -> bool {
    let mut firsts = settings.tiers.iter().filter_map(|models| split_model(models.first()?));
    firsts.any(|(provider, _)| is_host(settings, provider))
}
