//! Lists and reads the project's files as they are on disk now.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use ignore::{Walk, WalkBuilder};

use super::git::{self, Git};
use super::{Result, cannot_read, limits, usage};
use crate::review::encoding;
use crate::util::platform;

/// The repository that a folder is in or, outside git, that folder.
#[derive(Clone)]
pub struct Project {
    pub root: PathBuf,
    pub git: Option<Git>,
}

impl Project {
    pub fn at(dir: &Path) -> Result<Self> {
        let real = |dir: &Path| {
            let found = dir.canonicalize().ok().filter(|dir| dir.is_dir());
            found.ok_or_else(|| usage(format!("`{}` is not a folder", dir.display())))
        };
        let dir = real(dir)?;
        let git = Git::find(&dir)?;
        Ok(Self { root: git.as_ref().map_or(Ok(dir), |git| real(&git.root))?, git })
    }

    pub(super) fn repository(&self) -> Result<&Git> {
        self.git.as_ref().ok_or_else(|| {
            usage(format!("`{}` is not a git repository", self.root.display()))
                .hint("run moot in a checkout, or review `workspace`, some paths or a patch file")
        })
    }

    pub fn working_repository(&self) -> Result<&Git> {
        Some(self.repository()?).filter(|git| git.has_worktree).ok_or_else(|| {
            usage(format!("`{}` has no working tree", self.root.display()))
                .hint("run moot in a checkout, or review a revision or a range")
        })
    }

    /// The sorted paths of the files that `keep` accepts.
    pub fn list(&self, with_ignored: bool, keep: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        if let Some(git) = self.git.as_ref().filter(|git| git.has_worktree && !with_ignored) {
            let names = git.run(&["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate"])?;
            let is_file = |name: &[u8]| {
                self.root.join(platform::path_from_bytes(name)).symlink_metadata().is_ok_and(|found| !found.is_dir())
            };
            let wanted = |name| Some(encoding::path(name)).filter(|path| keep(path) && is_file(name));
            paths.extend(git::records(&names).filter_map(wanted));
        } else {
            for entry in walk(&self.root, with_ignored).flatten() {
                if entry.file_type().is_some_and(|kind| !kind.is_dir()) {
                    paths.extend(self.name(entry.path()).filter(|path| keep(path)));
                }
            }
        }
        paths.sort();
        Ok(paths)
    }

    /// A file's bytes, or `None` if there is no such file. Links are followed, within the project.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let Some(name) = self.locate(&self.root, path)? else { return Ok(None) };
        let file = self.root.join(name);
        file.is_file().then(|| read_file(&file).map_err(|error| cannot_read(path, &error))).transpose()
    }

    /// Resolves `path` from `dir` to a path from the project's root. `None` if nothing is there.
    pub(super) fn locate(&self, dir: &Path, path: &str) -> Result<Option<String>> {
        let outside = || usage(format!("`{path}` is outside the files of `{}`", self.root.display()));
        let joined = dir.join(path);
        // Judge by the part of the path that exists, so that the answer reveals nothing about files outside the
        // project.
        for (missing, start) in joined.ancestors().enumerate() {
            match start.canonicalize() {
                Ok(real) => return Ok(Some(self.name(&real).ok_or_else(outside)?).filter(|_| missing == 0)),
                Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
                Err(error) => return Err(cannot_read(path, &error)),
            }
        }
        Err(outside())
    }

    /// The path from the root, with `/`. `None` outside the root and inside `.git`.
    pub(super) fn name(&self, path: &Path) -> Option<String> {
        let part = |part: Component| {
            Some(encoding::path(part.as_os_str().as_encoded_bytes())).filter(|part| !part.eq_ignore_ascii_case(".git"))
        };
        let parts: Option<Vec<String>> = path.strip_prefix(&self.root).ok()?.components().map(part).collect();
        Some(parts?.join("/"))
    }
}

/// Walks a folder without following links. Ignore files apply even outside git.
pub(super) fn walk(start: &Path, with_ignored: bool) -> Walk {
    let mut walk = WalkBuilder::new(start);
    walk.standard_filters(!with_ignored).hidden(false).require_git(false);
    walk.filter_entry(|entry| ![".git", ".hg", ".jj", ".svn"].iter().any(|name| entry.file_name() == *name)).build()
}

pub(super) fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    limits::check_file(fs::metadata(path)?.len()).map_err(io::Error::other)?;
    fs::read(path)
}

/// The path itself, and each folder that contains it, without a final slash.
pub(super) fn path_and_parents(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at]).chain(["", path])
}
