//! Settings. The command line wins over the environment, then the repository's file, then the user's file.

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
mod values;

pub use checks::{CheckKind, NamedCheck};
pub use env::Env;
pub use file::{Origin, REPOSITORY_FILE, home, repository_file};
pub use forges::ForgeHost;
pub use lint::{LintLevel, LintLevels};
pub use models::{Api, ModelSettings, PROGRAMS, Rates};
pub use sandbox::{SandboxChoice, SandboxSettings};
pub use search::{SearchKind, SearchService};
pub use settings::{Config, Overrides};
pub use values::http_url;
