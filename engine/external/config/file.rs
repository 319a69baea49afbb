//! Finds and reads the user's and the repository's configuration file.

use std::fmt::Display;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use super::Env;
use crate::language::syntax::{Diagnostics, Source, SourceError, Span};
use crate::util::platform;

/// The path of the repository's configuration, relative to its root.
pub const REPOSITORY_FILE: &str = ".moot/config.kdl";

/// Which file a setting comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    User,
    /// Anyone who can commit to the code under review can write this file, so it is trusted less.
    Repository,
}

impl Origin {
    /// Whether this file may do `what`, such as "name a host". Reports an error if it may not.
    pub(super) fn allows(self, what: &str, span: &Span, diagnostics: &mut Diagnostics) -> bool {
        if self == Self::Repository {
            diagnostics
                .error(span, format!("a repository's configuration cannot {what}"))
                .hint("move this to your own configuration, config.kdl in MOOT_HOME");
        }
        self == Self::User
    }
}

/// The folder that holds the user's configuration and the store. `None` if there is no home folder.
pub fn home(env: &Env) -> Option<PathBuf> {
    env.path("MOOT_HOME").or_else(|| Some(platform::data_folder(|name| env.path(name))?.join("moot")))
}

pub(super) fn user_file(env: &Env) -> Result<Option<Arc<Source>>, Diagnostics> {
    home(env).map_or(Ok(None), |home| read(&home.join("config.kdl")))
}

/// Reads the configuration of the repository that contains `dir`. Outside git, `dir` counts as the repository.
pub fn repository_file(dir: &Path) -> Result<Option<Arc<Source>>, Diagnostics> {
    let dir = dir.canonicalize().or_else(|_| path::absolute(dir)).unwrap_or_else(|_| dir.into());
    let root = platform::repository_root(&dir).unwrap_or(&dir);
    let path = root.join(REPOSITORY_FILE);
    // Refuse a link that leaves the repository, since a diagnostic would print lines of its target.
    if path.canonicalize().is_ok_and(|real| !real.starts_with(root) || real.starts_with(root.join(".git"))) {
        return Err(unreadable(&path, "it is a link that leaves the repository's files"));
    }
    read(&path)
}

fn read(path: &Path) -> Result<Option<Arc<Source>>, Diagnostics> {
    match Source::read(path) {
        Ok(source) => Ok(Some(source)),
        Err(SourceError::Missing) => Ok(None),
        Err(error) => Err(unreadable(path, error)),
    }
}

fn unreadable(path: &Path, why: impl Display) -> Diagnostics {
    let mut diagnostics = Diagnostics::default();
    let span = Source::new(&path.to_string_lossy(), "").span(0..0);
    diagnostics.error(&span, format!("cannot read the configuration: {why}"));
    diagnostics
}
