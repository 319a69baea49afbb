//! Writes skills where assistants look for them.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::skill::{Skill, is_unedited};
use crate::language::syntax::write_atomically;
use crate::review::encoding;
use crate::runtime::app::Error;

/// Claude Code's folder, and the one that other assistants share. Each is under a project's root or a user's home.
const FOLDERS: [&str; 2] = [".claude/skills", ".agents/skills"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Installed {
    Created,
    Updated,
    Unchanged,
    /// The file is somebody else's, or was edited, and stays as it is.
    Kept,
}

pub fn install(skill: &Skill, root: &Path) -> Result<Vec<(PathBuf, Installed)>, Error> {
    let write_to = |folder: &str| {
        let path = root.join(folder).join(&skill.name).join("SKILL.md");
        match write(&path, &skill.text) {
            Ok(installed) => Ok((path, installed)),
            Err(error) => Err(Error::usage(format!("cannot write {}: {error}", path.display()), None)),
        }
    };
    FOLDERS.into_iter().map(write_to).collect()
}

fn write(path: &Path, new: &str) -> io::Result<Installed> {
    let installed = match path.symlink_metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Installed::Created,
        Err(error) => return Err(error),
        Ok(_) if !path.is_file() => return Ok(Installed::Kept),
        Ok(found) => match encoding::decode(&fs::read(path)?) {
            old if old.lines().eq(new.lines()) => return Ok(Installed::Unchanged),
            old if found.is_file() && is_unedited(&old) => Installed::Updated,
            _ => return Ok(Installed::Kept),
        },
    };
    // The write is atomic, since a partial file would count as edited.
    write_atomically(path, new.as_bytes())?;
    Ok(installed)
}
