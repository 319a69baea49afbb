//! Pushes one commit to one branch: never by force, and never to the default branch.

use std::fmt;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;

use super::commit::{Writer, write_command};
use super::default_branch::default_base;
use super::git::{self, Git};
use super::remotes::{self, Remote};
use super::{Failure, Result, failed};
use crate::review::Change;

const TIMEOUT: Duration = Duration::from_secs(10 * 60);

/// A planned push. It displays as the preview that the user confirms.
#[derive(Clone, PartialEq, Eq)]
pub struct Push {
    pub commit: String,
    pub branch: String,
    /// The remote's name or URL.
    remote: String,
    url: String,
    /// For a request: its head commit when it was reviewed.
    reviewed: Option<String>,
    /// The commits to be pushed, one per line.
    log: String,
}

/// Works out what a push would do, without contacting a server.
pub fn plan(git: &Git, revision: &str, change: Option<&Change>) -> Result<Push> {
    let commit = git.commit(revision)?;
    let commit = commit.ok_or_else(|| failed(format!("`{revision}` is no commit here")))?;
    let request = change.and_then(|change| Some((change, change.info.pull.as_ref()?)));
    let position = remotes::position(git)?;
    let default = default_base(git)?.map(|base| base.name);
    let branch = request.map(|(change, _)| change.info.head.name.clone()).or(position.branch.clone());
    let branch = branch.ok_or_else(|| failed("not pushed: no branch is checked out").hint("check one out"))?;
    let is_base = request.is_some_and(|(change, _)| change.info.base.name == branch);
    if is_base || matches!(&*branch, "main" | "master") || default.as_ref() == Some(&branch) {
        return Err(protected(&branch));
    }

    // Only a request's branch is known to belong on the remote that it was fetched from.
    let tracked = position.branch.filter(|_| request.is_some()).map(|local| format!("branch.{local}.remote"));
    let tracked = tracked.map(|key| git.ask(&["config", "--get", &key])).transpose()?.flatten();
    let remote = position.push_remote.or(tracked.filter(|remote| remote != ".")).or(remotes::main_remote(git)?);
    let remote = remote
        .ok_or_else(|| failed("not pushed: the repository has no remote").hint("add one with `git remote add`"))?;
    let url = git.ask(&["remote", "get-url", "--push", "--", &remote])?.unwrap_or_else(|| remote.clone());

    let reviewed = request.map(|(_, pull)| pull.reviewed.clone());
    let range = reviewed.clone().or(default).map_or(commit.clone(), |start| format!("{start}..{commit}"));
    let log = |range: &str| git.ask(&["log", "-50", "--no-show-signature", "--format=%h %s", range, "--"]);
    let log = log(&range)?.or(log(&format!("{commit}^!"))?).unwrap_or_default();
    Ok(Push { commit, branch, remote, url, reviewed, log })
}

/// Returns false if the branch is already at the commit. `is_ours` recognises commits that this run has pushed.
pub async fn send(git: &Git, push: &Push, writer: &Writer, is_ours: impl Fn(&str) -> bool) -> Result<bool> {
    let Push { commit, branch, remote, url, reviewed, .. } = push;
    let name = format!("refs/heads/{branch}");
    let refs = run_on_remote(git, writer, &["ls-remote", "--symref", "--", url, "HEAD", &name]).await?;
    if refs.lines().any(|line| line == format!("ref: {name}\tHEAD")) {
        return Err(protected(branch));
    }
    let head = refs.lines().find_map(|line| line.strip_suffix(&name)?.strip_suffix('\t'));
    if head == Some(commit) {
        return Ok(false);
    }
    if let Some(reviewed) = reviewed.as_ref().filter(|it| !head.is_some_and(|head| head == *it || is_ours(head))) {
        let now = head.map_or("is not there".into(), |head| format!("has moved from {reviewed} to {head}"));
        return Err(failed(format!("not pushed: `{branch}` on {} {now}", push.remote()))
            .hint("check the request out from its own remote, and review it again"));
    }
    let refspec = format!("{commit}:{name}");
    let arguments = ["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", "--", remote, &refspec];
    run_on_remote(git, writer, &arguments).await?;
    Ok(true)
}

async fn run_on_remote(git: &Git, writer: &Writer, arguments: &[&str]) -> Result<String> {
    let mut command = Command::from(write_command(git, writer));
    command.args(arguments).env("GCM_INTERACTIVE", "never").stdin(Stdio::null()).kill_on_drop(true);
    let output = tokio::time::timeout(TIMEOUT, command.output()).await;
    let output = output.map_err(|_| failed(format!("git {} took over 10 minutes", arguments[0])))?;
    Ok(String::from_utf8_lossy(&git::stdout(arguments[0], output)?).into_owned())
}

impl Push {
    /// The remote's name or URL, without credentials.
    pub fn remote(&self) -> String {
        Remote::parse(&self.remote).url
    }
}

impl fmt::Display for Push {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { commit, branch, url, log, .. } = self;
        writeln!(f, "To {} ({}), branch `{branch}`", self.remote(), Remote::parse(url).url)?;
        writeln!(f, "A push of {commit}, without force.\n\n--- Commits, newest first ---\n{log}")
    }
}

fn protected(branch: &str) -> Failure {
    failed(format!("not pushed: `{branch}` is the default branch")).hint("work on another branch")
}
