//! Applies patches to a change in memory, so that the result can be checked before any file is written.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::delta::Delta;
use super::snapshot::{Checkout, Recipe, Spliced};
use super::tree::{Captured, Entry};
use super::{Result, compare, failed, splice};
use crate::language::expr::{Patch, PatchFile, Splice};
use crate::review::{Change, ChangedFile, Classifier, FileStatus, Secrets, Side, encoding};
use crate::util::digest::Digest;

type Bytes = Option<Arc<[u8]>>;

/// Whether the change holds edits that no checkout has.
pub fn is_edited(change: &Change) -> bool {
    Checkout::of(&*change.snapshot).is_some_and(|checkout| checkout.recipe.edits.is_some())
}

/// Returns the edited change, and the patches merged into one. The paths in `restore` are reset to the base, if the
/// change has one.
pub fn edit(change: &Change, patches: &[Patch], restore: &[String], secrets: &Secrets) -> Result<(Change, Patch)> {
    let change = change.unsplit();
    let old_path = |path: &str| change.file(path).filter(|file| file.path == path)?.old_path.clone();
    let edited = patched(change, patches, restore)?;
    let restored: Vec<String> = restore.iter().cloned().chain(restore.iter().filter_map(|it| old_path(it))).collect();
    let restored = if change.info.kind.has_base() { restored } else { Vec::new() };
    let touched: BTreeSet<&String> = edited.keys().chain(&restored).collect();

    let partial;
    let under = match Checkout::of(&*change.snapshot) {
        Some(checkout) => checkout,
        None => {
            partial = captured(change, &touched)?;
            &partial
        }
    };
    let mut recipe = under.recipe.clone();
    let mut blobs = under.captured.clone();
    let mut spliced_files = recipe.edits.take().unwrap_or_default();
    let mut patch = Patch { dir: super::root_of(change).map(|root| root.to_string_lossy().into()), ..Patch::default() };
    for (path, bytes) in &edited {
        let Some((file, diff)) = difference(path, &read(change, path, Side::New)?, bytes, secrets)? else { continue };
        let from = under.entry(path, Side::New)?.cloned();
        let mode = from.as_ref().map_or(ChangedFile::PLAIN, |entry| entry.mode);
        recipe.new.set(path, bytes.clone().map(|bytes| Entry::capture(mode, Ok(bytes), &mut blobs)));
        let hidden = |splice: &Splice| Splice { text: secrets.redact(&splice.text).into_owned(), ..*splice };
        let splices = file.splices.iter().map(hidden).collect();
        spliced_files.extend(bytes.as_ref().map(|bytes| Spliced {
            path: path.clone(),
            from,
            splices,
            id: Digest::of([bytes]),
        }));
        patch.lines += file.additions + file.deletions;
        patch.diff += &diff;
        patch.files.push(file);
    }
    for path in &restored {
        recipe.new.set(path, under.entry(path, Side::Old)?.cloned());
    }
    recipe.id = Digest::of([recipe.id.into_bytes(), serde_json::to_vec(&recipe.new).unwrap_or_default()]);
    let checkout = Checkout::restore(Recipe { edits: Some(spliced_files), ..recipe }, blobs, under.git.clone());

    let mut deltas = Vec::new();
    for &path in touched.iter().filter(|path| !restored.contains(**path) && !change.excludes(path)) {
        let old_path = old_path(path);
        let old = checkout.entry(old_path.as_ref().unwrap_or(path), Side::Old)?.cloned();
        let new = checkout.entry(path, Side::New)?.cloned();
        deltas.extend((old.is_some() || new.is_some()).then(|| Delta { path: path.clone(), old_path, old, new }));
    }
    let mut fresh: Vec<_> = compare::files(&checkout, &deltas)?.into_iter().map(|(file, _)| file).collect();
    fresh.retain(|file| file.status != FileStatus::Modified || !file.hunks.is_empty() || file.binary);
    fresh.iter_mut().for_each(|file| file.named = change.file(&file.path).is_some_and(|was| was.named));
    Classifier { side: change.info.kind.trusted_side(), listing: None, knows_headers: true }
        .of_snapshot(&mut fresh, &checkout);
    let kept = change.files.iter().filter(|file| !touched.contains(&file.path)).cloned();
    let mut files: Vec<_> = kept.chain(fresh.into_iter().map(Arc::new)).collect();
    files.sort_by(|one, other| one.path.cmp(&other.path));
    Ok((Change::new(change.info.clone(), files, Arc::new(checkout)), patch))
}

/// The content of each file after the patches.
fn patched(change: &Change, patches: &[Patch], skipped: &[String]) -> Result<BTreeMap<String, Bytes>> {
    let mut edited: BTreeMap<String, Bytes> = BTreeMap::new();
    for file in patches.iter().flat_map(|patch| &patch.files).filter(|file| !skipped.contains(&file.path)) {
        let before = edited.remove(&file.path).map_or_else(|| read(change, &file.path, Side::New), Ok)?;
        let spliced = || splice::apply(before.as_deref().unwrap_or_default(), &file.splices);
        let after: Bytes = file.after.as_ref().and_then(|_| spliced()).map(Into::into);
        if fingerprint(&before) != file.before || fingerprint(&after) != file.after {
            return Err(failed(format!("a patch does not fit: `{}` is not as its agent saw it", file.path))
                .hint("give the change that the agent edited, and the patches in the order in which they were made"));
        }
        edited.insert(file.path.clone(), after);
    }
    Ok(edited)
}

/// The edit from `before` to `after`, and its diff. `None` if they are equal.
fn difference(path: &str, before: &Bytes, after: &Bytes, secrets: &Secrets) -> Result<Option<(PatchFile, String)>> {
    if fingerprint(before) == fingerprint(after) {
        return Ok(None);
    }
    let [old, new] =
        [before, after].map(|it| encoding::decode(it.as_deref().unwrap_or_default()).replace("\r\n", "\n"));
    let shown = compare::diff_of(path, &secrets.redact(&old), &secrets.redact(&new));
    let mut splices = splice::of_hunks(&shown.hunks);
    // The agent may have written what looks like a secret.
    if splice::apply(old.as_bytes(), &splices).as_deref() != Some(new.as_bytes()) {
        splices = splice::of_hunks(&compare::diff_of(path, &old, &new).hunks);
    }
    if let (Some(before), Some(_)) = (before, after) {
        splice::check_encoding(path, before, &splices).map_err(failed)?;
    }
    Ok(Some(splice::describe(&shown, before.as_deref(), after.as_deref(), splices)))
}

/// Captures only these files, from a snapshot without a local repository, such as a forge's.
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
    Ok(change.snapshot.read(path, side)?)
}

fn fingerprint(bytes: &Bytes) -> Option<String> {
    bytes.as_deref().map(splice::fingerprint)
}
