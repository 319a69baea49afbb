//! A file lock, so that only one process holds a run. The operating system releases it when the process dies.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use super::{Result, StoreError};
use crate::util::platform;

/// A process that only checks a lock holds it for a moment, so taking a lock is tried several times.
const TRIES: usize = 10;
const PAUSE: Duration = Duration::from_millis(20);

pub struct Lock {
    path: PathBuf,
    _file: File,
}

pub(super) fn folder(home: &Path) -> PathBuf {
    home.join("locks")
}

impl Lock {
    /// Returns `None` if another process holds the lock.
    pub fn take(home: &Path, run: &str) -> Result<Option<Self>> {
        let path = folder(home).join(run);
        let failed = |error| StoreError::io(&path, &error);
        platform::create_private_folder(&folder(home)).map_err(failed)?;
        let file = platform::private_file().create(true).truncate(false).open(&path).map_err(failed)?;
        for _ in 0..TRIES {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Self { path, _file: file })),
                Err(TryLockError::WouldBlock) => thread::sleep(PAUSE),
                Err(TryLockError::Error(error)) => return Err(failed(error)),
            }
        }
        Ok(None)
    }

    pub fn is_taken(home: &Path, run: &str) -> bool {
        let file = File::open(folder(home).join(run));
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Only safe for a run that can never be resumed: two processes could otherwise lock two files of the same name.
    pub fn remove_file(&self) {
        let _ = fs::remove_file(&self.path);
    }
}
