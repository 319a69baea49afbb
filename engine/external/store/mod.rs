//! Stores runs, their journals and the models' answers in one SQLite database under MOOT_HOME. The store treats each
//! record as opaque text.

mod answers;
mod batch;
mod database;
mod error;
mod journal;
mod known_keys;
mod lock;
mod prune;
mod runs;
mod series;
mod transfer;

pub use database::Store;
pub use error::StoreError;
pub use journal::Blobs;
pub use runs::{Note, RunHandle, RunInfo, State};
pub use transfer::JournalRow;

type Result<T> = std::result::Result<T, StoreError>;
