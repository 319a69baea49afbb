//! Settings, from options, the environment, the repository's file and the user's, in that order.

mod env;

use std::path::PathBuf;

pub use env::Env;

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub env: Env,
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
