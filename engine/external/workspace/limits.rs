//! Checks the size of a change against the limits.

use super::Result;
use crate::review::failure::{Failure, FailureKind};
use crate::util::limits::{CHANGE_FILES, CHANGE_MIB, FILE_MIB, Limit};

/// This much of a change is held in memory unchecked. A larger change is measured first, so that refusing it takes
/// little memory.
pub const MAX_UNMEASURED_BYTES: u64 = 32 << 20;

/// Returns the size, or the reason why a file of this size is not read.
pub fn check_file(bytes: u64) -> Result<u64, String> {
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

fn refusal(limit: &Limit, unit: &str) -> Failure {
    let hint = "review a smaller target, leave files out with .gitignore or the `exclude=` of `change.load`";
    Failure::new(FailureKind::Limit, format!("the change is over the limit of {limit}{unit}"))
        .hint(format!("{hint}, or {}", limit.raise()))
}
