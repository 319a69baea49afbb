//! A change with patches laid over it in memory, so that it can be checked before any file is written.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::delta::Delta;
use super::snapshot::{Checkout, Recipe};
use super::tree::{Blob, Captured, Entry};
use super::{Result, WorkspaceError, compare, splice, with_diff};
use crate::language::expr::{Patch, PatchFile, PatchStatus, Splice};
use crate::review::{Change, ChangeKind, ChangedFile, FileStatus, Secrets, Side, Snapshot, Survey, text};
use crate::util::digest::Digest;

type Bytes = Option<Arc<[u8]>>;

/// How an edited file was made. The store hides secrets in its bytes, and no working tree has them to read again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spliced {
    path: String,
    from: Option<Entry>,
    splices: Vec<Splice>,
    /// Among the captured bytes.
    id: String,
}

impl Spliced {
    /// The path and id of the file that it was made from, if that was captured.
    pub(super) fn original(&self) -> Option<(&str, &str)> {
        match &self.from.as_ref()?.blob {
            Blob::Captured(id) => Some((self.path.as_str(), id.as_str())),
            _ => None,
        }
    }
}

/// Whether the change holds edits that no checkout has.
pub fn is_edited(change: &Change) -> bool {
    Checkout::behind(&*change.snapshot).is_some_and(|checkout| checkout.recipe.edits.is_some())
}

/// Gives the patches as one, too. The paths in `restore` become the base's; whole files have none, and stay as they are.
pub fn edit(change: &Change, patches: &[Patch], restore: &[String], secrets: &Secrets) -> Result<(Change, Patch)> {
    let change = change.whole.as_deref().unwrap_or(change);
    let has_base = !matches!(change.kind, ChangeKind::Workspace | ChangeKind::Paths);
    let old_path = |path: &str| change.file(path).filter(|file| file.path == path)?.old_path.clone();
    let edited = patched(change, patches, restore)?;
    let restored: Vec<String> = restore.iter().cloned().chain(restore.iter().filter_map(|it| old_path(it))).collect();
    let restored = if has_base { restored } else { Vec::new() };
    let touched: BTreeSet<&String> = edited.keys().chain(&restored).collect();

    let stand_in;
    let under = match Checkout::behind(&*change.snapshot) {
        Some(checkout) => checkout,
        None => {
            stand_in = captured(change, &touched)?;
            &stand_in
        }
    };
    let git = under.git.as_ref();
    let mut recipe = under.recipe.clone();
    let mut blobs = under.captured.clone();
    let mut made = recipe.edits.take().unwrap_or_default();
    let mut patch = Patch { dir: super::root_of(change).map(|root| root.to_string_lossy().into()), ..Patch::default() };
    for (path, bytes) in &edited {
        let Some((file, diff)) = difference(path, &read(change, path, Side::New)?, bytes, secrets)? else { continue };
        let from = under.recipe.new.get(git, path)?.cloned();
        let mode = from.as_ref().map_or(ChangedFile::PLAIN, |entry| entry.mode);
        recipe.new.set(path, bytes.clone().map(|bytes| Entry::capture(mode, Ok(bytes), &mut blobs)));
        let hidden = |splice: &Splice| Splice { text: secrets.redact(&splice.text).into_owned(), ..*splice };
        let splices = file.splices.iter().map(hidden).collect();
        made.extend(bytes.as_ref().map(|bytes| Spliced { path: path.clone(), from, splices, id: Digest::of([bytes]) }));
        patch.lines += file.additions + file.deletions;
        patch.diff += &diff;
        patch.files.push(file);
    }
    for path in &restored {
        recipe.new.set(path, under.recipe.old.get(git, path)?.cloned());
    }
    recipe.id = Digest::of([recipe.id.into_bytes(), serde_json::to_vec(&recipe.new).unwrap_or_default()]);
    let checkout = Checkout::restore(Recipe { edits: Some(made), ..recipe }, blobs, under.git.clone());

    let mut deltas = Vec::new();
    for &path in touched.iter().filter(|path| !restored.contains(**path) && !change.excludes(path)) {
        let old_path = old_path(path);
        let old = checkout.recipe.old.get(git, old_path.as_ref().unwrap_or(path))?.cloned();
        let new = checkout.recipe.new.get(git, path)?.cloned();
        deltas.extend((old.is_some() || new.is_some()).then(|| Delta { path: path.clone(), old_path, old, new }));
    }
    let mut fresh: Vec<_> = compare::files(&checkout, &deltas)?.into_iter().map(|(file, _)| file).collect();
    fresh.retain(|file| file.status != FileStatus::Modified || !file.hunks.is_empty() || file.binary);
    fresh.iter_mut().for_each(|file| file.named = change.file(&file.path).is_some_and(|was| was.named));
    let side = if has_base { Side::Old } else { Side::New };
    Survey { side, listing: None, knows_headers: true }.of_snapshot(&mut fresh, &checkout);
    let kept = change.files.iter().filter(|file| !touched.contains(&file.path)).cloned();
    let mut files: Vec<_> = kept.chain(fresh.into_iter().map(Arc::new)).collect();
    files.sort_by(|one, other| one.path.cmp(&other.path));
    Ok((Change::new(change.about(), files, Arc::new(checkout)), patch))
}

/// What each file becomes.
fn patched(change: &Change, patches: &[Patch], skipped: &[String]) -> Result<BTreeMap<String, Bytes>> {
    let mut edited: BTreeMap<String, Bytes> = BTreeMap::new();
    for file in patches.iter().flat_map(|patch| &patch.files).filter(|file| !skipped.contains(&file.path)) {
        let before = edited.remove(&file.path).map_or_else(|| read(change, &file.path, Side::New), Ok)?;
        let spliced = || splice::apply(before.as_deref().unwrap_or_default(), &file.splices);
        let after: Bytes = file.after.as_ref().and_then(|_| spliced()).map(Into::into);
        if fingerprint(&before) != file.before || fingerprint(&after) != file.after {
            return Err(WorkspaceError::failed(format!(
                "a patch does not fit: `{}` is not as its agent saw it",
                file.path
            ))
            .hint("give the change that the agent edited, and the patches in the order in which they were made"));
        }
        edited.insert(file.path.clone(), after);
    }
    Ok(edited)
}

/// The edit that makes `after` of `before`, and its diff, if they differ.
fn difference(path: &str, before: &Bytes, after: &Bytes, secrets: &Secrets) -> Result<Option<(PatchFile, String)>> {
    let status = match (before, after) {
        _ if fingerprint(before) == fingerprint(after) => return Ok(None),
        (None, _) => PatchStatus::Added,
        (_, None) => PatchStatus::Deleted,
        _ => PatchStatus::Modified,
    };
    let [old, new] =
        [before, after].map(|it| text::decode_any(it.as_deref().unwrap_or_default()).replace("\r\n", "\n"));
    let diff = |old: &str, new: &str| {
        with_diff(ChangedFile::new(path, FileStatus::Modified, Vec::new()), old.as_bytes(), new.as_bytes())
    };
    let shown = diff(&secrets.redact(&old), &secrets.redact(&new))?;
    let mut splices = splice::of_hunks(&shown.hunks);
    // The agent may have written what looks like a secret.
    if splice::apply(old.as_bytes(), &splices).as_deref() != Some(new.as_bytes()) {
        splices = splice::of_hunks(&diff(&old, &new)?.hunks);
    }
    let before = fingerprint(before);
    let after = fingerprint(after);
    let ChangedFile { additions, deletions, .. } = shown;
    let file = PatchFile { path: path.into(), status, additions, deletions, before, after, splices };
    Ok(Some((file, splice::unified(&shown, status))))
}

/// Of a snapshot that no repository stands behind, such as a forge's: these files alone.
fn captured(change: &Change, paths: &BTreeSet<&String>) -> Result<Checkout> {
    let mut recipe = Recipe { id: change.snapshot.id().into(), ..Recipe::default() };
    let mut blobs = Captured::new();
    for path in paths {
        let old_path = change.file(path).map_or(path.as_str(), |file| file.path_on(Side::Old));
        for (path, side, tree) in [(old_path, Side::Old, &mut recipe.old), (path.as_str(), Side::New, &mut recipe.new)]
        {
            tree.set(path, read(change, path, side)?.map(|it| Entry::capture(ChangedFile::PLAIN, Ok(it), &mut blobs)));
        }
    }
    Ok(Checkout::restore(recipe, blobs, None))
}

fn read(change: &Change, path: &str, side: Side) -> Result<Bytes> {
    Snapshot::read(&*change.snapshot, path, side).map_err(|error| WorkspaceError::failed(error.to_string()))
}

fn fingerprint(bytes: &Bytes) -> Option<String> {
    bytes.as_deref().map(splice::fingerprint)
}

impl Checkout {
    /// For one that comes from the store: makes again each edited file in which a secret was hidden.
    pub(super) fn with_edits_redone(mut self) -> Self {
        for Spliced { from, splices, id, .. } in self.recipe.edits.iter().flatten() {
            let old = from.as_ref().and_then(|entry| entry.content(&self.captured, |id| self.stored(id)).ok()?.ok());
            let new = splice::apply(old.as_deref().unwrap_or_default(), splices);
            if let Some(new) = new.filter(|new| Digest::of([new]) == *id) {
                self.captured.insert(id.clone(), new.into());
            }
        }
        self
    }
}
