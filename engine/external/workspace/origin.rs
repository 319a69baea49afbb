//! Detects whether a checkout was cloned from elsewhere, and so may contain someone else's workflows.

use std::path::Path;

use super::default_branch::USUAL_NAMES;
use super::{Git, Result};

/// A git setting. Cloning does not copy settings, so only the user can have set it.
pub const TRUST_SETTING: &str = "moot.trusted";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Nothing was fetched into the repository, or the folder is outside git.
    Local,
    /// The user has set [`TRUST_SETTING`].
    Trusted,
    Clone,
    /// A clone of one branch, which need not be the default one.
    LoneBranch,
}

impl Origin {
    pub fn of(dir: &Path) -> Result<Self> {
        let Some(git) = Git::with_worktree(dir)? else { return Ok(Self::Local) };
        if git.ask(&["config", "--type=bool", TRUST_SETTING])?.as_deref() == Some("true") {
            return Ok(Self::Trusted);
        }
        let refs = git.ask(&["for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes"])?.unwrap_or_default();
        let branches: Vec<&str> = refs.lines().filter(|name| *name != "HEAD").collect();
        let wanted = git.ask(&["config", "--get-regexp", r"^remote\..*\.fetch$"])?;
        let is_partial = git.is_shallow()? || wanted.is_some_and(|wanted| !wanted.contains('*'));
        Ok(match branches[..] {
            [] | [_] if is_partial && !branches.iter().any(|name| USUAL_NAMES.contains(name)) => Self::LoneBranch,
            [] => Self::Local,
            _ => Self::Clone,
        })
    }
}

/// Whether the file exists, and is not tracked by git.
pub fn is_untracked(dir: &Path, file: &Path) -> Result<bool> {
    let (Some(git), Ok(file)) = (Git::with_worktree(dir)?, file.canonicalize()) else { return Ok(false) };
    Ok(git.ask(&["ls-files", "--others", "--", &file.to_string_lossy()])?.is_some())
}
