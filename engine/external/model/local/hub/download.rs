//! Downloads one file to a temporary path, and moves it into place once it is complete and verified.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use reqwest::StatusCode;
use sha2::{Digest, Sha256};

use super::cache::{cannot_write, make_parent};
use super::client::{Client, RemoteFile, net_failure};
use crate::external::model::{ModelError, ModelErrorKind, Notice, Notify};
use crate::util::digest::hex;

const PROGRESS_STEP: u64 = 1 << 20;

/// Resumes from whatever an earlier attempt left in `partial`.
pub async fn download(
    client: &Client<'_>,
    commit: &str,
    remote: &RemoteFile,
    partial: &Path,
    target: &Path,
    notify: &Notify,
) -> Result<(), ModelError> {
    let unwritable = |error| cannot_write(partial, &error);
    make_parent(partial).map_err(unwritable)?;
    let mut file = File::options().create(true).append(true).open(partial).map_err(unwritable)?;
    let mut done = file.metadata().map_err(unwritable)?.len();
    let mut response = client.file(commit, &remote.name, done).await?;
    if response.status() != StatusCode::PARTIAL_CONTENT {
        file = File::create(partial).map_err(unwritable)?;
        done = 0;
    }
    let total = done.saturating_add(response.content_length().unwrap_or(0));
    let report = |done: u64| notify(Notice::Download { file: remote.name.clone(), done, total: total.max(done) });
    report(done);
    while let Some(chunk) = response.chunk().await.map_err(|error| net_failure(error.into()))? {
        file.write_all(&chunk).map_err(unwritable)?;
        let before = done;
        done += chunk.len() as u64;
        if done / PROGRESS_STEP > before / PROGRESS_STEP {
            report(done);
        }
    }
    report(done);
    let path = partial.to_owned();
    let expected = remote.lfs.as_ref().map(|checksum| checksum.sha256.clone());
    let verifying = tokio::task::spawn_blocking(move || {
        file.sync_all()?;
        expected.map_or(Ok(true), |expected| Ok(sha256(path)? == expected))
    });
    if !verifying.await.map_err(io::Error::other).flatten().map_err(unwritable)? {
        fs::remove_file(partial).map_err(unwritable)?;
        let message = format!("{} arrived damaged: its checksum is not the one that the hub lists", remote.name);
        return Err(ModelError::new(ModelErrorKind::Rejected, message).hint("run again to download it anew"));
    }
    make_parent(target).and_then(|()| fs::rename(partial, target)).map_err(|error| cannot_write(target, &error))
}

fn sha256(path: PathBuf) -> io::Result<String> {
    let mut file = File::open(path)?;
    let mut hash = Sha256::new();
    let mut buffer = vec![0; 1 << 20];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex(&hash.finalize())),
            length => hash.update(&buffer[..length]),
        }
    }
}
