//! The revision that a request is to be merged into. The request cannot alter it, so it says how to review.

use std::path::Path;
use std::sync::Arc;

use super::address::Address;
use super::load::is_plain;
use super::{Absence, Forge, ForgeError, Forges, ci};
use crate::external::model::Notify;
use crate::external::workspace::Git;
use crate::review::Project;

pub struct Base {
    /// Whether the checkout is of the request's repository or of a fork, and so may hold the request's files.
    pub is_checked_out: bool,
    /// Whether the request is the one that the CI job runs for.
    pub is_of_job: bool,
    revision: Result<Revision, ForgeError>,
}

enum Revision {
    InClone(Git, String),
    OnForge(Arc<dyn Forge>, String),
}

impl Forges {
    /// The base of the CI job's request, or else of the first that one of these words names. Where there is no
    /// request, no forge is asked.
    pub async fn base(&self, dir: &Path, words: &[&str], notify: &Notify) -> Option<Base> {
        let of_job = self.job_request(dir).ok().flatten();
        let is_job = of_job.is_some();
        let Address { project, number } =
            of_job.or_else(|| words.iter().find_map(|word| self.locate(dir, word).ok()?))?;
        let git = Git::find(dir).ok().flatten();
        let remote = git.as_ref().and_then(|git| self.remote_of(git, &project));
        let is_clone = is_job || git.as_ref().is_some_and(|git| self.has_namesake(git, &project));

        let forge = self.connect(&project, notify).await;
        let request = match forge.request(number).await {
            Ok(request) => request,
            Err(error) => {
                // A job without a token may still have fetched the base branch.
                let branch = self.job.as_ref().filter(|_| is_job).and_then(|job| job.base_branch.as_ref());
                let fetched = git.as_ref().zip(branch).and_then(|(git, branch)| {
                    let commit = git.fetched(remote.as_deref().unwrap_or("origin"), branch)?;
                    Some(Revision::InClone(git.clone(), commit))
                });
                let error = branch.into_iter().fold(error, |error, branch| ci::or_fetch(error, branch));
                return Some(Base { is_checked_out: is_clone, is_of_job: is_job, revision: fetched.ok_or(error) });
            }
        };
        let base = request.base;
        let head = request.head;
        let is_checked_out = is_clone || git.as_ref().is_some_and(|git| git.has(&base.sha) || git.has(&head.sha));
        let branch = format!("refs/heads/{}", base.name);
        let revision = match git {
            Some(git) if git.obtain(&[&base.sha], remote.as_deref(), &branch).await => Revision::InClone(git, base.sha),
            _ => Revision::OnForge(forge, if base.sha.is_empty() { base.name } else { base.sha }),
        };
        Some(Base { is_checked_out, is_of_job: is_job, revision: Ok(revision) })
    }

    /// Whether a remote is this repository, or by its name a fork of it.
    fn has_namesake(&self, git: &Git, project: &Project) -> bool {
        let name = |project: &Project| project.path.rsplit('/').next().map(str::to_lowercase);
        self.remotes(git, Some(project.forge))
            .unwrap_or_default()
            .iter()
            .any(|(_, remote)| name(remote) == name(project))
    }
}

impl Base {
    /// `None` where the base has no such file.
    pub async fn file(&self, path: &str) -> Result<Option<Vec<u8>>, ForgeError> {
        match self.revision.as_ref().map_err(Clone::clone)? {
            _ if !is_plain(path) => Ok(None),
            Revision::InClone(git, commit) => Ok(git.file_at(commit, path)?),
            Revision::OnForge(forge, commit) => forge.blob(commit, path).await.found(),
        }
    }
}
