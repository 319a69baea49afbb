//! Paths on the command line: the working folder, the files that `lint`, `fmt` and `test` cover, and relative paths.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::language::compiler::{BUILT_IN, Program};
use crate::runtime::app::Error;
use crate::util::platform;

const DEFAULT_FOLDERS: [&str; 2] = [".moot", "workflows"];

pub fn current_dir() -> Result<PathBuf, Error> {
    std::env::current_dir().map_err(|error| Error::usage(format!("cannot read the current folder: {error}"), None))
}

/// The folder that `-C` names, or else the current folder, as an absolute path.
pub fn working_dir(dir: Option<&Path>) -> Result<PathBuf, Error> {
    let dir = dir.unwrap_or(Path::new("."));
    let problem = |problem: String| Error::usage(format!("cannot run in `{}`: {problem}", dir.display()), None);
    let dir = std::path::absolute(dir).map_err(|error| problem(error.to_string()))?;
    if !dir.is_dir() {
        return Err(problem("there is no such folder".into()));
    }
    Ok(dir)
}

/// `path` relative to `dir`, for a message.
pub fn relative(path: &Path, dir: &Path) -> String {
    let from = |(ups, above): (usize, &Path)| Some(Path::new(&"../".repeat(ups)).join(path.strip_prefix(above).ok()?));
    dir.ancestors().enumerate().find_map(from).as_deref().unwrap_or(path).to_string_lossy().into_owned()
}

/// The name under which a tool or a skill offers a workflow, and the absolute path if it was given as a file on disk.
pub fn name_and_file(name_or_path: &str, program: &Program) -> (String, Option<PathBuf>) {
    if !name_or_path.contains(['/', '\\', '.']) {
        return (name_or_path.trim_start_matches(BUILT_IN).into(), None);
    }
    let root = program.sources.first().filter(|root| !root.name.starts_with(BUILT_IN));
    (program.name.clone(), root.and_then(|root| std::path::absolute(&*root.name).ok()))
}

/// The files among `paths`, and the wanted files in the folders among them. No paths stand for the default folders.
pub fn files_under(paths: Vec<PathBuf>, is_wanted: fn(&str) -> bool) -> BTreeSet<PathBuf> {
    let paths = if paths.is_empty() { default_folders() } else { paths };
    let (folders, files): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| path.is_dir());
    let entries = folders.iter().flat_map(|folder| ignore::WalkBuilder::new(folder).standard_filters(false).build());
    let wanted = entries.flatten().filter(|entry| entry.file_name().to_str().is_some_and(is_wanted));
    wanted.map(ignore::DirEntry::into_path).chain(files).collect()
}

fn default_folders() -> Vec<PathBuf> {
    DEFAULT_FOLDERS.iter().map(PathBuf::from).filter(|folder| folder.is_dir()).chain(moot_folder_above()).collect()
}

/// The nearest `.moot/` higher up in the repository, if the current folder has none. `moot run` looks there too.
fn moot_folder_above() -> Option<PathBuf> {
    let here = std::env::current_dir().ok().filter(|here| !here.join(".moot").is_dir())?;
    let levels = here.strip_prefix(platform::repository_root(&here)?).ok()?.iter().count();
    (1..=levels).map(|up| Path::new(&"../".repeat(up)).join(".moot")).find(|folder| folder.is_dir())
}
