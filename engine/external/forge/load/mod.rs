//! From a target to the change of a pull or merge request.

mod issues;
mod rebuild;
mod snapshot;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::address::{Address, Reference};
use super::{Forge, ForgeError, ForgeErrorKind, Forges, Request, Traits, ci};
use crate::external::model::{Notice, Notify};
use crate::external::workspace::{self, Frozen, Git, Loaded, WorkspaceError};
use crate::review::{About, Change, ChangeKind, ChangedFile, FileStatus, Globs, Hunk, Pull, Revision, Snapshot};
use snapshot::Hosted;
pub(super) use snapshot::is_plain;

/// How often the request is read again because it changed meanwhile.
const MOST_READINGS: u32 = 4;

impl Forges {
    /// The request that a target names, if it names one. In a CI job for a request, `branch` does.
    pub fn locate(&self, dir: &Path, target: &str) -> Result<Option<Address>, ForgeError> {
        let (number, forge) = match Reference::parse(target, &self.hosts)? {
            None if target == "branch" => return self.job_request(dir),
            None => return Ok(None),
            Some(Reference::Address(address)) => return Ok(Some(address)),
            Some(Reference::Number(number, forge)) => (number, forge),
        };
        let remotes = Git::find(dir)?.map(|git| self.remotes(&git, forge)).transpose()?.unwrap_or_default();
        let project = remotes.into_iter().next().map(|(_, project)| project).or_else(|| self.job.as_ref()?.project());
        let project = project.ok_or_else(|| {
            ForgeError::usage(format!("`{target}` needs a clone with a remote on a known forge"))
                .hint("give the request's URL, or name the remote's host in GH_HOST, GITLAB_HOST or GITEA_HOST")
        })?;
        Ok(Some(Address { project, number }))
    }

    /// The request that [`Self::load`] would read from its forge. `is_local` keeps `branch` to the checkout.
    pub fn request_of(&self, dir: &Path, target: &[String], is_local: bool) -> Result<Option<Address>, ForgeError> {
        let target = match target {
            [] => "branch",
            [target] => target,
            _ => "",
        };
        if is_local && target == "branch" { Ok(None) } else { self.locate(dir, target) }
    }

    /// Loads any target: a request from its forge, and all else from the checkout.
    pub async fn load(&self, mut asked: workspace::Request, notify: &Notify) -> Result<Loaded, ForgeError> {
        let is_branch = asked.target.iter().all(|target| target == "branch");
        let is_local = asked.base.is_some() || asked.reading == Some(workspace::Reading::Paths);
        let address = self.request_of(&asked.dir, &asked.target, is_local)?;
        let Some(address) = address else { return blocking(|| workspace::load(asked)).await };
        let error = match self.load_request(&address, &asked, notify).await {
            Err(error) if is_branch => error,
            loaded => return loaded,
        };
        // A job without a token can still review what it has checked out.
        let Some(base) = self.job.as_ref().and_then(|job| job.base_branch.clone()) else { return Err(error) };
        asked.base = Some(base.clone());
        // A checkout of the base branch itself has no files to show, which must not read as nothing to review.
        let local = blocking(|| workspace::load(asked)).await.ok();
        let Some(loaded) = local.filter(|loaded| !loaded.change.files.is_empty()) else {
            return Err(ci::or_fetch(error, &base));
        };
        notify(Notice::Warning(format!(
            "the checkout was compared with `{base}`, since the request cannot be read: {error}"
        )));
        Ok(loaded)
    }

    /// Restores a saved change. One that was read through a forge's API reads through it again.
    pub fn thaw(&self, frozen: Frozen) -> Result<Arc<Change>, WorkspaceError> {
        match frozen.hosted().map(|(pull, files)| Hosted::new(self, pull, files.iter().map(Arc::as_ref))) {
            Some(snapshot) => Ok(frozen.over(Arc::new(snapshot))),
            None => workspace::thaw(frozen),
        }
    }

    async fn load_request(
        &self,
        address: &Address,
        asked: &workspace::Request,
        notify: &Notify,
    ) -> Result<Loaded, ForgeError> {
        let forge = self.connect(&address.project, notify).await;
        let (request, listed) = read(&*forge, address.number).await?;
        let is_complete = !request.overflows && listed.as_ref().is_ok_and(|files| files.len() >= request.files);
        let cut_short = (!is_complete).then(|| match &listed {
            Ok(files) => format!("the forge lists only {} of the changed files", files.len()),
            Err(error) => format!("the changed files could not be listed: {error}"),
        });
        let exclude = Globs::new(&asked.exclude).map_err(WorkspaceError::from)?;
        let mut files = listed.unwrap_or_default();
        let mut excluded: Vec<_> = files.extract_if(.., |file| exclude.matches(&file.path)).map(|it| it.path).collect();
        let shown: HashSet<_> = files.iter().filter(|file| !file.unread).map(|file| file.path.clone()).collect();

        let (issues, mut unread) = issues::closed_by(&*forge, &address.project, &request.description).await;
        let mut pull = Pull { issues, ..request.pull(&address.project) };
        let found_base = forge.merge_base(&request).await.map(|commit| pull.merge_base = commit);
        let mut about = About {
            title: request.title,
            description: request.description,
            author: request.author,
            base: Revision::commit(request.base.name, &pull.merge_base),
            head: Revision::commit(request.head.name, &pull.reviewed),
            ..About::new(ChangeKind::Pull)
        };
        let (snapshot, warnings): (Arc<dyn Snapshot>, _) = match self.in_clone(&pull, &about, asked).await {
            Some(local) => {
                files = combine(files, &local.change);
                if files.iter().any(|file| file.unread) {
                    unread.extend(local.unread);
                }
                about = local.change.about();
                (local.change.snapshot, local.warnings)
            }
            None => {
                let gaps = match found_base {
                    Ok(()) => rebuild::complete(&*forge, &pull, &mut files, cut_short, &exclude, &mut excluded).await?,
                    // Against any other commit, a rebuilt diff would show work that is not the request's.
                    Err(error) => cut_short.into_iter().chain(rebuild::given_up(&files, &error)).collect(),
                };
                pull.has_diff = gaps.is_empty() || files.iter().any(|file| !file.unread);
                unread.extend(gaps);
                let (rules, warnings) = rebuild::survey(&*forge, &pull, &mut files, &mut unread).await;
                about.instructions = rules.into();
                (Arc::new(Hosted::new(self, &pull, &files)), warnings)
            }
        };
        pull.unshown = files.iter().map(|file| file.path.clone()).filter(|path| !shown.contains(path)).collect();
        about.exclude(excluded);
        about.pull = Some(Arc::new(pull));
        Ok(Loaded { change: Change::new(about, files, snapshot), unread, warnings })
    }

    /// The change as the local clone has it, if that is a clone of this repository and has or can get the commits.
    async fn in_clone(&self, pull: &Pull, about: &About, asked: &workspace::Request) -> Option<Loaded> {
        let git = Git::find(&asked.dir).ok()??;
        let remote = self.remote_of(&git, &pull.project);
        let head_ref = format!("{}/{}/head", Traits::of(pull.project.forge).refs, pull.number);
        git.obtain(&[&pull.reviewed, &pull.merge_base], remote.as_deref(), &head_ref).await.then_some(())?;
        let dir = asked.dir.clone();
        let about = about.clone();
        let exclude = asked.exclude.clone();
        blocking(move || workspace::between(&dir, about, exclude)).await.ok()
    }
}

/// The request and its files, both of one head.
async fn read(forge: &dyn Forge, number: u64) -> Result<(Request, Result<Vec<ChangedFile>, ForgeError>), ForgeError> {
    let mut request = forge.request(number).await?;
    for reading in 1..=MOST_READINGS {
        let files = forge.files(number).await;
        let after = forge.request(number).await?;
        // GitLab names no base until it has worked out the diff.
        if after.head == request.head && !request.base.sha.is_empty() {
            return Ok((request, files));
        }
        tokio::time::sleep(crate::external::net::backoff(reading * 2)).await;
        request = after;
    }
    Err(ForgeError::refused(format!("{} is still changing, or its diff is not ready", request.url))
        .hint("run again in a moment"))
}

/// Git's files, except where the forge cuts a diff otherwise: comments must fit the forge's.
fn combine(listed: Vec<ChangedFile>, local: &Change) -> Vec<ChangedFile> {
    let numbers =
        |hunks: &[Hunk]| hunks.iter().flat_map(|hunk| &hunk.lines).map(|line| (line.old, line.new)).collect::<Vec<_>>();
    let mut rest: HashMap<_, _> = local.files.iter().map(|file| (file.path.as_str(), &**file)).collect();
    let mut files = Vec::new();
    for shown in listed.into_iter().filter(|file| !file.unread) {
        let own = rest.remove(shown.path.as_str());
        // Git may see a deletion and an addition where the forge sees a rename.
        if let Some(old) = &shown.old_path
            && rest.get(old.as_str()).is_some_and(|file| file.status == FileStatus::Deleted)
        {
            rest.remove(old.as_str());
        }
        let is_alike = |own: &&ChangedFile| {
            own.notebook || own.old_path == shown.old_path && numbers(&own.hunks) == numbers(&shown.hunks)
        };
        let generated = own.is_some_and(|own| own.generated);
        files.push(own.filter(is_alike).cloned().unwrap_or(ChangedFile { generated, ..shown }));
    }
    files.extend(rest.into_values().cloned());
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, WorkspaceError> + Send + 'static,
) -> Result<T, ForgeError> {
    let done = tokio::task::spawn_blocking(work).await;
    Ok(done.map_err(|error| ForgeError::new(ForgeErrorKind::Refused, error.to_string()))??)
}
