//! Lists a clone's remotes, and fetches commits from them.

use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;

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
        match (missing(), remote) {
            (missing, _) if missing.is_empty() => return true,
            (missing, Some(remote)) => {
                fetch(git, remote, if by_id { &missing } else { std::slice::from_ref(&by_ref) }).await
            }
            (_, None) => return false,
        }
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
