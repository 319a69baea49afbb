//! A clone's remotes, and commits from them.

use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;

use super::Result;
use super::git::{self, Git};

const FETCH_TIMEOUT: Duration = Duration::from_secs(5 * 60);

/// What is checked out.
pub struct Position {
    /// `None` on a detached head.
    pub branch: Option<String>,
    pub commit: Option<String>,
    pub push_remote: Option<String>,
}

impl Git {
    /// By name. A remote is listed as it is written, and again as `insteadOf` rewrites it.
    pub fn remote_urls(&self) -> Result<Vec<(String, String)>> {
        let mut urls = Vec::new();
        for name in self.ask(&["remote"])?.unwrap_or_default().lines() {
            let written = self.ask(&["config", "--get", &format!("remote.{name}.url")])?;
            let used = self.ask(&["remote", "get-url", "--", name])?.filter(|used| Some(used) != written.as_ref());
            urls.extend(written.into_iter().chain(used).map(|url| (name.to_owned(), url)));
        }
        Ok(urls)
    }

    pub fn position(&self) -> Result<Position> {
        let branch = Some(self.branch()?).filter(|branch| branch != "HEAD");
        let pushed_to = |branch| self.ask(&["config", "--get", &format!("branch.{branch}.pushRemote")]);
        let push_remote = branch.as_ref().map(pushed_to).transpose()?.flatten();
        let push_remote = push_remote.or(self.ask(&["config", "--get", "remote.pushDefault"])?);
        Ok(Position { branch, commit: self.commit("HEAD")?, push_remote })
    }

    /// Whether the repository has these commits, if need be after fetching them from `remote`: by their ids, or else
    /// through `by_ref`. Only objects are added. No ref, index or file changes.
    pub async fn obtain(&self, commits: &[&str], remote: Option<&str>, by_ref: &str) -> bool {
        if !commits.iter().all(|id| is_id(id)) {
            return false;
        }
        let missing = || commits.iter().copied().filter(|id| !self.has(id)).collect::<Vec<_>>();
        for by_id in [true, false] {
            match (missing(), remote) {
                (missing, _) if missing.is_empty() => return true,
                (missing, Some(remote)) => {
                    self.fetch(remote, if by_id { &missing } else { std::slice::from_ref(&by_ref) }).await
                }
                (_, None) => return false,
            }
        }
        missing().is_empty()
    }

    /// The commit that a remote's branch was at when it was last fetched.
    pub fn fetched(&self, remote: &str, branch: &str) -> Option<String> {
        self.commit(&format!("refs/remotes/{remote}/{branch}")).ok()?
    }

    pub fn has(&self, commit: &str) -> bool {
        let mut command = git::program(&self.root);
        command.env("GIT_NO_LAZY_FETCH", "1").args(["cat-file", "-e", &format!("{commit}^{{tree}}")]);
        is_id(commit) && command.output().is_ok_and(|output| output.status.success())
    }

    async fn fetch(&self, remote: &str, wanted: &[&str]) {
        let mut command = Command::from(git::program(&self.root));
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
        command.args(self.is_shallow().unwrap_or(false).then_some("--depth=1"));
        command.arg("--").arg(remote).args(wanted).env("GCM_INTERACTIVE", "never");
        command.stdout(Stdio::null()).stderr(Stdio::null()).kill_on_drop(true);
        let _ = tokio::time::timeout(FETCH_TIMEOUT, command.status()).await;
    }
}

fn is_id(text: &str) -> bool {
    text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
