//! The state that an evaluation keeps between two commands, while the host does its tasks.

use std::fs;
use std::path::PathBuf;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::files::{read_json, save};
use crate::external::workspace::STAGED_PREFIX;
use crate::runtime::app::Error;
use crate::runtime::report::inert_json;

/// A run that waits for the host, or the outcome of such a run.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pending<T> {
    Waiting(Suspended),
    Done(T),
}

#[derive(Serialize, Deserialize)]
pub struct Suspended {
    pub run: String,
    /// The run's working folder, which is removed when the run ends.
    pub dir: PathBuf,
    /// Milliseconds since 1970.
    pub started: i64,
}

/// The file of one review or one judgement, named by a hash of all its inputs.
pub struct PendingFile(pub PathBuf);

impl PendingFile {
    pub fn read<T: DeserializeOwned>(&self) -> Option<Pending<T>> {
        read_json(&self.0).ok()
    }

    pub fn write<T: Serialize>(&self, pending: &Pending<T>) -> Result<(), Error> {
        save(&self.0, inert_json(pending).as_bytes())
    }

    /// Saves the run's outcome, and removes its working folder.
    pub fn finish<T: Serialize>(&self, outcome: &T) -> Result<(), Error> {
        let earlier = self.read::<IgnoredAny>();
        self.write(&Pending::Done(outcome))?;
        // Anybody may have edited the file, so only a folder with moot's own prefix is removed.
        if let Some(Pending::Waiting(Suspended { dir, .. })) = earlier
            && dir.file_name().is_some_and(|name| name.to_string_lossy().starts_with(STAGED_PREFIX))
        {
            let _ = fs::remove_dir_all(dir);
        }
        Ok(())
    }

    pub fn exists(&self) -> bool {
        self.0.exists()
    }

    /// Errors are ignored, since most reviews never had such a file.
    pub fn remove(&self) {
        let _ = fs::remove_file(&self.0);
    }
}
