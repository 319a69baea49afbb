//! How a model is named.

use super::{ModelError, ModelErrorKind};
use crate::config::{TIERS, split_model};
use crate::suggest;

/// Whether `name` is a tier or has the form `provider/name`. Which providers exist depends on the configuration.
pub fn check_name(name: &str) -> Result<(), ModelError> {
    if split_model(name).is_some() || TIERS.contains(&name) {
        return Ok(());
    }
    let hint = match suggest::closest(name, TIERS) {
        Some(tier) => format!("did you mean `{tier}`?"),
        None => format!("write a tier ({}) or `provider/name`", suggest::listing(TIERS)),
    };
    Err(ModelError::new(ModelErrorKind::Configuration, format!("`{name}` is not a model")).hint(hint))
}
