//! How a model is named.

use super::{ModelError, ModelErrorKind};
use crate::config::TIERS;
use crate::suggest;

/// Whether `name` is a tier or has the form `provider/name`. Which providers exist depends on the configuration.
pub fn check_name(name: &str) -> Result<(), ModelError> {
    if split(name).is_some() || TIERS.contains(&name) {
        return Ok(());
    }
    let hint = match suggest::closest(name, TIERS) {
        Some(tier) => format!("did you mean `{tier}`?"),
        None => format!("write a tier ({}) or `provider/name`", suggest::listing(TIERS)),
    };
    Err(ModelError::new(ModelErrorKind::Configuration, format!("`{name}` is not a model")).hint(hint))
}

/// The provider, and its own name for the model. That is empty for a bare `local`, which picks one itself.
pub(super) fn split(name: &str) -> Option<(&str, &str)> {
    match name {
        "local" => Some((name, "")),
        _ => name.split_once('/').filter(|(provider, model)| !provider.is_empty() && !model.is_empty()),
    }
}
