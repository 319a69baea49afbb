//! `Snapshot`: read access to the files on both sides of a change.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::{ChangedFile, FileStatus, Side};
use crate::util::digest::Digest;

/// Every file of the reviewed tree as it was when the change was loaded. Calls may block.
pub trait Snapshot: Any + Debug + Send + Sync {
    /// A hash of the snapshot's content.
    fn id(&self) -> &str;

    /// Whether the snapshot has the whole tree, and not only the changed files.
    fn is_whole(&self) -> bool;

    /// The paths on the new side, sorted.
    fn paths(&self) -> Result<Arc<[String]>, SnapshotError>;

    /// A file's bytes, or `None` if that side has no such file. For a link, the target's name, never its content.
    fn read(&self, path: &str, side: Side) -> Result<Option<Arc<[u8]>>, SnapshotError>;

    /// Like `read`, but never uses the network, and treats an unreadable file as missing. The outer `None` means that
    /// the file has not been fetched yet.
    fn read_cached(&self, path: &str, side: Side) -> Option<Option<Arc<[u8]>>> {
        Some(self.read(path, side).ok().flatten())
    }

    /// Reads many files of the new side. A snapshot overrides this if it has a faster way than one by one.
    fn sweep(&self, paths: &[&str], visit: &mut Visit<'_>) -> Result<(), SnapshotError> {
        let _ = paths.iter().try_for_each(|path| visit(path, self.read(path, Side::New).ok().flatten().as_deref()));
        Ok(())
    }
}

/// Takes a path and its bytes, which are `None` if they cannot be read.
pub type Visit<'a> = dyn FnMut(&str, Option<&[u8]>) -> ControlFlow<()> + 'a;

#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot read {what}: {cause}")]
pub struct SnapshotError {
    pub what: String,
    pub cause: String,
}

/// A file that must be fetched from the forge before it can be read.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{path} has to be fetched first")]
pub struct Unfetched {
    pub snapshot: Arc<dyn Snapshot>,
    pub path: String,
    pub side: Side,
}

impl Unfetched {
    /// Blocks. The snapshot itself reports a failure.
    pub fn fetch(&self) {
        let _ = self.snapshot.read(&self.path, self.side);
    }
}

type Files = BTreeMap<String, Arc<[u8]>>;

/// A snapshot with no repository behind it.
#[derive(Debug)]
pub struct MemorySnapshot {
    id: String,
    whole: bool,
    old: Files,
    new: Files,
    paths: Arc<[String]>,
}

impl MemorySnapshot {
    /// Takes the whole tree, before and after the change.
    pub fn new<P: Into<String>, B: AsRef<[u8]>>(
        old: impl IntoIterator<Item = (P, B)>,
        new: impl IntoIterator<Item = (P, B)>,
    ) -> Self {
        let file = |(path, bytes): (P, B)| (path.into(), bytes.as_ref().into());
        let old: Files = old.into_iter().map(file).collect();
        let new: Files = new.into_iter().map(file).collect();
        let mut digest = Digest::default();
        digest.add((old.len() as u64).to_le_bytes());
        for (path, bytes) in old.iter().chain(&new) {
            digest.add(path).add(bytes);
        }
        Self { id: digest.hex(), whole: true, paths: new.keys().cloned().collect(), old, new }
    }

    /// The files whose whole text a diff contains: those that it adds or deletes.
    pub fn of_diff(files: &[ChangedFile]) -> Self {
        let whole_files = |status| {
            let known = files.iter().filter(move |file| file.status == status && !file.binary && !file.unread);
            let text = |file: &ChangedFile| file.lines().flat_map(|line| [&*line.text, line.end.as_str()]).collect();
            known.map(move |file| -> (&str, String) { (&file.path, text(file)) })
        };
        let known = Self::new(whole_files(FileStatus::Deleted), whole_files(FileStatus::Added));
        Self { id: Digest::of([known.id]), whole: false, ..known }
    }
}

impl Snapshot for MemorySnapshot {
    fn id(&self) -> &str {
        &self.id
    }

    fn is_whole(&self) -> bool {
        self.whole
    }

    fn paths(&self) -> Result<Arc<[String]>, SnapshotError> {
        Ok(self.paths.clone())
    }

    fn read(&self, path: &str, side: Side) -> Result<Option<Arc<[u8]>>, SnapshotError> {
        Ok(if side == Side::Old { &self.old } else { &self.new }.get(path).cloned())
    }
}
