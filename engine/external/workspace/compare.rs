//! Diffs the contents of changed files into hunks.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering};

use memchr::memchr_iter;

use super::delta::Delta;
use super::objects::Content;
use super::snapshot::Checkout;
use super::{Result, limits};
use crate::review::{ChangedFile, FileStatus, Hunk, diff, encoding, generated};
use crate::util::parallel;

/// With fewer files, a thread and its git process cost more than they save.
const MIN_FILES_PER_THREAD: usize = 256;

/// A file, and the error if it could not be read.
type Compared = (ChangedFile, Option<String>);
/// A file's contents before and after.
type Sides = [Option<Content>; 2];

/// Diffs the files. After `MAX_UNMEASURED_BYTES`, files are first only measured, and are diffed once the total is known
/// to be within the limit.
pub fn files(checkout: &Checkout, deltas: &[Delta]) -> Result<Vec<Compared>> {
    limits::check_files(deltas.len())?;
    let total = AtomicU64::new(0);
    let early = for_each(checkout, &Vec::from_iter(deltas), |delta, sides| {
        let bytes: usize = sides.iter().flatten().flatten().map(|content| content.len()).sum();
        let (diff_bytes, compared) = if total.load(Ordering::Relaxed) + bytes as u64 > limits::MAX_UNMEASURED_BYTES {
            (measure(sides), None)
        } else {
            let (file, unread) = compare(delta, sides);
            (size(&file.hunks), Some((file, unread)))
        };
        limits::check_bytes(total.fetch_add(diff_bytes, Ordering::Relaxed) + diff_bytes)?;
        Ok(compared)
    })?;
    let deferred: Vec<_> =
        deltas.iter().zip(&early).filter(|(_, done)| done.is_none()).map(|(delta, _)| delta).collect();
    let mut late = for_each(checkout, &deferred, |delta, sides| Ok(compare(delta, sides)))?.into_iter();
    Ok(early.into_iter().filter_map(|done| done.or_else(|| late.next())).collect())
}

/// Maps `work` over the deltas and their contents, in parallel, keeping their order.
fn for_each<T: Send>(
    checkout: &Checkout,
    deltas: &[&Delta],
    work: impl Fn(&Delta, Sides) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let work_on_chunk = |chunk: &[&Delta]| -> Result<Vec<T>> {
        let entries = chunk.iter().flat_map(|delta| delta.old.iter().chain(&delta.new)).collect();
        let mut contents = checkout.contents(entries)?;
        let one = |delta: &&Delta| {
            let old = delta.old.as_ref().and_then(|_| contents.next()).transpose()?;
            let new = delta.new.as_ref().and_then(|_| contents.next()).transpose()?;
            work(delta, [old, new])
        };
        chunk.iter().map(one).collect()
    };
    in_parallel(deltas, work_on_chunk)
}

/// Splits `files` into one chunk per core, runs `work` on each chunk, and joins the results in order.
pub fn in_parallel<F: Sync, T: Send, E: Send>(
    files: &[F],
    work: impl Fn(&[F]) -> Result<Vec<T>, E> + Sync,
) -> Result<Vec<T>, E> {
    if files.len() <= MIN_FILES_PER_THREAD {
        return work(files);
    }
    let chunks: Vec<_> = files.chunks(files.len().div_ceil(parallel::cores()).max(MIN_FILES_PER_THREAD)).collect();
    let results: Result<Vec<_>, E> = parallel::map(&chunks, |chunk| work(chunk)).into_iter().collect();
    Ok(results?.into_iter().flatten().collect())
}

fn compare(delta: &Delta, [old, new]: Sides) -> Compared {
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
    match (old.transpose(), new.transpose()) {
        (Ok(old), Ok(new)) => (with_diff(file, &old.unwrap_or_default(), &new.unwrap_or_default()), None),
        (_, Err(cause)) | (Err(cause), _) => (ChangedFile { unread: true, ..file }, Some(cause)),
    }
}

/// Gives `file` the hunks between these contents, or marks it as binary.
pub fn with_diff(file: ChangedFile, old: &[u8], new: &[u8]) -> ChangedFile {
    let Some([old, new]) = comparable(old, new) else {
        let language = file.language.clone().or_else(|| new.starts_with(b"#!").then(|| "shell".into()));
        return ChangedFile { binary: true, language, ..file };
    };
    // A "generated" header counts only if both sides have it: a change may add one to hide its code, or remove it to
    // edit the file by hand from now on.
    let has_header = |bytes: &[u8]| generated::has_header(String::from_utf8_lossy(bytes).lines());
    let generated = file.generated || has_header(&old) && (file.status == FileStatus::Deleted || has_header(&new));
    ChangedFile { generated, ..file }.with_hunks(diff::compute(&old, &new))
}

/// The diff between two texts of one file.
pub fn diff_of(path: &str, old: &str, new: &str) -> ChangedFile {
    with_diff(ChangedFile::new(path, FileStatus::Modified, Vec::new()), old.as_bytes(), new.as_bytes())
}

/// The size of a file's diff in bytes. The lines of an added or deleted file are not built for this.
fn measure(sides: Sides) -> u64 {
    let [Ok(old), Ok(new)] = sides.map(|side| side.transpose().map(Option::unwrap_or_default)) else { return 0 };
    match comparable(&old, &new) {
        None => 0,
        Some([old, new]) if old.is_empty() || new.is_empty() => {
            [old, new].iter().map(|bytes| (bytes.len() + memchr_iter(b'\n', bytes).count()) as u64).sum()
        }
        Some([old, new]) => size(&diff::compute(&old, &new)),
    }
}

/// Counts a marker and a line end for each line.
fn size(hunks: &[Hunk]) -> u64 {
    hunks.iter().flat_map(|hunk| &hunk.lines).map(|line| line.text.len() as u64 + 2).sum()
}

/// The bytes to diff, without a byte order mark and with any invalid bytes intact. `None` for a binary file. A binary
/// file that became text is diffed as if it were new.
fn comparable<'a>(old: &'a [u8], new: &'a [u8]) -> Option<[Cow<'a, [u8]>; 2]> {
    let lines_of = |bytes: &'a [u8]| match bytes {
        _ if encoding::is_binary(bytes) => None,
        _ if encoding::is_utf16(bytes) => Some(Cow::Owned(encoding::decode(bytes).into_owned().into_bytes())),
        _ => Some(Cow::Borrowed(encoding::split_bom(bytes).1)),
    };
    let old = lines_of(old);
    let new = lines_of(new)?;
    (old.is_some() || !new.is_empty()).then(|| [old.unwrap_or_default(), new])
}
