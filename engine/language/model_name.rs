//! How workflows and settings name a model.

use crate::util::suggest;

/// Largest first.
pub const TIERS: [&str; 3] = ["large", "medium", "small"];

/// The coding assistant that started moot, as a model.
pub const HOST: &str = "host";

pub struct InvalidModelName {
    pub message: String,
    pub hint: String,
}

/// The provider, and its own name for the model. That is empty for a bare `local` or `host`.
pub fn split_model(name: &str) -> Option<(&str, &str)> {
    match name {
        "local" | HOST => Some((name, "")),
        _ => name.split_once('/').filter(|(provider, model)| !provider.is_empty() && !model.is_empty()),
    }
}

/// Whether `name` is a tier or has the form `provider/name`. Which providers exist depends on the configuration.
pub fn check_model_name(name: &str) -> Result<(), InvalidModelName> {
    if split_model(name).is_some() || TIERS.contains(&name) {
        return Ok(());
    }
    let hint = match suggest::closest(name, TIERS) {
        Some(tier) => format!("did you mean `{tier}`?"),
        None => format!("write a tier ({}) or `provider/name`", suggest::listing(TIERS)),
    };
    Err(InvalidModelName { message: format!("`{name}` is not a model"), hint })
}
