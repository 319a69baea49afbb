//! The two configuration files: where they are, and how far each is trusted.

use std::fmt::Display;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use super::Env;
use crate::language::syntax::{Diagnostics, Entry, Name, Reader, Source, SourceError, Span};
use crate::util::platform;

/// From the root of the repository.
pub const REPOSITORY_FILE: &str = ".moot/config.kdl";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    User,
    /// Written by whoever can commit to the code under review.
    Repository,
}

impl Origin {
    /// Whether this file may do `what` ("name a host"). Where it may not, that is reported.
    pub(super) fn may(self, what: &str, span: &Span, diagnostics: &mut Diagnostics) -> bool {
        if self == Self::Repository {
            diagnostics
                .error(span, format!("a repository's configuration cannot {what}"))
                .hint("move this to your own configuration, config.kdl in MOOT_HOME");
        }
        self == Self::User
    }
}

/// The folder of the user's configuration and the store. `None` where not even a home folder is known.
pub fn home(env: &Env) -> Option<PathBuf> {
    env.path("MOOT_HOME").or_else(|| Some(platform::data_folder(|name| env.path(name))?.join("moot")))
}

pub(super) fn of_user(env: &Env) -> Result<Option<Arc<Source>>, Diagnostics> {
    home(env).map_or(Ok(None), |home| read(&home.join("config.kdl")))
}

/// Outside git, `dir` itself counts as the repository.
pub fn of_repository(dir: &Path) -> Result<Option<Arc<Source>>, Diagnostics> {
    let dir = dir.canonicalize().or_else(|_| path::absolute(dir)).unwrap_or_else(|_| dir.into());
    let root = platform::repository_root(&dir).unwrap_or(&dir);
    let path = root.join(REPOSITORY_FILE);
    // A diagnostic would print lines of whatever the link points at.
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

pub(super) fn positive<T: TryFrom<i128>>(reader: &mut Reader, entry: &Entry) -> Option<T> {
    let number = reader.expect(entry, "a whole number", |value| value.as_integer())?;
    let number = (1..=i128::from(u32::MAX)).contains(&number).then(|| number.try_into().ok()).flatten();
    if number.is_none() {
        let message = format!("`{}` is out of range", entry.span.text());
        reader.diagnostics.error(&entry.span, message).hint(format!("write a number from 1 to {}", u32::MAX));
    }
    number
}

/// A property that names the environment variable which holds a secret.
pub(super) fn variable(reader: &mut Reader, key: &'static str, secret: &str) -> Option<Name> {
    let name = reader.text(key)?;
    if name.text.is_empty() || !name.text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        let hint = format!("name the variable that holds the {secret}");
        reader.diagnostics.error(&name.span, "this is not the name of a variable").hint(hint);
    }
    Some(name)
}
