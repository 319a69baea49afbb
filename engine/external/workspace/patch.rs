//! Loads a patch file as a change.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Seek};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use tempfile::{SpooledTempFile, TempDir};

use super::assemble::Loaded;
use super::snapshot::{Checkout, Scope};
use super::tree::Entry;
use super::{Project, Result, cannot_read, git, limits, temporary_failed, usage, worktree};
use crate::review::{
    Change, ChangeInfo, ChangeKind, ChangedFile, Classifier, FileStatus, Globs, MemorySnapshot, Side, Snapshot, diff,
    encoding,
};
use crate::util::limits::CHANGE_MIB;

/// `name` is a path from `dir`, or `-`.
pub fn load(project: Project, dir: &Path, name: &str, scope: Scope) -> Result<Loaded> {
    let (title, bytes) = match name {
        "-" => ("standard input", standard_input()?),
        _ => (name, read_file(name, &dir.join(name))?),
    };
    let unparsed = |error| usage(format!("cannot read the diff in {title}, {error}"));
    let mut files = diff::parse(&bytes).map_err(unparsed)?;
    let checkout = in_checkout(project, &files, &scope)?;
    let exclude = Globs::new(&scope.exclude)?;
    let excluded: Vec<_> = files.extract_if(.., |file| exclude.matches(&file.path)).map(|file| file.path).collect();
    limits::check_files(files.len())?;

    let mut info =
        mail(&bytes).unwrap_or_else(|| ChangeInfo { title: title.into(), ..ChangeInfo::new(ChangeKind::Patch) });
    info.exclude(excluded);
    let (listing, snapshot): (Arc<[String]>, Arc<dyn Snapshot>) = match checkout {
        Some(checkout) => (checkout.listing(Side::Old)?.paths.clone(), Arc::new(checkout)),
        // Only the patch's author vouches for its old side, so no rules are read from it.
        None => (Arc::new([]), Arc::new(MemorySnapshot::of_diff(&files))),
    };
    let classifier = Classifier { side: Side::Old, listing: Some(&listing), knows_headers: !snapshot.is_whole() };
    let rules = classifier.of_snapshot(&mut files, &*snapshot);
    info.instructions = rules.documents.into();
    Ok(Loaded { change: Change::new(info, files, snapshot), unread: Vec::new(), warnings: rules.warnings })
}

/// Standard input can be read only once, so it is cached for a second load.
fn standard_input() -> Result<Arc<[u8]>> {
    static INPUT: OnceLock<Result<Arc<[u8]>>> = OnceLock::new();
    if io::stdin().is_terminal() {
        let hint = "pipe one in, as in `git diff | moot run review -`";
        return Err(usage("the target `-` needs a diff on standard input").hint(hint));
    }
    INPUT.get_or_init(|| read_pipe("-", io::stdin())).clone()
}

fn read_file(name: &str, path: &Path) -> Result<Arc<[u8]>> {
    let unreadable = |error| cannot_read(name, &error);
    let found = fs::metadata(path).map_err(unreadable)?;
    if !found.is_file() {
        return read_pipe(name, File::open(path).map_err(unreadable)?);
    }
    limits::check_bytes(found.len())?;
    Ok(fs::read(path).map_err(unreadable)?.into())
}

/// A pipe's length is unknown until its end, so long input is spooled to disk.
fn read_pipe(name: &str, pipe: impl Read) -> Result<Arc<[u8]>> {
    let mut spool = SpooledTempFile::new(limits::MAX_UNMEASURED_BYTES as usize);
    let mut bytes = Vec::new();
    let length = io::copy(&mut pipe.take(CHANGE_MIB.bytes() + 1), &mut spool);
    limits::check_bytes(length.map_err(|error| cannot_read(name, &error))?)?;
    spool.rewind().and_then(|()| spool.read_to_end(&mut bytes)).map_err(temporary_failed)?;
    Ok(bytes.into())
}

/// The subject, author and message of a patch from `git format-patch`.
fn mail(bytes: &[u8]) -> Option<ChangeInfo> {
    let text = Some(encoding::decode(bytes)).filter(|text| text.starts_with("From"))?;
    let folder = TempDir::with_prefix("moot-").ok()?;
    let mut command = git::program(folder.path());
    command.args(["mailinfo", "--encoding=UTF-8", "message", "patch"]).stdin(git::input(text.as_bytes()).ok()?);
    let headers = String::from_utf8(command.output().ok()?.stdout).ok()?;
    let header = |name| headers.lines().find_map(|line| line.strip_prefix(name)).map(String::from);
    Some(ChangeInfo {
        title: header("Subject: ")?,
        author: header("Author: ").unwrap_or_default(),
        description: fs::read_to_string(folder.path().join("message")).ok()?.trim().into(),
        ..ChangeInfo::new(ChangeKind::Patch)
    })
}

/// The working tree before and after the patch, if each file of it either applies there or is already applied.
fn in_checkout(project: Project, files: &[ChangedFile], scope: &Scope) -> Result<Option<Checkout>> {
    let Some(git) = project.git.as_ref().filter(|git| git.has_worktree) else { return Ok(None) };
    let now = worktree::working_tree(git, git.commit("HEAD")?.as_deref(), &Globs::new(&scope.exclude)?)?;
    let mut old = now.new.clone();
    let mut new = now.new.clone();
    let mut captured = now.captured.clone();
    let now = Checkout::new(project.clone(), Default::default(), now.new, now.captured, Scope::default());

    let is_submodule = |file: &ChangedFile| file.new_mode.or(file.old_mode) == Some(ChangedFile::SUBMODULE);
    for file in files.iter().filter(|file| !file.binary && !is_submodule(file)) {
        // Try the side with more lines first: the other side may match by its context alone.
        let sides = if file.additions >= file.deletions { [Side::New, Side::Old] } else { [Side::Old, Side::New] };
        let Some((before, after)) = sides.into_iter().find_map(|side| versions(&now, file, side)) else {
            return Ok(None);
        };
        if file.status == FileStatus::Renamed {
            new.set(file.path_on(Side::Old), None);
        }
        if file.old_path.is_some() {
            old.set(&file.path, None);
        }
        let mut entry = |text: String, mode: Option<u32>| {
            Entry::capture(mode.unwrap_or(ChangedFile::PLAIN), Ok(text.as_bytes().into()), &mut captured)
        };
        old.set(file.path_on(Side::Old), (file.status != FileStatus::Added).then(|| entry(before, file.old_mode)));
        new.set(&file.path, (file.status != FileStatus::Deleted).then(|| entry(after, file.new_mode)));
    }
    Ok(Some(Checkout::new(project, old, new, captured, scope.clone())))
}

/// The file's text before and after the patch, if the working tree has it as it is on `side`.
fn versions(now: &Checkout, file: &ChangedFile, side: Side) -> Option<(String, String)> {
    let bytes = now.read(file.path_on(side), Side::New).ok()?;
    let is_absent = file.status == if side == Side::Old { FileStatus::Added } else { FileStatus::Deleted };
    if bytes.is_none() != is_absent {
        return None;
    }
    let here = encoding::decode_unless_binary(&bytes.unwrap_or_default())?.into_owned();
    let there = other_side(&here, file, side)?;
    Some(if side == Side::Old { (here, there) } else { (there, here) })
}

/// Applies the hunks, or reverts them, exactly where they say.
fn other_side(text: &str, file: &ChangedFile, side: Side) -> Option<String> {
    let other = if side == Side::Old { Side::New } else { Side::Old };
    let mut source = text.split_inclusive('\n');
    let mut result = String::new();
    let mut read = 0;
    let mut written = 0;
    for line in file.lines() {
        let here = line.number(side);
        let there = line.number(other);
        let (number, done) = here.map(|number| (number, read)).or(there.map(|number| (number, written)))?;
        for _ in 0..number.checked_sub(done)?.checked_sub(1)? {
            result.push_str(source.next()?);
            read += 1;
            written += 1;
        }
        if here.is_some() {
            source.next().filter(|found| found.trim_end_matches(['\r', '\n']) == line.text)?;
            read += 1;
        }
        if there.is_some() {
            result.extend([&line.text, line.end.as_str()]);
            written += 1;
        }
    }
    result.extend(source);
    Some(result)
}
