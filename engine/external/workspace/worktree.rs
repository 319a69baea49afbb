//! Captures the index and the working tree.
//!
//! The working tree is staged into a copy of the index and a temporary object store. That way git itself applies
//! filters, line end conversion and sparse patterns, and detects renames among untracked files, while the user's
//! repository is not changed.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

use tempfile::TempDir;

use super::delta::{self, Comparison, Delta};
use super::git::{self, Git};
use super::objects::{self, Objects};
use super::tree::{Blob, Captured, Entry, Tree};
use super::{Result, cannot_read, limits, temporary_failed};
use crate::review::{ChangedFile, Globs, encoding};
use crate::util::platform;

/// Git settings that write the objects as one pack, without compressing or syncing them.
pub(super) const FAST_WRITE_SETTINGS: [&str; 4] =
    ["core.bigFileThreshold=0", "pack.compression=0", "core.looseCompression=0", "core.fsync=none"];

pub fn index(git: &Git, base: Option<&str>) -> Result<Comparison> {
    capture(git, base, delta::staged(git, base)?)
}

/// Untracked files count, unless they are ignored or match `exclude`.
pub fn working_tree(git: &Git, base: Option<&str>, exclude: &Globs) -> Result<Comparison> {
    let folder = TempDir::with_prefix("moot-").map_err(temporary_failed)?;
    let mut staging = git.with_scratch()?;
    staging.index = folder.path().join("index");
    copy_index(&git.index, &staging.index).map_err(|error| cannot_read(&git.index, &error))?;
    let mut excluded = Vec::new();
    let mut unread = stage(&staging, exclude, &mut excluded)?;

    let mut deltas = delta::staged(&staging, base)?;
    let unread_entry = |cause| Some(Entry { mode: ChangedFile::PLAIN, blob: Blob::Unread(cause) });
    for delta in &mut deltas {
        if let Some(cause) = unread.remove(&delta.path) {
            delta.new = unread_entry(cause);
        }
    }
    let before = Tree::of(base);
    for (path, cause) in unread {
        let old = before.get(Some(git), &path)?.cloned();
        deltas.push(Delta { path, old_path: None, old, new: unread_entry(cause) });
    }
    deltas.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(Comparison { excluded, ..capture(&staging, base, deltas)? })
}

fn capture(git: &Git, base: Option<&str>, mut deltas: Vec<Delta>) -> Result<Comparison> {
    let captured = read_into_memory(git, deltas.iter_mut().filter_map(|delta| delta.new.as_mut()).collect())?;
    let mut new = Tree::of(base);
    deltas.iter().filter_map(|delta| delta.old_path.as_ref()).for_each(|path| new.set(path, None));
    deltas.iter().for_each(|delta| new.set(&delta.path, delta.new.clone()));
    Ok(Comparison { old: Tree::of(base), new, captured, deltas, excluded: Vec::new() })
}

/// Turns the entries that are stored in git into captured ones, and returns their bytes.
fn read_into_memory(git: &Git, mut entries: Vec<&mut Entry>) -> Result<Captured> {
    entries.retain(|entry| entry.stored_id().is_some());
    let ids: VecDeque<_> = entries.iter().filter_map(|entry| entry.stored_id()).map(String::from).collect();
    let mut captured = Captured::new();
    if ids.is_empty() {
        return Ok(captured);
    }
    let mut stream = Objects::stream(git, ids.clone())?;
    let mut bytes = 0;
    let mut is_measured = false;
    for entry in entries {
        let content = stream.next()?;
        bytes += content.as_ref().map_or(0, |content| content.len() as u64);
        limits::check_bytes(bytes)?;
        if bytes > limits::MAX_UNMEASURED_BYTES && !std::mem::replace(&mut is_measured, true) {
            let sizes = objects::sizes(git, &ids)?;
            limits::check_bytes(sizes.into_iter().filter_map(|size| limits::check_file(size).ok()).sum())?;
        }
        *entry = Entry::capture(entry.mode, content, &mut captured);
    }
    Ok(captured)
}

/// Keeps the modification time, which git uses to detect files that changed just as it wrote the index.
fn copy_index(from: &Path, to: &Path) -> io::Result<()> {
    let mut original = match File::open(from) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        original => original?,
    };
    let mut copy = File::create(to)?;
    io::copy(&mut original, &mut copy)?;
    copy.set_modified(original.metadata()?.modified()?)
}

/// Stages the working tree. Returns the files that cannot be read, each with the reason.
fn stage(git: &Git, exclude: &Globs, excluded: &mut Vec<String>) -> Result<BTreeMap<String, String>> {
    let modified = git.run(&["ls-files", "-z", "--modified", "--deduplicate"])?;
    let untracked = git.run(&["ls-files", "-z", "--others", "--exclude-standard"])?;
    // A name that ends in a slash is a nested repository.
    let untracked = git::records(&untracked).filter(|name| !name.ends_with(b"/"));
    let (unwanted, wanted): (Vec<_>, Vec<_>) = untracked.partition(|name| exclude.matches(&encoding::path(name)));
    excluded.extend(unwanted.into_iter().map(encoding::path));
    let names: Vec<&[u8]> = git::records(&modified).chain(wanted).collect();
    limits::check_files(names.len())?;

    let mut gone = Vec::new();
    let mut present = Vec::new();
    let mut unread = BTreeMap::new();
    let mut bytes = 0;
    for name in names {
        match size(&git.root, &platform::path_from_bytes(name)) {
            Ok(None) => gone.extend([name, b"\0"]),
            Ok(Some(size)) => {
                bytes += size;
                present.extend([name, b"\0"]);
            }
            Err(cause) => drop(unread.insert(encoding::path(name), cause.to_string())),
        }
    }
    limits::check_bytes(bytes)?;

    for (names, options) in [(gone, &["--force-remove"][..]), (present, &["--add", "--remove", "--replace"])] {
        if !names.is_empty() {
            let mut command = git.command();
            command.args(FAST_WRITE_SETTINGS.iter().flat_map(|setting| ["-c", setting]));
            // Otherwise glibc gives zlib's memory back after each file, which triples the time.
            command.env("MALLOC_TRIM_THRESHOLD_", "16000000").env("MALLOC_TOP_PAD_", "4000000");
            command.arg("update-index").args(options).args(["-z", "--stdin"]).stdin(git::input(&names.concat())?);
            git::stdout("update-index", command.output())?;
        }
    }
    Ok(unread)
}

/// The size of a file that git can read. `None` if it is gone, or lies behind a link.
fn size(root: &Path, path: &Path) -> io::Result<Option<u64>> {
    if path.ancestors().skip(1).any(|folder| folder != Path::new("") && root.join(folder).is_symlink()) {
        return Ok(None);
    }
    let path = root.join(path);
    match path.symlink_metadata() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(error),
        Ok(found) if found.is_dir() || found.is_symlink() => Ok(Some(0)),
        Ok(found) if !found.is_file() => Err(io::Error::other("it is not a regular file")),
        Ok(found) => {
            File::open(&path).and_then(|_| limits::check_file(found.len()).map(Some).map_err(io::Error::other))
        }
    }
}
