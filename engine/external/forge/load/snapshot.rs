//! A snapshot of a request's files that fetches each file from the forge on first use.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, TryLockError};

use tokio::runtime::Handle;
use tokio::task::block_in_place;

use crate::external::forge::{Forge, ForgeError, Forges, ResultExt};
use crate::external::model::Notify;
use crate::review::{ChangedFile, FileStatus, Project, Pull, Side, Snapshot, SnapshotError, Visit};
use crate::util::digest::Digest;
use crate::util::mutex::MutexExt;

/// A larger tree is not listed, because some forges need an API call for every hundred files.
pub const MAX_LISTED: usize = 20_000;
/// A search reads at most this many files, since each takes an API call.
const MAX_SEARCHED: usize = 100;

/// Any file can be read, but a search over many files covers only the changed ones.
pub struct ForgeSnapshot {
    id: String,
    forges: Forges,
    project: Project,
    base: String,
    head: String,
    changed: Arc<[String]>,
    listed: OnceLock<Arc<[String]>>,
    /// Keyed by commit and path.
    files: Mutex<HashMap<(String, String), Arc<Fetched>>>,
    runtime: Option<Handle>,
}

/// Locked during the fetch, so that agents that need the same file share one API call.
type Fetched = Mutex<Option<Result<Option<Arc<[u8]>>, SnapshotError>>>;

/// Whether `path` is a normalized relative path, as git writes them.
pub fn is_normalized(path: &str) -> bool {
    path.split('/').all(|segment| !matches!(segment, "" | "." | ".."))
}

impl ForgeSnapshot {
    pub fn new<'f>(forges: &Forges, pull: &Pull, files: impl IntoIterator<Item = &'f ChangedFile>) -> Self {
        let present = files.into_iter().filter(|file| file.status != FileStatus::Deleted);
        let mut changed: Vec<_> = present.map(|file| file.path.clone()).collect();
        changed.sort();
        Self {
            id: Digest::of([&pull.project.url(), &pull.merge_base, &pull.reviewed]),
            forges: forges.clone(),
            project: pull.project.clone(),
            base: pull.merge_base.clone(),
            head: pull.reviewed.clone(),
            changed: changed.into(),
            listed: OnceLock::new(),
            files: Mutex::default(),
            runtime: Handle::try_current().ok(),
        }
    }

    fn file(&self, path: &str, side: Side) -> (&str, Arc<Fetched>) {
        let commit = if side == Side::Old { &self.base } else { &self.head };
        (commit, self.files.lock_unpoisoned().entry((commit.clone(), path.to_owned())).or_default().clone())
    }

    /// Calls the forge, blocking this thread. A failure is recorded as a failed read of `what`.
    fn ask<T>(&self, what: &str, question: impl AsyncFnOnce(&Forge) -> Result<T, ForgeError>) -> Result<T, ForgeError> {
        let runtime = Handle::try_current().ok().or_else(|| self.runtime.clone());
        let runtime = runtime.ok_or_else(|| ForgeError::refused("the forge can be asked only during a run"))?;
        let quiet: Notify = Arc::new(drop);
        let answer = runtime.block_on(async { question(&self.forges.connect(&self.project, &quiet).await).await });
        answer.inspect_err(|error| self.forges.failed_reads.record(what, error))
    }
}

impl Snapshot for ForgeSnapshot {
    fn id(&self) -> &str {
        &self.id
    }

    fn is_whole(&self) -> bool {
        false
    }

    fn paths(&self) -> Result<Arc<[String]>, SnapshotError> {
        let list = || match self.ask("the list of files", async |forge| forge.tree(&self.head, MAX_LISTED).await) {
            Ok(Some(tree)) => tree.into_keys().collect(),
            _ => self.changed.clone(),
        };
        Ok(block_in_place(|| self.listed.get_or_init(list).clone()))
    }

    fn read(&self, path: &str, side: Side) -> Result<Option<Arc<[u8]>>, SnapshotError> {
        if !is_normalized(path) {
            return Ok(None);
        }
        let (commit, file) = self.file(path, side);
        block_in_place(|| {
            let mut file = file.lock_unpoisoned();
            if let Some(Ok(known)) = &*file {
                return Ok(known.clone());
            }
            let bytes = self.ask(path, async |forge| forge.blob(commit, path).await.found());
            let bytes = bytes.map_err(|error| SnapshotError { what: path.into(), cause: error.message });
            file.insert(bytes.map(|bytes| bytes.map(Arc::from))).clone()
        })
    }

    fn read_cached(&self, path: &str, side: Side) -> Option<Option<Arc<[u8]>>> {
        if !is_normalized(path) {
            return Some(None);
        }
        let (_, file) = self.file(path, side);
        // Do not wait for the lock, since its holder may be waiting for the forge.
        let known = match file.try_lock() {
            Ok(known) => known.clone(),
            Err(TryLockError::Poisoned(known)) => known.into_inner().clone(),
            Err(TryLockError::WouldBlock) => None,
        };
        Some(known?.ok().flatten())
    }

    fn sweep(&self, paths: &[&str], visit: &mut Visit<'_>) -> Result<(), SnapshotError> {
        let is_changed = |path: &str| self.changed.binary_search_by(|known| known.as_str().cmp(path)).is_ok();
        let mut left = MAX_SEARCHED;
        let _ = paths.iter().try_for_each(|path| {
            let is_read = left > 0 && (paths.len() <= MAX_SEARCHED || is_changed(path));
            left -= usize::from(is_read);
            visit(path, is_read.then(|| self.read(path, Side::New).ok().flatten()).flatten().as_deref())
        });
        Ok(())
    }
}

impl fmt::Debug for ForgeSnapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.project.url(), self.head)
    }
}
