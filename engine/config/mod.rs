//! Settings, from options, the environment, the repository's file and the user's, in that order.

mod env;
mod models;

use std::path::PathBuf;

pub use env::Env;
pub use models::{Api, ModelSetting, ModelSettings, ProviderSetting, Rates, TIERS};

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub env: Env,
    pub jobs: Option<usize>,
    pub models: ModelSettings,
}

/// What the command line says.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub model: Option<String>,
    pub jobs: Option<usize>,
}

impl Config {
    /// Options and the environment alone.
    pub fn without_files(env: Env, overrides: &Overrides) -> Self {
        Self { env, ..Self::default() }.overridden(overrides)
    }

    fn overridden(mut self, overrides: &Overrides) -> Self {
        self.models.override_tiers(&self.env, overrides.model.as_deref());
        self.jobs = overrides.jobs.or(self.jobs);
        self
    }
}

/// The folder of the user's configuration and the store. `None` where not even a home folder is known.
pub fn home(env: &Env) -> Option<PathBuf> {
    let usual = || match std::env::consts::OS {
        "windows" => env.path("APPDATA"),
        "macos" => Some(env.path("HOME")?.join("Library/Application Support")),
        _ => env.path("XDG_DATA_HOME").or_else(|| Some(env.path("HOME")?.join(".local/share"))),
    };
    env.path("MOOT_HOME").or_else(|| Some(usual()?.join("moot")))
}
