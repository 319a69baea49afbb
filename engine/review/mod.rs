//! What a review is about, as plain data and pure functions.

mod change;
mod coverage;
mod data;
pub mod diff;
mod file;
mod finding;
#[cfg(test)]
mod fuzz;
mod gap;
pub mod generated;
mod globs;
pub mod ground;
pub mod history;
pub mod language;
pub mod markdown;
mod notebook;
mod pack;
mod pull;
pub mod render;
mod rules;
pub mod same;
mod search;
mod secrets;
mod showing;
mod since;
mod snapshot;
mod survey;
mod symbols;
pub mod text;

pub use change::{About, Change, ChangeKind, Omission, Omitted, Revision};
pub use coverage::{Coverage, Ledger, Progress};
pub use file::{ChangedFile, FileStatus, Hunk, Line, LineEnd, LineKind, Share, folders_of};
pub use finding::{Finding, Grade, Level, Scale, Side, finding_id, finding_id_at};
pub use gap::{Gap, GapKind, PARTIAL, gap_notice, with_new_hints};
pub use globs::{GlobError, Globs};
pub use pack::{Packing, pack};
pub use pull::{ForgeKind, Issue, Project, Pull, PullState};
pub use rules::{Document, Rules};
pub use search::{Hit, search};
pub use secrets::{Redacted, Secrets};
pub use showing::Showing;
pub use since::{Since, marks, since};
pub use snapshot::{MemorySnapshot, Snapshot, SnapshotError, Unfetched, Visit};
pub use survey::Survey;
pub use symbols::{Enclosing, SplitFiles, Symbol, Usage, enclosing};
