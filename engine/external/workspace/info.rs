//! Collects facts about a checkout: its branch, uncommitted files and remote.

use std::path::{Path, PathBuf};

use url::Url;

use super::default_branch::default_base;
use super::git::{self, Git};
use super::{Result, remotes};
use crate::review::encoding;

#[derive(Debug)]
pub struct Info {
    pub root: PathBuf,
    pub main_root: PathBuf,
    pub branch: String,
    pub head: Option<String>,
    pub default_branch: Option<String>,
    pub dirty: Vec<String>,
    pub remote: Option<Remote>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Remote {
    /// Without credentials.
    pub url: String,
    pub host: Option<String>,
    /// Includes subgroups, as in `group/team`.
    pub owner: Option<String>,
    pub name: Option<String>,
}

impl Info {
    /// `None` where `dir` is not in a git working tree.
    pub fn of(dir: &Path) -> Result<Option<Self>> {
        let Some(git) = Git::with_worktree(dir)? else { return Ok(None) };
        let ((status, remote), (head, base)) =
            git::both(|| (git.status(), Remote::main(&git)), || (git.head(), default_base(&git)));
        let status = status?;
        let (branch, head) = head?;
        let mut dirty: Vec<String> =
            git::records(&status).filter_map(|entry| entry.get(3..)).map(encoding::path).collect();
        dirty.sort();
        dirty.dedup();
        Ok(Some(Self {
            branch,
            head,
            default_branch: base?.map(|base| base.name),
            dirty,
            remote: remote?,
            main_root: git.main_root().into(),
            root: git.root,
        }))
    }
}

impl Remote {
    fn main(git: &Git) -> Result<Option<Self>> {
        let Some(name) = remotes::main_remote(git)? else { return Ok(None) };
        Ok(git.ask(&["remote", "get-url", "--", &name])?.map(|url| Self::parse(&url)))
    }

    pub(super) fn parse(written: &str) -> Self {
        if let Some((scheme, rest)) = written.split_once("://") {
            // Split by hand, because a password may contain characters that no URL parser accepts.
            let (user, place) = rest.rsplit_once('@').unwrap_or(("", rest));
            let place = place.split(['?', '#']).next().unwrap_or_default();
            let user = if scheme == "ssh" && !user.is_empty() && !user.contains(':') {
                format!("{user}@")
            } else {
                String::new()
            };
            let url = format!("{scheme}://{user}{place}");
            return match Url::parse(&url).ok().as_ref().and_then(|parsed| Some((parsed.host_str()?, parsed.path()))) {
                Some((host, path)) => Self::hosted(url, host, path),
                None => Self { url, ..Self::default() },
            };
        }
        // `git@host:owner/name`, but not a local path or a drive letter.
        match written.split_once(':').filter(|(login, _)| login.len() > 1 && !login.contains('/')) {
            Some((login, path)) => Self::hosted(written.into(), login.rsplit('@').next().unwrap_or(login), path),
            None => Self { url: written.into(), ..Self::default() },
        }
    }

    fn hosted(url: String, host: &str, path: &str) -> Self {
        let path = path.trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        let (owner, name) = path.rsplit_once('/').map_or((None, path), |(owner, name)| (Some(owner.into()), name));
        Self { url, host: Some(host.to_lowercase()), owner, name: Some(name.into()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_is_taken_apart_and_loses_its_credentials() {
        for (written, url) in [
            ("https://me:p/a@ss@git.test/a/b/c.git", "https://git.test/a/b/c.git"),
            ("https://token@git.test:8443/a/b/c/?private_token=x", "https://git.test:8443/a/b/c/"),
            ("ssh://git@git.test:22/a/b/c.git", "ssh://git@git.test:22/a/b/c.git"),
            ("git@git.test:a/b/c.git", "git@git.test:a/b/c.git"),
        ] {
            let [host, owner, name] = ["git.test", "a/b", "c"].map(|text| Some(text.to_owned()));
            assert_eq!(Remote::parse(written), Remote { url: url.into(), host, owner, name });
        }
        assert_eq!(Remote::parse("../a:b/c.git").host, None);
    }
}
