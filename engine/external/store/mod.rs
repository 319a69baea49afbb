//! Stores runs, their journals and the models' answers in one SQLite database under MOOT_HOME. The store treats each
//! record as opaque text.

mod database;
mod error;
mod file;
mod handle;
mod known_keys;
mod lock;
mod runs;

pub use error::StoreError;
pub use file::check;
pub use handle::{Blobs, RunHandle};
pub use runs::{JournalRow, Note, RunInfo, State, Store};

type Result<T> = std::result::Result<T, StoreError>;
