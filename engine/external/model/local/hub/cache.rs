//! One repository's folder in the cache that Hugging Face's own tools use, so that a model is stored only once.
//!
//! Files are stored directly in the snapshot folder, as those tools do on systems without symbolic links.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::repository::Repository;
use crate::external::config::Env;
use crate::external::model::error::misconfigured;
use crate::external::model::local::files::Files;
use crate::external::model::{ModelError, Notice, Notify};
use crate::util::digest::Digest;

const LOCK_POLL: Duration = Duration::from_millis(200);

pub struct Cache {
    folder: PathBuf,
    lock: PathBuf,
}

impl Cache {
    pub fn of(repository: Repository, env: &Env) -> Result<Self, ModelError> {
        let caches = || {
            env.path("XDG_CACHE_HOME").or(env.path("HOME").or(env.path("USERPROFILE")).map(|home| home.join(".cache")))
        };
        let home = || env.path("HF_HOME").or_else(|| Some(caches()?.join("huggingface")));
        let root = env.path("HF_HUB_CACHE").or_else(|| Some(home()?.join("hub"))).ok_or_else(|| {
            misconfigured("there is no home folder to keep models in").hint("set HF_HOME to a folder")
        })?;
        let name = format!("models--{}--{}", repository.owner, repository.name);
        Ok(Self { folder: root.join(&name), lock: root.join(".locks").join(name).join("moot.lock") })
    }

    /// Finds a complete model, looking first in the snapshot of `main`.
    pub fn find(&self, wanted: Option<&str>) -> Option<Files> {
        let main = fs::read_to_string(self.folder.join("refs/main")).ok().map(|commit| self.snapshot(commit.trim()));
        let all = fs::read_dir(self.folder.join("snapshots")).ok()?.flatten().map(|entry| entry.path());
        main.into_iter().chain(all).find_map(|snapshot| Files::in_folder(&snapshot, wanted).ok())
    }

    pub fn snapshot(&self, commit: &str) -> PathBuf {
        self.folder.join("snapshots").join(commit)
    }

    /// The path of an unfinished download. It depends on the commit, so that versions of a file are never mixed.
    pub fn partial(&self, commit: &str, file: &str) -> PathBuf {
        self.folder.join("blobs").join(Digest::of([commit, file]) + ".incomplete")
    }

    pub fn set_main(&self, commit: &str) -> Result<(), ModelError> {
        let main = self.folder.join("refs/main");
        make_parent(&main).and_then(|()| fs::write(&main, commit)).map_err(|error| cannot_write(&main, &error))
    }

    /// Waits until no other process downloads from this repository. The lock lasts as long as the file is open.
    pub async fn lock(&self, notify: &Notify) -> Result<File, ModelError> {
        let failed = |error| cannot_write(&self.lock, &error);
        let file = make_parent(&self.lock).and_then(|()| File::create(&self.lock)).map_err(failed)?;
        let mut note = Some(Notice::Note("waiting for another download of this model".into()));
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(error)) => return Err(failed(error)),
                Err(TryLockError::WouldBlock) => note.take().into_iter().for_each(|note| notify(note)),
            }
            tokio::time::sleep(LOCK_POLL).await;
        }
    }
}

pub fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

pub fn cannot_write(path: &Path, error: &io::Error) -> ModelError {
    misconfigured(format!("cannot write {}: {error}", path.display()))
        .hint("set HF_HOME to a folder that is writable and has room")
}
