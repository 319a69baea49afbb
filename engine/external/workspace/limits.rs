//! How large a change may be.

use super::{Result, WorkspaceError};
use crate::util::limits::{CHANGE_FILES, CHANGE_MIB, FILE_MIB, Limit};

/// So many bytes of a change are kept on trust. A larger one is measured first, so that a refusal takes little memory.
pub const UNMEASURED: u64 = 32 << 20;

/// Why a file of this size is not read, if it is not.
pub fn check_file(bytes: u64) -> std::result::Result<u64, String> {
    if bytes > FILE_MIB.bytes() {
        return Err(format!("it is over the limit of {FILE_MIB} a file; {}", FILE_MIB.raise()));
    }
    Ok(bytes)
}

pub fn check_files(count: usize) -> Result<()> {
    if count > CHANGE_FILES.count() { Err(refusal(&CHANGE_FILES, " files")) } else { Ok(()) }
}

pub fn check_bytes(bytes: u64) -> Result<()> {
    if bytes > CHANGE_MIB.bytes() { Err(refusal(&CHANGE_MIB, "")) } else { Ok(()) }
}

fn refusal(limit: &Limit, unit: &str) -> WorkspaceError {
    let hint = "review a smaller target, leave files out with .gitignore or the `exclude=` of `change.load`";
    WorkspaceError::limit(format!("the change is over the limit of {limit}{unit}"))
        .hint(format!("{hint}, or {}", limit.raise()))
}
