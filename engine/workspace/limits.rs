//! How large a change may be.

use super::{Result, WorkspaceError};

pub const FILE_BYTES: u64 = 128 << 20;
pub const TOO_LARGE: &str = "it is over the limit of 128 MiB a file";
pub const CHANGE_BYTES: u64 = 1 << 30;
const FILES: usize = 100_000;
const HINT: &str = "review a smaller target, or leave files out with .gitignore or the `exclude=` of `change.load`";

pub fn check_files(count: usize) -> Result<()> {
    if count > FILES {
        return Err(WorkspaceError::limit("the change is over the limit of 100,000 files").hint(HINT));
    }
    Ok(())
}

pub fn check_bytes(bytes: u64) -> Result<()> {
    if bytes > CHANGE_BYTES {
        return Err(WorkspaceError::limit("the change is over the limit of 1 GiB").hint(HINT));
    }
    Ok(())
}
