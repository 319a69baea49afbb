//! The frozen files around a change.

use std::fmt::Debug;
use std::sync::Arc;

use super::Side;

/// Every file of the reviewed tree as it was when the change was loaded. Calls may block.
pub trait Snapshot: Debug + Send + Sync {
    /// The paths on the new side, sorted.
    fn paths(&self) -> Result<Arc<[String]>, SnapshotError>;

    /// A file's bytes, or `None` where that side has no such file. A link yields its target's name, never its content.
    fn read(&self, path: &str, side: Side) -> Result<Option<Arc<[u8]>>, SnapshotError>;
}

#[derive(Debug, thiserror::Error)]
#[error("cannot read {what}: {cause}")]
pub struct SnapshotError {
    pub what: String,
    pub cause: String,
}
