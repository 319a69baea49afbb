//! Reads files from a request's base revision, which is trusted because the request cannot change it.

use std::path::Path;

use super::address::Address;
use super::load::is_normalized;
use super::{Forge, ForgeError, Forges, Request, ResultExt, ci};
use crate::external::model::Notify;
use crate::external::workspace::{Git, remotes};
use crate::review::Project;

pub struct Base {
    /// Whether the checkout is the request's repository or a fork of it, and so may contain the request's files.
    pub is_checked_out: bool,
    /// Whether the CI job runs for this request.
    pub is_of_job: bool,
    revision: Result<Revision, ForgeError>,
}

enum Revision {
    InClone(Git, String),
    OnForge(Forge, String),
}

impl Base {
    /// The base of the CI job's request, or else of the first request that `words` names. `None` if there is none.
    pub async fn find(forges: &Forges, dir: &Path, words: &[&str], notify: &Notify) -> Option<Self> {
        let of_job = forges.job_request(dir).ok().flatten();
        let is_job = of_job.is_some();
        let Address { project, number } =
            of_job.or_else(|| words.iter().find_map(|word| forges.locate(dir, word).ok()?))?;
        let git = Git::find(dir).ok().flatten();
        let remote = git.as_ref().and_then(|git| forges.remote_of(git, &project));
        let is_clone = is_job || git.as_ref().is_some_and(|git| is_clone_or_fork(forges, git, &project));

        let forge = forges.connect(&project, notify).await;
        let Request { base, head, .. } = match forge.request(number).await {
            Ok(request) => request,
            Err(error) => {
                // A job without a token may still have fetched the base branch.
                let branch = forges.job.as_ref().filter(|_| is_job).and_then(|job| job.base_branch.as_ref());
                let fetched = git.as_ref().zip(branch).and_then(|(git, branch)| {
                    let commit = git.fetched(remote.as_deref().unwrap_or("origin"), branch)?;
                    Some(Revision::InClone(git.clone(), commit))
                });
                let error = branch.into_iter().fold(error, |error, branch| ci::with_fetch_hint(error, branch));
                return Some(Self { is_checked_out: is_clone, is_of_job: is_job, revision: fetched.ok_or(error) });
            }
        };
        let is_checked_out = is_clone || git.as_ref().is_some_and(|git| git.has(&base.sha) || git.has(&head.sha));
        let branch = format!("refs/heads/{}", base.name);
        let revision = match git {
            Some(git) if remotes::obtain(&git, &[&base.sha], remote.as_deref(), &branch).await => {
                Revision::InClone(git, base.sha)
            }
            _ => Revision::OnForge(forge, if base.sha.is_empty() { base.name } else { base.sha }),
        };
        Some(Self { is_checked_out, is_of_job: is_job, revision: Ok(revision) })
    }

    /// Returns `None` if the base has no such file.
    pub async fn file(&self, path: &str) -> Result<Option<Vec<u8>>, ForgeError> {
        match self.revision.as_ref().map_err(Clone::clone)? {
            _ if !is_normalized(path) => Ok(None),
            Revision::InClone(git, commit) => Ok(git.file_at(commit, path)?),
            Revision::OnForge(forge, commit) => forge.blob(commit, path).await.found(),
        }
    }
}

/// Whether a remote has the repository's name, which makes it that repository or probably a fork.
fn is_clone_or_fork(forges: &Forges, git: &Git, project: &Project) -> bool {
    let name = |project: &Project| project.path.rsplit('/').next().map(str::to_lowercase);
    let remotes = forges.remotes(git, Some(project.forge)).unwrap_or_default();
    remotes.iter().any(|(_, remote)| name(remote) == name(project))
}
