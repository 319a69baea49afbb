//! A snapshot of a request's files that fetches each file from the forge on first use.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, TryLockError};

use tokio::runtime::Handle;
use tokio::task::block_in_place;

use crate::external::forge::{Forge, ForgeError, ForgeErrorKind, Forges, ResultExt};
use crate::external::model::Notify;
use crate::review::{ChangedFile, FileStatus, Pull, Side, Snapshot, SnapshotError, Visit};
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
    pull: Pull,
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
            pull: pull.clone(),
            changed: changed.into(),
            listed: OnceLock::new(),
            files: Mutex::default(),
            runtime: Handle::try_current().ok(),
        }
    }

    fn file(&self, path: &str, side: Side) -> (String, Arc<Fetched>) {
        let commit = if side == Side::Old { &self.pull.merge_base } else { &self.pull.reviewed };
        (commit.clone(), self.files.lock_unpoisoned().entry((commit.clone(), path.to_owned())).or_default().clone())
    }

    /// Calls the forge, blocking this thread. A failure is recorded as a failed read of `what`.
    fn ask<T, F>(&self, what: &str, question: impl FnOnce(Forge) -> F + Send + 'static) -> Result<T, ForgeError>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, ForgeError>> + Send + 'static,
    {
        let runtime = Handle::try_current().ok().or_else(|| self.runtime.clone());
        let runtime = runtime.ok_or_else(|| ForgeError::refused("the forge can be asked only during a run"))?;
        let forges = self.forges.clone();
        let project = self.pull.project.clone();
        let quiet: Notify = Arc::new(drop);
        // This thread may outlive a cancelled run. A shutdown cancels a task, whereas a future that this thread polled
        // would panic at its next timer.
        let task = runtime.spawn(async move { question(forges.connect(&project, &quiet).await).await });
        let answer = runtime.block_on(task).unwrap_or_else(|error| match error.try_into_panic() {
            Ok(panic) => std::panic::resume_unwind(panic),
            Err(_) => Err(ForgeError::new(ForgeErrorKind::Unsure, "the call to the forge was cut off")),
        });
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
        let head = self.pull.reviewed.clone();
        let list = || match self.ask("the list of files", |forge| async move { forge.tree(&head, MAX_LISTED).await }) {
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
            let wanted = path.to_owned();
            let bytes = self.ask(path, |forge| async move { forge.blob(&commit, &wanted).await.found() });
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
        write!(f, "{} at {}", self.pull.project.url(), self.pull.reviewed)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::net::TcpListener;

    use super::*;
    use crate::external::config::Config;

    #[test]
    fn a_read_fails_without_a_panic_when_the_runtime_shuts_down() {
        let silent = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = format!("http://{}", silent.local_addr().unwrap());
        // The server is its own proxy, so that no proxy of this machine is used.
        let config = Config { env: [("http_proxy", site.as_str())].into_iter().collect(), ..Config::default() };
        let pull = serde_json::from_value(serde_json::json!({
            "project": { "forge": "gitea", "site": site, "path": "o/r" },
            "number": 1, "url": "", "state": "open", "draft": false, "reviewed": "b", "target": "a", "merge_base": "a",
            "issues": [], "unshown": [], "has_diff": true,
        }));
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let snapshot = runtime.block_on(async { ForgeSnapshot::new(&Forges::standalone(&config), &pull.unwrap(), []) });

        let reader = std::thread::spawn(move || snapshot.read("app.py", Side::New));
        let (mut connection, _) = silent.accept().unwrap();
        connection.read_exact(&mut [0]).unwrap();
        drop(runtime);
        assert_eq!(reader.join().unwrap().unwrap_err().cause, "the call to the forge was cut off");
    }
}
