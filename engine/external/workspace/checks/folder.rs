//! Reads one project's folder, for the functions that look for its checks.

use std::cell::OnceCell;
use std::env;
use std::path::Path;

use crate::external::config::CheckKind as Kind;
use crate::review::{Change, SnapshotError, encoding};
use crate::util::platform::is_program;

/// The base of a change, in which checks are looked for.
pub struct Repository<'a> {
    pub(super) change: &'a Change,
    /// The root of the checkout, which may have virtual environments.
    root: &'a Path,
    /// The value of `PATH`.
    search_path: Option<&'a Path>,
    /// The sorted paths on both sides of the change, if they can be listed.
    pub(super) paths: Option<Vec<String>>,
    /// The error of the first file that could not be read.
    pub unread: OnceCell<SnapshotError>,
}

impl<'a> Repository<'a> {
    pub fn new(change: &'a Change, root: &'a Path, search_path: Option<&'a Path>) -> Self {
        Self { change, root, search_path, paths: all_paths(change.unsplit()), unread: OnceCell::new() }
    }
}

/// A snapshot lists only the new side, so the changed files' old paths are added.
fn all_paths(change: &Change) -> Option<Vec<String>> {
    let mut paths = change.snapshot.is_whole().then(|| change.snapshot.paths().ok())??.to_vec();
    paths.extend(change.files.iter().filter_map(|file| file.old_path.clone()));
    paths.extend_from_slice(&change.paths());
    paths.sort();
    paths.dedup();
    Some(paths)
}

/// A file's text as it was before the change.
pub fn read_base(change: &Change, path: &str) -> Result<Option<String>, SnapshotError> {
    Ok(change.snapshot.read(path, change.info.kind.trusted_side())?.map(|bytes| encoding::decode(&bytes).into_owned()))
}

/// One project's folder. `path` is empty for the root, and otherwise ends in a slash.
pub struct Folder<'a> {
    pub repository: &'a Repository<'a>,
    pub path: &'a str,
}

/// A check, as typed in its own folder.
pub struct FolderCheck {
    pub kind: Kind,
    pub argv: Vec<String>,
    pub is_installed: bool,
    pub covers: Covers,
}

/// Which checks of the same kind in subfolders a check makes redundant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Covers {
    All,
    SameProgram,
    None,
}

impl Folder<'_> {
    pub fn read(&self, file: &str) -> Option<String> {
        let path = format!("{}{file}", self.path);
        let Repository { change, paths, unread, .. } = self.repository;
        if paths.as_ref().is_some_and(|paths| paths.binary_search(&path).is_err()) {
            return None;
        }
        read_base(change, &path).unwrap_or_else(|error| {
            let _ = unread.set(error);
            None
        })
    }

    /// The joined text of those `files` that exist.
    pub fn read_all(&self, files: &[&str]) -> String {
        files.iter().filter_map(|file| self.read(file)).collect::<Vec<_>>().join("\n")
    }

    pub fn has(&self, files: &[&str]) -> bool {
        files.iter().any(|file| self.read(file).is_some())
    }

    /// All files under the folder, relative to it.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let paths = self.repository.paths.as_deref().unwrap_or_default();
        paths[paths.partition_point(|path| path.as_str() < self.path)..]
            .iter()
            .map_while(|it| it.strip_prefix(self.path))
    }

    pub fn has_under(&self, folder: &str, ending: &str) -> bool {
        self.files().any(|file| file.starts_with(folder) && file.ends_with(ending))
    }

    pub fn is_installed(&self, program: &str) -> bool {
        self.command_for(program).is_some()
    }

    /// The command that starts `program` in this folder, if the program is installed.
    fn command_for(&self, program: &str) -> Option<String> {
        let Repository { change, root, search_path, .. } = *self.repository;
        let in_virtualenv = |folder: &str| {
            // A program that the change itself adds is not trusted.
            let exists = |file: &String| change.file(file).is_none() && is_program(&root.join(file));
            let mut candidates = [".venv", "venv"].into_iter().map(|name| format!("{name}/bin/{program}"));
            candidates.find(|candidate| exists(&format!("{folder}{candidate}")))
        };
        let is_on_path =
            || search_path.into_iter().flat_map(env::split_paths).any(|dir| is_program(&dir.join(program)));
        // The sandbox puts the root's virtualenv on its PATH.
        in_virtualenv(self.path).or_else(|| (in_virtualenv("").is_some() || is_on_path()).then(|| program.into()))
    }

    pub fn applicable(&self, applicable: &[(bool, Kind, &str)]) -> Vec<FolderCheck> {
        applicable.iter().filter(|(applies, ..)| *applies).map(|(_, kind, line)| self.check(*kind, line)).collect()
    }

    pub fn check(&self, kind: Kind, line: &str) -> FolderCheck {
        let mut argv: Vec<String> = line.split(' ').map(String::from).collect();
        let is_own_script = argv[0].starts_with("./");
        let program = if is_own_script { Some(argv[0].clone()) } else { self.command_for(&argv[0]) };
        let is_installed = program.map(|program| argv[0] = program).is_some();
        FolderCheck { kind, argv, is_installed, covers: Covers::SameProgram }
    }
}

pub fn covering(covers: Covers, checks: Vec<FolderCheck>) -> Vec<FolderCheck> {
    checks.into_iter().map(|check| FolderCheck { covers, ..check }).collect()
}
