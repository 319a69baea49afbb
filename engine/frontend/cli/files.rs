//! The files that `lint`, `fmt` and `test` work on.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::util::platform;

const USUAL_FOLDERS: [&str; 2] = [".moot", "workflows"];

/// The files that are named, and those that are wanted in the folders that are named, or else in the usual ones.
pub fn files_under(paths: Vec<PathBuf>, is_wanted: fn(&str) -> bool) -> BTreeSet<PathBuf> {
    let usual = USUAL_FOLDERS.iter().map(PathBuf::from).filter(|folder| folder.is_dir());
    let usual = usual.chain(own_folder_above());
    let (folders, files): (Vec<_>, Vec<_>) =
        if paths.is_empty() { (usual.collect(), paths) } else { paths.into_iter().partition(|path| path.is_dir()) };
    let entries = folders.iter().flat_map(|folder| ignore::WalkBuilder::new(folder).standard_filters(false).build());
    let wanted = entries.flatten().filter(|entry| entry.file_name().to_str().is_some_and(is_wanted));
    wanted.map(ignore::DirEntry::into_path).chain(files).collect()
}

/// Where `moot run` would find workflows, from a folder that has no `.moot/` itself.
fn own_folder_above() -> Option<PathBuf> {
    let here = std::env::current_dir().ok().filter(|here| !here.join(USUAL_FOLDERS[0]).is_dir())?;
    let levels = here.strip_prefix(platform::repository_root(&here)?).ok()?.iter().count();
    (1..=levels).map(|up| Path::new(&"../".repeat(up)).join(USUAL_FOLDERS[0])).find(|folder| folder.is_dir())
}
