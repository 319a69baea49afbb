//! Rebuilds the diffs that a forge omits, from its trees and blobs, when there is no local clone.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use futures_util::future::{join_all, try_join};
use futures_util::{StreamExt, stream};

use super::snapshot::MAX_LISTED;
use crate::external::forge::{Forge, ForgeError, ForgeErrorKind, ResultExt};
use crate::external::workspace;
use crate::review::{ChangedFile, Classifier, Document, FileStatus, Pull, Side, generated};

/// Each file takes two API calls, and an hour's rate limit allows a few thousand.
const MAX_REBUILT: usize = 1000;
/// After this many consecutive failures, the remaining files are not requested.
const MAX_FAILURES: usize = 16;
const CONCURRENT_READS: usize = 8;
const MAX_NAMED: usize = 20;

/// Rebuilds the diffs of the unread files, and returns a message for whatever stays unread.
pub async fn diffs(forge: &Forge, pull: &Pull, files: &mut [ChangedFile]) -> Vec<String> {
    let mut causes: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let mut wanted: Vec<_> = files.iter_mut().filter(|file| file.unread).collect();
    let mut failures: usize = 0;
    // Hand-written files first, in case the limit is reached.
    wanted.sort_by_key(|file| generated::is_likely(&file.path));
    for (index, batch) in wanted.chunks_mut(CONCURRENT_READS).enumerate() {
        let skipped = if failures >= MAX_FAILURES {
            Some("the forge keeps failing".into())
        } else {
            (index * CONCURRENT_READS >= MAX_REBUILT)
                .then(|| format!("only {MAX_REBUILT} diffs are rebuilt through the API; run moot in a clone"))
        };
        if let Some(cause) = skipped {
            causes.entry(cause).or_default().extend(batch.iter().map(|file| file.path.clone()));
            continue;
        }
        let rebuilt = join_all(batch.iter().map(|file| rebuild(forge, pull, file))).await;
        for (file, rebuilt) in batch.iter_mut().zip(rebuilt) {
            match rebuilt {
                Ok(rebuilt) => {
                    **file = rebuilt;
                    failures = 0;
                }
                Err(error) => {
                    failures += usize::from(!matches!(error.kind, ForgeErrorKind::Missing | ForgeErrorKind::Limit));
                    causes.entry(error.message).or_default().push(file.path.clone());
                }
            }
        }
    }
    causes.into_iter().map(|(cause, paths)| not_read(&paths, &cause)).collect()
}

/// The message about the files that have no diff, if there are any.
pub fn unread_message(files: &[ChangedFile], error: &ForgeError) -> Option<String> {
    let paths: Vec<_> = files.iter().filter(|file| file.unread).map(|file| file.path.clone()).collect();
    (!paths.is_empty()).then(|| not_read(&paths, &error.message))
}

fn not_read(paths: &[String], cause: &str) -> String {
    let named: Vec<_> = paths.iter().take(MAX_NAMED).map(|path| format!("`{path}`")).collect();
    let more = match paths.len() - named.len() {
        0 => String::new(),
        more => format!(" and {more} more files"),
    };
    format!("the diff of {}{more} was not read: {cause}", named.join(", "))
}

/// Compares the two trees if the list of files is incomplete or has many unread renames, and returns whether it did.
/// Marks the files whose content is unchanged as read, and adds the changed files that the forge did not list.
pub async fn list_from_trees(forge: &Forge, pull: &Pull, files: &mut Vec<ChangedFile>, is_incomplete: bool) -> bool {
    let unread_renames = files.iter().filter(|file| file.unread && file.old_path.is_some()).count();
    if !is_incomplete && unread_renames <= CONCURRENT_READS {
        return false;
    }
    let trees = try_join(forge.tree(&pull.merge_base, MAX_LISTED), forge.tree(&pull.reviewed, MAX_LISTED)).await;
    let Ok((Some(old), Some(new))) = trees else { return false };
    for file in files.iter_mut() {
        file.unread &= old.get(file.path_on(Side::Old)).is_none_or(|id| Some(id) != new.get(&file.path));
    }
    if !is_incomplete {
        return true;
    }
    let renamed =
        files.iter().filter(|file| file.status == FileStatus::Renamed && !new.contains_key(file.path_on(Side::Old)));
    let listed: HashSet<&str> =
        files.iter().map(|file| &*file.path).chain(renamed.map(|file| file.path_on(Side::Old))).collect();
    let paths: BTreeSet<_> = old.keys().chain(new.keys()).filter(|path| !listed.contains(path.as_str())).collect();
    let unlisted = |path: &String| {
        let status = match (old.get(path), new.get(path)) {
            (old, new) if old == new => return None,
            (None, _) => FileStatus::Added,
            (_, None) => FileStatus::Deleted,
            _ => FileStatus::Modified,
        };
        Some(ChangedFile { unread: true, ..ChangedFile::new(path, status, Vec::new()) })
    };
    let unlisted: Vec<_> = paths.into_iter().filter_map(unlisted).collect();
    files.extend(unlisted);
    true
}

async fn rebuild(forge: &Forge, pull: &Pull, file: &ChangedFile) -> Result<ChangedFile, ForgeError> {
    let content = async |commit: &str, side, absent_when| {
        if file.status == absent_when { Ok(Vec::new()) } else { forge.blob(commit, file.path_on(side)).await }
    };
    let old = content(&pull.merge_base, Side::Old, FileStatus::Added).await?;
    let new = content(&pull.reviewed, Side::New, FileStatus::Deleted).await?;
    Ok(workspace::with_diff(ChangedFile { unread: false, binary: false, ..file.clone() }, &old, &new))
}

/// Repeats the survey until every file that it asks for is fetched. Returns the instruction files and warnings.
pub async fn survey(
    forge: &Forge,
    pull: &Pull,
    files: &mut Vec<ChangedFile>,
    unread: &mut Vec<String>,
) -> (Vec<Document>, Vec<String>) {
    let tree = forge.tree(&pull.merge_base, MAX_LISTED).await.ok().flatten();
    let listing: Option<Vec<String>> = tree.map(|tree| tree.into_keys().collect());
    let classifier = Classifier { side: Side::Old, listing: listing.as_deref(), knows_headers: false };
    let mut fetched = HashMap::<(&str, String), Option<Arc<[u8]>>>::new();
    let mut has_failed = false;
    loop {
        // A file that is not fetched yet looks absent, which may mislead the survey, so each pass starts from scratch.
        let mut surveyed = files.clone();
        let mut wanted = BTreeSet::new();
        let mut rules = classifier.run(&mut surveyed, &mut |path, side| {
            let key = (if side == Side::Old { &*pull.merge_base } else { &*pull.reviewed }, path.to_owned());
            fetched.get(&key).cloned().unwrap_or_else(|| {
                wanted.insert(key);
                None
            })
        });
        if wanted.is_empty() || has_failed {
            let unlisted = "rules in folders such as `.cursor/rules` were not read, since the forge did not list the \
                            base's files; run moot in a clone";
            rules.warnings.extend(listing.is_none().then(|| unlisted.into()));
            *files = surveyed;
            return (rules.documents, rules.warnings);
        }
        let reads: Vec<_> = (wanted.into_iter())
            .map(|(commit, path)| async move { (forge.blob(commit, &path).await.found(), (commit, path)) })
            .collect();
        let mut reads = stream::iter(reads).buffered(CONCURRENT_READS);
        while let Some((bytes, key)) = reads.next().await {
            match bytes {
                Ok(bytes) => _ = fetched.insert(key, bytes.map(Arc::from)),
                Err(error) if error.kind == ForgeErrorKind::Limit => _ = fetched.insert(key, None),
                Err(error) => {
                    unread.push(format!("the base's instruction files were not all read: {error}"));
                    has_failed = true;
                    break;
                }
            }
        }
    }
}
