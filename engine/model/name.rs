//! How a model is named.

use super::{ModelError, ModelErrorKind};
use crate::suggest;

const TIERS: [&str; 3] = ["large", "medium", "small"];

/// Whether `name` is a tier or has the form `provider/name`. Which providers exist depends on the configuration.
pub fn check_name(name: &str) -> Result<(), ModelError> {
    let qualified = name.split_once('/').is_some_and(|(provider, model)| !provider.is_empty() && !model.is_empty());
    if qualified || name == "local" || TIERS.contains(&name) {
        return Ok(());
    }
    let hint = match suggest::closest(name, TIERS) {
        Some(tier) => format!("did you mean `{tier}`?"),
        None => format!("write a tier ({}) or `provider/name`", suggest::listing(TIERS)),
    };
    Err(ModelError::new(ModelErrorKind::Configuration, format!("`{name}` is not a model")).hint(hint))
}
