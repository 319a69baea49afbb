//! Lists a clone's remotes, and fetches commits from them.

use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;
use url::Url;

use super::Result;
use super::git::{self, Git, is_id};

const FETCH_TIMEOUT: Duration = Duration::from_secs(5 * 60);

/// What is checked out.
pub struct Position {
    /// `None` on a detached head.
    pub branch: Option<String>,
    pub commit: Option<String>,
    pub push_remote: Option<String>,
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

impl Remote {
    pub(super) fn main(git: &Git) -> Result<Option<Self>> {
        let Some(name) = main_remote(git)? else { return Ok(None) };
        Ok(git.ask(&["remote", "get-url", "--", &name])?.map(|url| Self::parse(&url)))
    }

    pub(super) fn parse(written: &str) -> Self {
        if let Some((scheme, rest)) = written.split_once("://") {
            // Split by hand, because a password may contain characters that no URL parser accepts.
            let (user, place) = rest.rsplit_once('@').unwrap_or(("", rest));
            let place = place.split(['?', '#']).next().unwrap_or_default();
            let keeps_user = scheme == "ssh" && !user.is_empty() && !user.contains(':');
            let url = if keeps_user { format!("{scheme}://{user}@{place}") } else { format!("{scheme}://{place}") };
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

/// Each remote's name and URL. If `insteadOf` rewrites the URL, the remote is listed with both.
pub fn remote_urls(git: &Git) -> Result<Vec<(String, String)>> {
    let mut urls = Vec::new();
    for name in git.ask(&["remote"])?.unwrap_or_default().lines() {
        let written = git.ask(&["config", "--get", &format!("remote.{name}.url")])?;
        let used = git.ask(&["remote", "get-url", "--", name])?.filter(|used| Some(used) != written.as_ref());
        urls.extend(written.into_iter().chain(used).map(|url| (name.to_owned(), url)));
    }
    Ok(urls)
}

pub fn position(git: &Git) -> Result<Position> {
    let branch = Some(git.branch()?).filter(|branch| branch != "HEAD");
    let pushed_to = |branch| git.ask(&["config", "--get", &format!("branch.{branch}.pushRemote")]);
    let push_remote = branch.as_ref().map(pushed_to).transpose()?.flatten();
    let push_remote = push_remote.or(git.ask(&["config", "--get", "remote.pushDefault"])?);
    Ok(Position { branch, commit: git.commit("HEAD")?, push_remote })
}

/// `origin`, or else the first remote.
pub(super) fn main_remote(git: &Git) -> Result<Option<String>> {
    let names = git.ask(&["remote"])?.unwrap_or_default();
    Ok(names.lines().find(|name| *name == "origin").or(names.lines().next()).map(String::from))
}

/// Makes sure that the repository has these commits, and returns whether it does. Missing ones are fetched from
/// `remote`: by id, or else through `by_ref`. Only objects are added; no ref, index or file changes.
pub async fn obtain(git: &Git, commits: &[&str], remote: Option<&str>, by_ref: &str) -> bool {
    if !commits.iter().all(|id| is_id(id)) {
        return false;
    }
    let missing = || commits.iter().copied().filter(|id| !git.has(id)).collect::<Vec<_>>();
    for by_id in [true, false] {
        let missing = missing();
        let Some(remote) = remote.filter(|_| !missing.is_empty()) else { return missing.is_empty() };
        fetch(git, remote, if by_id { &missing } else { std::slice::from_ref(&by_ref) }).await;
    }
    missing().is_empty()
}

async fn fetch(git: &Git, remote: &str, wanted: &[&str]) {
    let mut command = Command::from(git::program(&git.root));
    command.args([
        "fetch",
        "--quiet",
        "--no-tags",
        "--no-prune",
        "--no-write-fetch-head",
        "--no-recurse-submodules",
        "--refmap=",
    ]);
    // Without this, a shallow clone would get the whole history.
    command.args(git.is_shallow().unwrap_or(false).then_some("--depth=1"));
    command.arg("--").arg(remote).args(wanted).env("GCM_INTERACTIVE", "never");
    command.stdout(Stdio::null()).stderr(Stdio::null()).kill_on_drop(true);
    let _ = tokio::time::timeout(FETCH_TIMEOUT, command.status()).await;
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
