//! Settings, from options, the environment, the repository's file and the user's, in that order.

mod checks;
mod defaults;
mod env;
mod file;
mod forges;
mod lint;
mod models;
mod sandbox;
mod search;
mod settings;

pub use checks::{CheckKind, NamedCheck};
pub use env::Env;
pub use file::{Origin, REPOSITORY_FILE, home, of_repository};
pub use forges::ForgeHost;
pub use lint::{LintLevel, LintLevels};
pub use models::{Api, ModelSettings, PROGRAMS, Rates};
pub use sandbox::{SandboxChoice, SandboxSettings};
pub use search::{SearchKind, SearchService};
pub use settings::{Config, Overrides};
