//! Makes up from trees and blobs what a forge leaves out of a diff, where there is no clone to ask.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use futures_util::future::{join_all, try_join};
use futures_util::{StreamExt, stream};

use super::snapshot::MOST_LISTED;
use crate::external::forge::{Absence, Forge, ForgeError, ForgeErrorKind, Tree};
use crate::external::workspace;
use crate::review::{ChangedFile, Document, FileStatus, Globs, Pull, Side, Survey, generated};

/// Each takes two requests, and an hour's rate limit allows a few thousand.
const MOST_REBUILT: usize = 1000;
/// After this many failures in a row, the forge is not asked for the rest.
const MOST_FAILURES: usize = 16;
const AT_ONCE: usize = 8;
const MOST_NAMED: usize = 20;

/// Gives a sentence for each thing that stays unread. `cut_short` says why the list may lack files, if it may.
pub async fn complete(
    forge: &dyn Forge,
    pull: &Pull,
    files: &mut Vec<ChangedFile>,
    mut cut_short: Option<String>,
    exclude: &Globs,
    excluded: &mut Vec<String>,
) -> Result<Vec<String>, ForgeError> {
    let unread_renames = files.iter().filter(|file| file.unread && file.old_path.is_some()).count();
    if cut_short.is_some() || unread_renames > AT_ONCE {
        let trees = try_join(forge.tree(&pull.merge_base, MOST_LISTED), forge.tree(&pull.reviewed, MOST_LISTED)).await;
        if let Ok((Some(old), Some(new))) = trees {
            compare_trees(&old, &new, files, cut_short.take().is_some());
            excluded.extend(files.extract_if(.., |file| exclude.matches(&file.path)).map(|file| file.path));
        }
    }
    workspace::check_files(files.len())?;

    let mut causes: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let mut wanted: Vec<_> = files.iter_mut().filter(|file| file.unread).collect();
    let mut failures: _ = 0;
    // Hand-written files first, in case the limit is reached.
    wanted.sort_by_key(|file| generated::is_likely(&file.path));
    for (index, batch) in wanted.chunks_mut(AT_ONCE).enumerate() {
        let skipped = match () {
            () if failures >= MOST_FAILURES => Some("the forge keeps failing".into()),
            () if index * AT_ONCE >= MOST_REBUILT => {
                Some(format!("only {MOST_REBUILT} diffs are rebuilt through the API; run moot in a clone"))
            }
            () => None,
        };
        if let Some(cause) = skipped {
            causes.entry(cause).or_default().extend(batch.iter().map(|file| file.path.clone()));
            continue;
        }
        let rebuilt = join_all(batch.iter().map(|file| rebuild(forge, pull, file))).await;
        for (file, rebuilt) in batch.iter_mut().zip(rebuilt) {
            match rebuilt {
                Ok(rebuilt) => (**file, failures) = (rebuilt, 0),
                Err(error) => {
                    failures += usize::from(!matches!(error.kind, ForgeErrorKind::Missing | ForgeErrorKind::Limit));
                    causes.entry(error.message).or_default().push(file.path.clone());
                }
            }
        }
    }
    let sentences = causes.into_iter().map(|(cause, paths)| not_read(&paths, &cause));
    Ok(cut_short.into_iter().chain(sentences).collect())
}

/// The sentence for the files that have no diff, if there are any.
pub fn given_up(files: &[ChangedFile], error: &ForgeError) -> Option<String> {
    let paths: Vec<_> = files.iter().filter(|file| file.unread).map(|file| file.path.clone()).collect();
    (!paths.is_empty()).then(|| not_read(&paths, &error.message))
}

fn not_read(paths: &[String], cause: &str) -> String {
    let named: Vec<_> = paths.iter().take(MOST_NAMED).map(|path| format!("`{path}`")).collect();
    let more = match paths.len() - named.len() {
        0 => String::new(),
        more => format!(" and {more} more files"),
    };
    format!("the diff of {}{more} was not read: {cause}", named.join(", "))
}

/// Settles the renames without edits, and adds the files that are not listed.
fn compare_trees(old: &Tree, new: &Tree, files: &mut Vec<ChangedFile>, is_cut_short: bool) {
    for file in files.iter_mut() {
        file.unread &= old.get(file.path_on(Side::Old)).is_none_or(|id| Some(id) != new.get(&file.path));
    }
    if !is_cut_short {
        return;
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
}

async fn rebuild(forge: &dyn Forge, pull: &Pull, file: &ChangedFile) -> Result<ChangedFile, ForgeError> {
    let content = async |commit: &str, side, absent_when| {
        if file.status == absent_when { Ok(Vec::new()) } else { forge.blob(commit, file.path_on(side)).await }
    };
    let old = content(&pull.merge_base, Side::Old, FileStatus::Added).await?;
    let new = content(&pull.reviewed, Side::New, FileStatus::Deleted).await?;
    Ok(workspace::with_diff(ChangedFile { unread: false, binary: false, ..file.clone() }, &old, &new)?)
}

/// Surveys the files, fetching what the survey asks for until it asks for nothing new. Gives the rules, and warnings.
pub async fn survey(
    forge: &dyn Forge,
    pull: &Pull,
    files: &mut Vec<ChangedFile>,
    unread: &mut Vec<String>,
) -> (Vec<Document>, Vec<String>) {
    let tree = forge.tree(&pull.merge_base, MOST_LISTED).await.ok().flatten();
    let mut listing: Option<Vec<String>> = tree.map(|tree| tree.into_keys().collect());
    listing.iter_mut().for_each(|paths| paths.sort());
    let survey = Survey { side: Side::Old, listing: listing.as_deref(), knows_headers: false };
    let mut fetched = HashMap::<(&str, String), Option<Arc<[u8]>>>::new();
    let mut has_failed = false;
    loop {
        // What is not fetched yet reads as absent, which may mislead the survey. So each starts afresh.
        let mut surveyed = files.clone();
        let mut wanted = BTreeSet::new();
        let mut rules = survey.run(&mut surveyed, &mut |path, side| {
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
        let mut reads = stream::iter(reads).buffered(AT_ONCE);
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
