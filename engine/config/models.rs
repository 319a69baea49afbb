//! Which models a run uses, and what the user knows about them.

use std::collections::BTreeMap;

use super::Env;

/// Largest first.
pub const TIERS: [&str; 3] = ["large", "medium", "small"];

#[derive(Clone, Debug, Default)]
pub struct ModelSettings {
    /// For each of [`TIERS`], a model and then its fallbacks. Empty where it is not set.
    pub tiers: [Vec<String>; 3],
    /// By `provider/name`.
    pub models: BTreeMap<String, ModelSetting>,
    pub providers: BTreeMap<String, ProviderSetting>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ModelSetting {
    /// Tokens of context.
    pub window: Option<u64>,
    /// The most tokens of one answer.
    pub answer: Option<u64>,
    pub rates: Option<Rates>,
    pub tools_with_schema: Option<bool>,
}

/// Dollars for a million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rates {
    pub input: f64,
    pub output: f64,
    pub cached: f64,
    pub cache_write: f64,
}

#[derive(Clone, Debug, Default)]
pub struct ProviderSetting {
    pub kind: Option<Api>,
    pub url: Option<String>,
    /// The variable that holds the key.
    pub key_env: Option<String>,
}

/// The protocol that a provider speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Chat,
    Responses,
    Azure,
    Anthropic,
    Gemini,
    Ollama,
}

impl ModelSettings {
    /// Lays the environment, and then `--model`, over the files' tiers.
    pub(super) fn override_tiers(&mut self, env: &Env, option: Option<&str>) {
        for (tier, models) in TIERS.iter().zip(&mut self.tiers) {
            let own = env.get(&format!("MOOT_MODEL_{}", tier.to_uppercase()));
            if let Some(list) = option.or(own).or(env.get("MOOT_MODEL")) {
                *models = list.split(',').map(|model| model.trim().to_owned()).collect();
            }
        }
    }
}
