//! Loads the change of a pull or merge request.

mod issues;
mod rebuild;
mod snapshot;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::address::Address;
use super::{Features, Forge, ForgeError, Forges, Request, ci};
use crate::external::model::{Notice, Notify};
use crate::external::workspace::{self, Frozen, Git, Loaded, remotes};
use crate::review::failure::Failure;
use crate::review::{Change, ChangeInfo, ChangeKind, ChangedFile, FileStatus, Globs, Hunk, Pull, Revision, Snapshot};
use crate::util::blocking::blocking;
use snapshot::ForgeSnapshot;
pub(super) use snapshot::is_normalized;

/// How many times the request is read if it keeps changing during the read.
const MAX_READS: u32 = 4;

/// Loads any target: a request from its forge, and anything else from the checkout.
pub async fn load(forges: &Forges, mut options: workspace::Request, notify: &Notify) -> Result<Loaded, ForgeError> {
    let is_branch = options.target.iter().all(|target| target == "branch");
    let is_local = options.base.is_some() || options.reading == Some(workspace::Reading::Paths);
    let address = forges.request_of(&options.dir, &options.target, is_local)?;
    let Some(address) = address else { return Ok(blocking(|| workspace::load(options)).await?) };
    let error = match load_request(forges, &address, &options, notify).await {
        Err(error) if is_branch => error,
        loaded => return loaded,
    };
    // A CI job without a token can still review its checkout.
    let Some(base) = forges.job.as_ref().and_then(|job| job.base_branch.clone()) else { return Err(error) };
    options.base = Some(base.clone());
    // If the base branch itself is checked out, the diff is empty. That must not be reported as nothing to review.
    let local = blocking(|| workspace::load(options)).await.ok();
    let Some(loaded) = local.filter(|loaded| !loaded.change.files.is_empty()) else {
        return Err(ci::with_fetch_hint(error, &base));
    };
    notify(Notice::Warning(format!(
        "the checkout was compared with `{base}`, since the request cannot be read: {error}"
    )));
    Ok(loaded)
}

/// Restores a saved change. A change that was loaded through a forge's API reads its files from the forge again.
pub fn thaw(forges: &Forges, frozen: Frozen) -> Result<Arc<Change>, Failure> {
    match frozen.hosted().map(|(pull, files)| ForgeSnapshot::new(forges, pull, files.iter().map(Arc::as_ref))) {
        Some(snapshot) => Ok(frozen.over(Arc::new(snapshot))),
        None => workspace::thaw(frozen),
    }
}

async fn load_request(
    forges: &Forges,
    address: &Address,
    options: &workspace::Request,
    notify: &Notify,
) -> Result<Loaded, ForgeError> {
    let forge = forges.connect(&address.project, notify).await;
    let (request, listed) = read(&forge, address.number).await?;
    let is_complete = listed.as_ref().is_ok_and(|files| request.files.is_some_and(|count| files.len() >= count));
    let mut incomplete_reason = (!is_complete).then(|| match &listed {
        Ok(files) => format!("the forge lists only {} of the changed files", files.len()),
        Err(error) => format!("the changed files could not be listed: {error}"),
    });
    let exclude = Globs::new(&options.exclude).map_err(Failure::from)?;
    let mut files = listed.unwrap_or_default();
    let mut excluded: Vec<_> = files.extract_if(.., |file| exclude.matches(&file.path)).map(|it| it.path).collect();
    let shown: HashSet<_> = files.iter().filter(|file| !file.unread).map(|file| file.path.clone()).collect();

    let (issues, mut unread) = issues::closed_by(&forge, &address.project, &request.description).await;
    let mut pull = Pull { issues, ..request.pull(&address.project) };
    let found_base = forge.merge_base(&request).await.map(|commit| pull.merge_base = commit);
    let mut about = ChangeInfo {
        title: request.title,
        description: request.description,
        author: request.author,
        base: Revision::commit(request.base.name, &pull.merge_base),
        head: Revision::commit(request.head.name, &pull.reviewed),
        ..ChangeInfo::new(ChangeKind::Pull)
    };
    let (snapshot, warnings): (Arc<dyn Snapshot>, _) = match from_clone(forges, &pull, &about, options).await {
        Some(local) => {
            files = combine(files, &local.change);
            if files.iter().any(|file| file.unread) {
                unread.extend(local.unread);
            }
            about = local.change.info.clone();
            (local.change.snapshot, local.warnings)
        }
        None => {
            let missing = match found_base {
                Ok(()) => {
                    if rebuild::list_from_trees(&forge, &pull, &mut files, !is_complete).await {
                        incomplete_reason = None;
                        excluded.extend(files.extract_if(.., |file| exclude.matches(&file.path)).map(|it| it.path));
                    }
                    workspace::check_files(files.len())?;
                    rebuild::diffs(&forge, &pull, &mut files).await
                }
                // Without the merge base, a rebuilt diff would include work that is not part of the request.
                Err(error) => Vec::from_iter(rebuild::unread_message(&files, &error)),
            };
            let gaps: Vec<_> = incomplete_reason.into_iter().chain(missing).collect();
            pull.has_diff = gaps.is_empty() || files.iter().any(|file| !file.unread);
            unread.extend(gaps);
            let (rules, warnings) = rebuild::survey(&forge, &pull, &mut files, &mut unread).await;
            about.instructions = rules.into();
            (Arc::new(ForgeSnapshot::new(forges, &pull, &files)), warnings)
        }
    };
    pull.unshown = files.iter().map(|file| file.path.clone()).filter(|path| !shown.contains(path)).collect();
    about.exclude(excluded);
    about.pull = Some(Arc::new(pull));
    Ok(Loaded { change: Change::new(about, files, snapshot), unread, warnings })
}

/// Loads the change from the local clone, if that is a clone of this repository and has or can fetch the commits.
async fn from_clone(forges: &Forges, pull: &Pull, about: &ChangeInfo, options: &workspace::Request) -> Option<Loaded> {
    let git = Git::find(&options.dir).ok()??;
    let remote = forges.remote_of(&git, &pull.project);
    let head_ref = format!("{}/{}/head", Features::of(pull.project.forge).refs, pull.number);
    remotes::obtain(&git, &[&pull.reviewed, &pull.merge_base], remote.as_deref(), &head_ref).await.then_some(())?;
    let dir = options.dir.clone();
    let about = about.clone();
    let exclude = options.exclude.clone();
    blocking(move || workspace::between(&dir, about, exclude)).await.ok()
}

/// Reads the request and its files, and retries until both belong to the same head commit.
async fn read(forge: &Forge, number: u64) -> Result<(Request, Result<Vec<ChangedFile>, ForgeError>), ForgeError> {
    let mut request = forge.request(number).await?;
    for reading in 1..=MAX_READS {
        let files = forge.files(number).await;
        let after = forge.request(number).await?;
        // GitLab reports no base until it has computed the diff.
        if after.head == request.head && !request.base.sha.is_empty() {
            return Ok((request, files));
        }
        tokio::time::sleep(crate::external::net::backoff(reading * 2)).await;
        request = after;
    }
    Err(ForgeError::refused(format!("{} is still changing, or its diff is not ready", request.url))
        .hint("run again in a moment"))
}

/// Uses git's version of each file, except where the forge's hunks differ, because comments must fit the forge's diff.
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
