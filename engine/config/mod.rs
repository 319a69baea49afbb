//! Settings, from options, the environment, the repository's file and the user's, in that order.

mod defaults;
mod env;
mod file;
mod forges;
mod models;
mod settings;

pub use defaults::WorkflowDefault;
pub use env::Env;
pub use file::{Origin, REPOSITORY_FILE, home};
pub use forges::ForgeHost;
pub use models::{Api, ModelSettings, Rates, TIERS, split_model};
pub use settings::{Config, Overrides};
