//! Stores changes as blobs: one for each file's diff, one for each captured file, and one that lists them. Parts,
//! reloads and later runs therefore add only what is new. Secrets are hidden in all blobs, and ids are preserved.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::external::forge::{self, Forges};
use crate::external::store::{Blobs, RunHandle, StoreError};
use crate::external::workspace::{self, Frozen};
use crate::review::{Change, ChangeInfo, ChangedFile, Omitted};
use crate::runtime::app::trust::Imported;
use crate::runtime::exec::Failure;
use crate::util::digest::Digest;

#[derive(Serialize, Deserialize)]
pub struct SavedChange {
    id: String,
    /// The id of the blob that holds the `Whole`.
    pub whole: String,
    /// For a part of a change, the blob ids of its files.
    part: Option<Vec<String>>,
    /// The files that a part omits. For a whole change, they are in its `ChangeInfo`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    omitted: Vec<Omitted>,
}

#[derive(Serialize, Deserialize)]
struct Whole {
    id: String,
    /// The change without its files and captured bytes, which are in the blobs listed below.
    frozen: Frozen,
    files: Vec<String>,
    captured: Vec<String>,
}

pub struct Changes {
    run: Arc<RunHandle>,
    forges: Forges,
    /// The blobs that go into the store with the next entry.
    pub unsaved: Blobs,
    /// The blob of each whole change, by the change's id.
    saved: HashMap<String, String>,
    /// The blob id of each file, by the file's address. Holding the `Arc` keeps the address from being reused.
    saved_files: HashMap<usize, (Arc<ChangedFile>, String)>,
    saved_captures: HashSet<String>,
    /// The changes that were already restored, by blob id.
    restored: HashMap<String, Arc<Change>>,
    restored_files: HashMap<String, Arc<ChangedFile>>,
    /// The first restored part of each change. Later parts share its list of paths.
    first_parts: HashMap<String, Change>,
}

impl Changes {
    pub fn new(run: Arc<RunHandle>, forges: Forges) -> Self {
        let (unsaved, saved, saved_files, saved_captures, restored, restored_files, first_parts) = Default::default();
        Self { run, forges, unsaved, saved, saved_files, saved_captures, restored, restored_files, first_parts }
    }

    pub fn save(&mut self, change: &Change) -> Result<SavedChange, Failure> {
        let whole = self.save_whole(change.unsplit())?;
        let part = change.whole.as_ref().map(|_| self.save_files(&change.files)).transpose()?;
        let omitted = if part.is_some() { change.info.omitted.to_vec() } else { Vec::new() };
        Ok(SavedChange { id: change.id.clone(), whole, part, omitted })
    }

    pub fn restore(&mut self, saved: SavedChange) -> Result<Arc<Change>, Failure> {
        let SavedChange { id, whole: blob, part, omitted } = saved;
        let whole = self.restore_whole(&blob)?;
        let Some(part) = part else { return Ok(whole) };
        let files = self.restore_files(part)?;
        let first = self.first_parts.entry(blob).or_insert_with(|| whole.parts(vec![Vec::new()]).swap_remove(0));
        let info = ChangeInfo { omitted: omitted.into(), ..first.info.clone() };
        Ok(Arc::new(Change { id, info, files, ..first.clone() }))
    }

    fn save_whole(&mut self, change: &Change) -> Result<String, Failure> {
        if let Some(blob) = self.saved.get(&change.id) {
            return Ok(blob.clone());
        }
        let mut frozen = workspace::freeze(change)?;
        let about = serde_json::to_value(&frozen.info).map_err(StoreError::damaged)?;
        frozen.info = serde_json::from_value(self.forges.secrets.redacted_json(about)).map_err(StoreError::damaged)?;
        let files = self.save_files(&mem::take(&mut frozen.files))?;
        let captured = frozen.blobs.keys().cloned().collect();
        for (id, bytes) in mem::take(&mut frozen.blobs) {
            if self.saved_captures.insert(id.clone()) {
                self.unsaved.push((id, self.forges.secrets.redact_file(&bytes).map_or(bytes, Arc::from)));
            }
        }
        let (blob, json) = blob_of(&Whole { id: change.id.clone(), frozen, files, captured })?;
        self.unsaved.push((blob.clone(), json));
        self.saved.insert(change.id.clone(), blob.clone());
        Ok(blob)
    }

    fn restore_whole(&mut self, blob: &str) -> Result<Arc<Change>, Failure> {
        if let Some(change) = self.restored.get(blob) {
            return Ok(change.clone());
        }
        let Whole { id, mut frozen, files, captured } = get(&self.run, blob)?;
        frozen.files = self.restore_files(files)?;
        for id in captured {
            let bytes = self.run.blob(&id)?;
            frozen.blobs.insert(id, bytes.into());
        }
        if let Some(Imported { trust, .. }) = self.run.note()? {
            trust.check(frozen.info.pull.as_deref())?;
            frozen.move_to(Path::new(&self.run.info.dir));
        }
        frozen.prefer_originals();
        let change = Arc::new(Change { id, ..Arc::unwrap_or_clone(forge::thaw(&self.forges, frozen)?) });
        self.saved.insert(change.id.clone(), blob.into());
        self.restored.insert(blob.into(), change.clone());
        Ok(change)
    }

    fn save_files(&mut self, files: &[Arc<ChangedFile>]) -> Result<Vec<String>, StoreError> {
        let address = |file: &Arc<ChangedFile>| Arc::as_ptr(file).addr();
        let new: Vec<_> = files.iter().filter(|file| !self.saved_files.contains_key(&address(file))).cloned().collect();
        let secrets = &*self.forges.secrets;
        let blobs: Blobs = workspace::in_parallel(&new, |share| {
            share.iter().map(|file| blob_of(&secrets.redact_diff(file))).collect()
        })?;
        for (file, blob) in new.into_iter().zip(blobs) {
            self.saved_files.insert(address(&file), (file, blob.0.clone()));
            self.unsaved.push(blob);
        }
        Ok(files.iter().filter_map(|file| Some(self.saved_files.get(&address(file))?.1.clone())).collect())
    }

    fn restore_files(&mut self, blobs: Vec<String>) -> Result<Vec<Arc<ChangedFile>>, StoreError> {
        let restore = |blob: String| match self.restored_files.get(&blob) {
            Some(file) => Ok(file.clone()),
            None => get(&self.run, &blob).map(|file| self.restored_files.entry(blob).or_insert(Arc::new(file)).clone()),
        };
        blobs.into_iter().map(restore).collect()
    }
}

/// A stored change's description, and the blob ids of its files. This needs no repository.
pub fn contents(run: &RunHandle, whole: &str) -> Result<(ChangeInfo, Vec<String>), StoreError> {
    get(run, whole).map(|Whole { frozen, files, .. }| (frozen.info, files))
}

pub fn get<T: DeserializeOwned>(run: &RunHandle, blob: &str) -> Result<T, StoreError> {
    serde_json::from_slice(&run.blob(blob)?).map_err(StoreError::damaged)
}

fn blob_of(record: &impl Serialize) -> Result<(String, Arc<[u8]>), StoreError> {
    let json =
        serde_json::to_vec(record).map_err(|error| StoreError::failed(format!("cannot save the change: {error}")))?;
    // The hash has two fields, so that it cannot equal the id of a captured file.
    Ok((Digest::of([b"json".as_slice(), &json]), json.into()))
}
