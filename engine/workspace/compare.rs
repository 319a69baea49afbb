//! From the files that differ to their hunks.

use std::num::NonZero;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{panic, thread};

use git2::{DiffOptions, Patch};

use super::delta::Delta;
use super::objects::Content;
use super::snapshot::Checkout;
use super::{Result, WorkspaceError, limits, tree};
use crate::review::{ChangedFile, FileStatus, Hunk, Line, LineEnd, LineKind, text};

/// With fewer, a thread and its git process cost more than they save.
const FILES_A_THREAD: usize = 256;

/// Each file, with the reason why it could not be read if it could not.
pub fn files(checkout: &Checkout, deltas: &[Delta]) -> Result<Vec<(ChangedFile, Option<String>)>> {
    limits::check_files(deltas.len())?;
    let threads = thread::available_parallelism().map_or(1, NonZero::get);
    let bytes = AtomicU64::new(0);
    thread::scope(|scope| {
        let shares = deltas.chunks(deltas.len().div_ceil(threads).max(FILES_A_THREAD));
        let workers: Vec<_> = shares.map(|share| scope.spawn(|| compare_all(checkout, share, &bytes))).collect();
        let mut files = Vec::with_capacity(deltas.len());
        for worker in workers {
            files.extend(worker.join().unwrap_or_else(|panic| panic::resume_unwind(panic))?);
        }
        Ok(files)
    })
}

fn compare_all(checkout: &Checkout, deltas: &[Delta], bytes: &AtomicU64) -> Result<Vec<(ChangedFile, Option<String>)>> {
    let entries = deltas.iter().flat_map(|delta| delta.old.iter().chain(&delta.new)).collect();
    let mut contents = tree::contents(checkout.git.as_ref(), &checkout.captured, entries)?;
    let compare = |delta: &Delta| {
        let old = delta.old.as_ref().and_then(|_| contents.next()).transpose()?;
        let new = delta.new.as_ref().and_then(|_| contents.next()).transpose()?;
        let (file, unread) = compare(delta, old, new)?;
        let size: u64 = file.lines().map(|line| line.text.len() as u64 + 2).sum();
        limits::check_bytes(bytes.fetch_add(size, Ordering::Relaxed) + size)?;
        Ok((file, unread))
    };
    deltas.iter().map(compare).collect()
}

fn compare(delta: &Delta, old: Option<Content>, new: Option<Content>) -> Result<(ChangedFile, Option<String>)> {
    let status = match (&old, &new) {
        (None, _) => FileStatus::Added,
        (_, None) => FileStatus::Deleted,
        _ if delta.old_path.is_some() => FileStatus::Renamed,
        _ => FileStatus::Modified,
    };
    let file = ChangedFile {
        old_path: delta.old_path.clone(),
        old_mode: delta.old.as_ref().map(|entry| entry.mode),
        new_mode: delta.new.as_ref().map(|entry| entry.mode),
        ..ChangedFile::new(&delta.path, status, Vec::new())
    };
    let (old, new) = match (old.transpose(), new.transpose()) {
        (Ok(old), Ok(new)) => (old.unwrap_or_default(), new.unwrap_or_default()),
        (_, Err(cause)) | (Err(cause), _) => return Ok((ChangedFile { unread: true, ..file }, Some(cause))),
    };
    Ok((with_diff(file, &old, &new)?, None))
}

/// The file with the hunks between these contents, or else marked as binary.
pub fn with_diff(file: ChangedFile, old: &[u8], new: &[u8]) -> Result<ChangedFile> {
    // A binary file that became text is reviewed as if it were new.
    let (old, new) = match (text::decode(old), text::decode(new)) {
        (old, Some(new)) if old.is_some() || !new.is_empty() => (old.unwrap_or_default(), new),
        _ => return Ok(ChangedFile { binary: true, ..file }),
    };
    let failed = |error: git2::Error| WorkspaceError::failed(format!("cannot diff `{}`: {error}", file.path));
    let hunks = hunks(&old, &new).map_err(failed)?;
    Ok(file.with_hunks(hunks))
}

fn hunks(old: &str, new: &str) -> std::result::Result<Vec<Hunk>, git2::Error> {
    let mut options = DiffOptions::new();
    options.force_text(true).indent_heuristic(true);
    let patch = Patch::from_buffers(old.as_bytes(), None, new.as_bytes(), None, Some(&mut options))?;
    let mut hunks = Vec::with_capacity(patch.num_hunks());
    for index in 0..patch.num_hunks() {
        let (hunk, count) = patch.hunk(index)?;
        let mut lines = Vec::with_capacity(count);
        for line in 0..count {
            let line = patch.line_in_hunk(index, line)?;
            let kind = match line.origin() {
                ' ' => LineKind::Context,
                '+' => LineKind::Added,
                '-' => LineKind::Removed,
                _ => continue,
            };
            let content = String::from_utf8_lossy(line.content());
            let (text, end) = LineEnd::split(&content);
            lines.push(Line { kind, old: line.old_lineno(), new: line.new_lineno(), text: text.into(), end });
        }
        let heading = String::from_utf8_lossy(hunk.header()).splitn(3, "@@").nth(2).unwrap_or_default().trim().into();
        hunks.push(Hunk { old_start: hunk.old_start(), new_start: hunk.new_start(), heading, lines });
    }
    Ok(hunks)
}
