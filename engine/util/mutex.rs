//! Locks a mutex even if it is poisoned, so that a panic is reported only by the thread that had it.

use std::sync::{Mutex, MutexGuard, PoisonError};

pub trait MutexExt<T> {
    fn lock_unpoisoned(&self) -> MutexGuard<'_, T>;
}

impl<T> MutexExt<T> for Mutex<T> {
    fn lock_unpoisoned(&self) -> MutexGuard<'_, T> {
        self.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
