//! From the files that differ to their hunks.

use std::borrow::Cow;
use std::num::NonZero;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{panic, thread};

use git2::{DiffOptions, Patch};

use super::delta::Delta;
use super::objects::Content;
use super::snapshot::Checkout;
use super::{Result, WorkspaceError, limits};
use crate::review::{ChangedFile, FileStatus, Hunk, Line, LineEnd, LineKind, generated, text};

/// With fewer, a thread and its git process cost more than they save.
const FILES_A_THREAD: usize = 256;

/// A file, with the reason why it could not be read if it could not.
type Compared = (ChangedFile, Option<String>);
/// A file's contents before and after.
type Sides = [Option<Content>; 2];

/// Past `UNMEASURED`, files are only measured, and are compared once the whole is known to be within the limit.
pub fn files(checkout: &Checkout, deltas: &[Delta]) -> Result<Vec<Compared>> {
    limits::check_files(deltas.len())?;
    let total = AtomicU64::new(0);
    let early = for_each(checkout, &Vec::from_iter(deltas), |delta, sides| {
        let bytes: usize = sides.iter().flatten().flatten().map(|content| content.len()).sum();
        let (size, compared) = if total.load(Ordering::Relaxed) + bytes as u64 > limits::UNMEASURED {
            (measure(delta, &sides)?, None)
        } else {
            let (file, unread) = compare(delta, sides)?;
            (file.lines().map(|line| line.text.len() as u64 + 2).sum(), Some((file, unread)))
        };
        limits::check_bytes(total.fetch_add(size, Ordering::Relaxed) + size)?;
        Ok(compared)
    })?;
    let put_off: Vec<_> =
        deltas.iter().zip(&early).filter(|(_, done)| done.is_none()).map(|(delta, _)| delta).collect();
    let mut late = for_each(checkout, &put_off, compare)?.into_iter();
    Ok(early.into_iter().filter_map(|done| done.or_else(|| late.next())).collect())
}

/// In order, on as many threads as pay.
fn for_each<T: Send>(
    checkout: &Checkout,
    deltas: &[&Delta],
    work: impl Fn(&Delta, Sides) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let work_through = |share: &[&Delta]| -> Result<Vec<T>> {
        let entries = share.iter().flat_map(|delta| delta.old.iter().chain(&delta.new)).collect();
        let mut contents = checkout.contents(entries)?;
        let one = |delta: &&Delta| {
            let old = delta.old.as_ref().and_then(|_| contents.next()).transpose()?;
            let new = delta.new.as_ref().and_then(|_| contents.next()).transpose()?;
            work(delta, [old, new])
        };
        share.iter().map(one).collect()
    };
    in_shares(deltas, work_through)
}

/// Divides files among the cores, and joins what `work` makes of each share.
pub fn in_shares<F: Sync, T: Send, E: Send>(
    files: &[F],
    work: impl Fn(&[F]) -> std::result::Result<Vec<T>, E> + Sync,
) -> std::result::Result<Vec<T>, E> {
    if files.len() <= FILES_A_THREAD {
        return work(files);
    }
    let threads = thread::available_parallelism().map_or(1, NonZero::get);
    let work = &work;
    thread::scope(|scope| {
        let shares = files.chunks(files.len().div_ceil(threads).max(FILES_A_THREAD));
        let workers: Vec<_> = shares.map(|share| scope.spawn(move || work(share))).collect();
        let mut results = Vec::with_capacity(files.len());
        for worker in workers {
            results.extend(worker.join().unwrap_or_else(|panic| panic::resume_unwind(panic))?);
        }
        Ok(results)
    })
}

/// The bytes of a file's diff, without making its lines.
fn measure(delta: &Delta, sides: &Sides) -> Result<u64> {
    let [Ok(old), Ok(new)] = sides.clone().map(|side| side.transpose().map(Option::unwrap_or_default)) else {
        return Ok(0);
    };
    let Some((old, new)) = texts(&old, &new) else { return Ok(0) };
    let bytes = if old.is_empty() || new.is_empty() {
        [old, new].iter().map(|text| text.len() + text.lines().count()).sum()
    } else {
        patch(&old, &new).map_err(|error| undiffable(&delta.path, &error))?.size(true, false, false)
    };
    Ok(bytes as u64)
}

fn compare(delta: &Delta, [old, new]: Sides) -> Result<Compared> {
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
    let Some((old, new)) = texts(old, new) else {
        let language = file.language.clone().or_else(|| new.starts_with(b"#!").then(|| "shell".into()));
        return Ok(ChangedFile { binary: true, language, ..file });
    };
    // A header that the change adds is no evidence, and a file that loses its header is written by hand from now on.
    let keeps_header = || file.status == FileStatus::Deleted || generated::has_header(new.lines());
    let file =
        ChangedFile { generated: file.generated || generated::has_header(old.lines()) && keeps_header(), ..file };
    let hunks = hunks(&old, &new).map_err(|error| undiffable(&file.path, &error))?;
    Ok(file.with_hunks(hunks))
}

/// `None` for a binary file. One that became text is reviewed as if it were new.
fn texts<'a>(old: &'a [u8], new: &'a [u8]) -> Option<(Cow<'a, str>, Cow<'a, str>)> {
    let old = text::decode(old);
    let new = text::decode(new)?;
    (old.is_some() || !new.is_empty()).then(|| (old.unwrap_or_default(), new))
}

fn undiffable(path: &str, error: &git2::Error) -> WorkspaceError {
    WorkspaceError::failed(format!("cannot diff `{path}`: {error}"))
}

fn patch<'a>(old: &'a str, new: &'a str) -> std::result::Result<Patch<'a>, git2::Error> {
    let mut options = DiffOptions::new();
    options.force_text(true).indent_heuristic(true);
    Patch::from_buffers(old.as_bytes(), None, new.as_bytes(), None, Some(&mut options))
}

fn hunks(old: &str, new: &str) -> std::result::Result<Vec<Hunk>, git2::Error> {
    let patch = patch(old, new)?;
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
        let heading =
            Hunk::heading_of(String::from_utf8_lossy(hunk.header()).splitn(3, "@@").nth(2).unwrap_or_default().trim());
        hunks.push(Hunk { old_start: hunk.old_start(), new_start: hunk.new_start(), heading, lines });
    }
    Ok(hunks)
}
