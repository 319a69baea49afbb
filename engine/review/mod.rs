//! What a review is about, as plain data and pure functions.

mod change;
mod finding;
mod gap;
mod secrets;
mod snapshot;

pub use change::{Change, ChangeKind, ChangedFile, Document, FileStatus, Hunk, Line, LineKind, Revision};
pub use finding::{Grade, Level, Scale, Side, finding_id};
pub use gap::{Gap, GapKind};
pub use secrets::Secrets;
pub use snapshot::{Snapshot, SnapshotError};
