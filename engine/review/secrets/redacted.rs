//! A snapshot whose files are read with their secrets redacted.

use std::sync::Arc;

use crate::review::{Secrets, Side, Snapshot, SnapshotError, Visit, encoding};

/// Files are redacted whole, before any paging or matching. Otherwise a page could start inside a key, and a search
/// could confirm a secret letter by letter.
#[derive(Debug)]
pub struct Redacted {
    pub tree: Arc<dyn Snapshot>,
    pub secrets: Arc<Secrets>,
}

impl Redacted {
    /// `None` if the file is binary or contains no secret.
    fn hidden(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        if encoding::is_binary(bytes) { None } else { self.secrets.redact_file(bytes) }
    }
}

impl Snapshot for Redacted {
    fn id(&self) -> &str {
        self.tree.id()
    }

    fn is_whole(&self) -> bool {
        self.tree.is_whole()
    }

    fn paths(&self) -> Result<Arc<[String]>, SnapshotError> {
        self.tree.paths()
    }

    fn read(&self, path: &str, side: Side) -> Result<Option<Arc<[u8]>>, SnapshotError> {
        Ok(self.tree.read(path, side)?.map(|bytes| self.hidden(&bytes).map_or(bytes, Arc::from)))
    }

    fn sweep(&self, paths: &[&str], visit: &mut Visit<'_>) -> Result<(), SnapshotError> {
        self.tree.sweep(paths, &mut |path, bytes| {
            visit(path, bytes.and_then(|bytes| self.hidden(bytes)).as_deref().or(bytes))
        })
    }
}
