//! `moot eval`: how well workflows review changes whose defects are known.
//!
//! Each stage needs only what the one before it made: a suite's cases are reviewed into records, the records' findings
//! are matched with the defects, and scoring is a pure function of the matched records.

mod bench;
mod benchmarks;
mod bootstrap;
mod evaluation;
#[cfg(test)]
mod fuzz;
mod matching;
mod mine;
mod observer;
mod page;
mod pending;
mod record;
mod score;
mod shard;
mod suite;
mod tables;

use std::fs;
use std::io::Write;
use std::path::Path;

pub use bench::Bench;
pub use evaluation::{Entrant, Evaluation, Halt};
pub use matching::{Judge, Matcher};
pub use mine::{Mining, mine};
pub use page::page;
pub use record::Review;
pub use score::{Method, Results};
pub use shard::Share;
pub use suite::Suite;
pub use tables::markdown;

use crate::external::workspace::WorkspaceError;
use crate::runtime::app::Error;

/// At one stroke, so that a kill leaves no half of a file.
pub fn save(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let write = || {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let partial = folder.join(format!(".{:08x}.partial", fastrand::u32(..)));
        fs::File::create_new(&partial)?.write_all(bytes)?;
        fs::rename(&partial, path)
    };
    write().map_err(|error| Error::usage(format!("cannot write `{}`: {error}", path.display()), None))
}

impl From<WorkspaceError> for Error {
    fn from(WorkspaceError { message, hint, .. }: WorkspaceError) -> Self {
        Self::Usage { message, hint }
    }
}
