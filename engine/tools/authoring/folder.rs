//! Writes new files into a repository, and never overwrites one.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::language::compiler::Disk;
use crate::language::syntax::Source;
use crate::runtime::app::{self, Error};
use crate::util::platform;

/// A path under the folder that is written to, and the file's text.
pub type NewFile = (String, String);

pub struct Written {
    /// The `.moot/` of the repository.
    pub folder: PathBuf,
    /// The files that were created. The workflow's own file is the last.
    pub files: Vec<PathBuf>,
}

/// Writes nothing if the name is taken or a file is in the way. A file that already has the wanted text is skipped.
/// The workflow comes last, so that after a failure the same command can be tried again.
pub fn write(dir: &Path, name: &str, workflow: NewFile, parts: Vec<NewFile>) -> Result<Written, Error> {
    if let Some(own) = app::find(name, dir, &Disk).ok().filter(|own| !own.name.starts_with("moot:")) {
        let hint = "edit it, or move it away first".to_owned();
        return Err(Error::usage(format!("`{name}` exists already, as {}", own.name), hint));
    }
    let folder = platform::repository_root(dir).unwrap_or(dir).join(".moot");
    let files = write_new(&folder, parts.into_iter().chain([workflow]))?;
    Ok(Written { folder, files })
}

/// Returns the files that it created.
pub fn write_new(folder: &Path, files: impl Iterator<Item = NewFile>) -> Result<Vec<PathBuf>, Error> {
    let files = files.map(|(path, text)| (folder.join(path), text));
    let new: Vec<_> = files.filter(|(path, text)| !Source::read(path).is_ok_and(|old| *old.text == **text)).collect();
    if let Some((path, _)) = new.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        let hint = "move it away, and merge the two afterwards".to_owned();
        return Err(Error::usage(format!("{} is in the way, so nothing was written", path.display()), hint));
    }
    for (path, text) in &new {
        create(path, text).map_err(|error| Error::usage(format!("cannot write {}: {error}", path.display()), None))?;
    }
    Ok(new.into_iter().map(|(path, _)| path).collect())
}

fn create(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create_new(path)?.write_all(text.as_bytes()).inspect_err(|_| drop(fs::remove_file(path)))
}
