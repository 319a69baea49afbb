//! What an evaluation keeps between two commands while the host does its tasks.

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::save;
use super::suite::json;
use crate::external::workspace::STAGED_PREFIX;
use crate::runtime::app::Error;
use crate::runtime::report::inert_json;

/// A run that waits for the host, and then what it came to.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pending<T> {
    Waiting(Suspended),
    Done(T),
}

#[derive(Serialize, Deserialize)]
pub struct Suspended {
    pub run: String,
    /// The folder that it works in, which is removed when it ends.
    pub dir: PathBuf,
    /// Milliseconds since 1970.
    pub started: i64,
}

/// The file of one review or one judgement, named by a hash of all that decides it.
pub struct PendingFile(PathBuf);

impl PendingFile {
    pub fn new(folder: &Path, key: &str) -> Self {
        Self(folder.join(format!("{key}.json")))
    }

    pub fn read<T: DeserializeOwned>(&self) -> Option<Pending<T>> {
        json(&self.0).ok()
    }

    pub fn write<T: Serialize>(&self, pending: &Pending<T>) -> Result<(), Error> {
        save(&self.0, inert_json(pending).as_bytes())
    }

    /// Keeps what the run came to, and removes the folder in which it waited.
    pub fn finish<T: Serialize>(&self, outcome: &T) -> Result<(), Error> {
        let earlier = self.read::<IgnoredAny>();
        self.write(&Pending::Done(outcome))?;
        // The file is in a folder that the user chose, and its word alone removes no folder of theirs.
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

    /// Most reviews never had one.
    pub fn remove(&self) {
        let _ = fs::remove_file(&self.0);
    }
}
