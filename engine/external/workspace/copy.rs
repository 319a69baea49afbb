//! Writes one side of a change into a folder.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use super::snapshot::Checkout;
use super::worktree::FAST_WRITE_SETTINGS;
use super::{Git, Result, failed, git};
use crate::review::{Change, ChangedFile, Secrets, Side, encoding};
use crate::util::platform::{self, NULL_DEVICE};

/// File contents by path from the root. `None` removes the file.
pub type Edits = BTreeMap<String, Option<Vec<u8>>>;

/// What a copy holds.
pub struct Contents<'a> {
    pub change: &'a Change,
    pub side: Side,
    /// Applied on top of `side`.
    pub edits: &'a Edits,
    /// If set, secrets in the files are replaced with placeholders, as they are for a model.
    pub hidden: Option<&'a Secrets>,
}

/// The checkout that holds all files of the change, if there is one.
pub fn whole_checkout(change: &Change) -> Option<&Path> {
    super::root_of(change).filter(|_| change.snapshot.is_whole())
}

/// Whether git ignores this path of the checkout.
pub fn is_ignored(root: &Path, path: &str) -> bool {
    let git = Git::find(root).ok().flatten();
    git.is_some_and(|git| git.ask(&["check-ignore", "--", &format!("./{path}")]).is_ok_and(|it| it.is_some()))
}

impl Contents<'_> {
    /// Writes the files, and returns their paths. The copy of a repository becomes a repository with a single commit,
    /// because checks often ask git for the list of files.
    pub fn write_to(&self, folder: &Path) -> Result<Vec<String>> {
        let checkout = Checkout::of(&*self.change.snapshot);
        let checkout = checkout.ok_or_else(|| failed("its files are not on this machine"))?;
        let listing = checkout.listing(self.side)?;
        let files = || listing.paths.iter().zip(&listing.entries);
        let kept = || files().filter(|(path, _)| !self.edits.contains_key(*path));
        let mut paths = Vec::new();
        let mut put = |path: &String, mode, bytes: &[u8]| {
            paths.push(path.clone());
            let written = self.write(folder, path, mode, bytes);
            written.map_err(|error| failed(format!("cannot copy `{path}`: {error}")))
        };
        for ((path, entry), content) in kept().zip(checkout.contents(kept().map(|(_, entry)| entry).collect())?) {
            // Skip an unreadable file, such as one over the size limit. The change already reports it as unread.
            if let Ok(bytes) = content? {
                put(path, entry.mode, &bytes)?;
            }
        }
        for (path, bytes) in self.edits.iter().filter_map(|(path, bytes)| Some((path, bytes.as_ref()?))) {
            let mode = listing.paths.binary_search(path).ok().map(|at| listing.entries[at].mode);
            put(path, mode.filter(|&mode| mode != ChangedFile::LINK).unwrap_or(ChangedFile::PLAIN), bytes)?;
        }
        if checkout.git.is_some() {
            commit_all(folder)?;
        }
        Ok(paths)
    }

    fn write(&self, folder: &Path, path: &str, mode: u32, bytes: &[u8]) -> io::Result<()> {
        let file = prepare_path(folder, path)?;
        if mode == ChangedFile::LINK {
            // If links need a privilege, write the target's name instead, as git does.
            return platform::link(&platform::path_from_bytes(bytes), &file).or_else(|_| fs::write(&file, bytes));
        }
        let redacted =
            self.hidden.filter(|_| !encoding::is_binary(bytes)).and_then(|secrets| secrets.redact_file(bytes));
        fs::write(&file, redacted.as_deref().unwrap_or(bytes))?;
        if mode & 0o100 == 0 { Ok(()) } else { platform::set_executable(&file, true) }
    }
}

/// Creates the folders for a new file, and returns its path. A git tree can contain any name, so paths that leave the
/// copy or pass through a link are refused.
pub fn prepare_path(folder: &Path, path: &str) -> io::Result<PathBuf> {
    let mut place = folder.to_owned();
    for component in Path::new(path).components() {
        match component {
            Component::Normal(name) if !name.eq_ignore_ascii_case(".git") => place.push(name),
            _ => return Err(io::Error::other("no checkout can have this path")),
        }
        if place.is_symlink() {
            return Err(io::Error::other("a link is in its way"));
        }
    }
    fs::create_dir_all(place.parent().unwrap_or(folder))?;
    Ok(place)
}

/// No configuration is read, so no filter or hook can run.
fn commit_all(folder: &Path) -> Result<()> {
    let settings = ["user.name=moot", "user.email=moot@localhost", "maintenance.auto=false", "core.safecrlf=false"];
    let steps: [&[&str]; 3] =
        [&["init", "--template="], &["add", "--all", "--force"], &["commit", "-q", "--allow-empty", "-m", "Copy"]];
    for step in steps {
        let mut command = Command::new("git");
        let path = env::var_os("PATH").unwrap_or_default();
        // A relative folder would be in the copy.
        let path = env::join_paths(env::split_paths(&path).filter(|folder| folder.is_absolute())).unwrap_or_default();
        command.env_clear().env("PATH", path).env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_CONFIG_GLOBAL", NULL_DEVICE);
        command.args(FAST_WRITE_SETTINGS.iter().chain(&settings).flat_map(|setting| ["-c", setting]));
        git::stdout(step[0], command.args(step).current_dir(folder).stdin(Stdio::null()).output())?;
    }
    Ok(())
}
