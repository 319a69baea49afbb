//! `moot lint`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Exit, console};
use crate::actions;
use crate::app::{self, Error};
use crate::lang::{self, Disk};
use crate::syntax::Diagnostics;

const USUAL_FOLDERS: [&str; 2] = [".moot", "workflows"];

#[derive(clap::Args)]
pub struct Lint {
    /// Workflow files, or folders of them [default: .moot/ and workflows/]
    paths: Vec<PathBuf>,
}

impl Lint {
    pub fn run(self) -> Result<Exit, Error> {
        let is_workflow = |name: &str| name.ends_with(".kdl") && name != "config.kdl" && !name.ends_with(".test.kdl");
        let files = files_under(self.paths, is_workflow);
        if files.is_empty() {
            return Err(Error::usage(
                "there is no workflow to check",
                "name a .kdl file, or a folder that has some".to_owned(),
            ));
        }
        let (catalog, mut mistakes) = (actions::catalog(), Diagnostics::default());
        for file in &files {
            let source = app::find(&file.to_string_lossy(), Path::new("."), &Disk)?.source;
            mistakes.append(lang::compile(source, &Disk, &catalog).err().unwrap_or_default());
        }
        console::mistakes(&mistakes);
        console::note(&format!("{} in {}", counted(mistakes.len(), "mistake"), counted(files.len(), "file")));
        Ok(if mistakes.is_empty() { Exit::Finished } else { Exit::Found })
    }
}

/// The files that are named, and those that are wanted in the folders that are named, or else in the usual ones.
pub fn files_under(paths: Vec<PathBuf>, is_wanted: fn(&str) -> bool) -> BTreeSet<PathBuf> {
    let usual = USUAL_FOLDERS.iter().map(PathBuf::from).filter(|folder| folder.is_dir());
    let (folders, files): (Vec<_>, Vec<_>) =
        if paths.is_empty() { (usual.collect(), paths) } else { paths.into_iter().partition(|path| path.is_dir()) };
    let entries = folders.iter().flat_map(|folder| ignore::WalkBuilder::new(folder).standard_filters(false).build());
    let wanted = entries.flatten().filter(|entry| entry.file_name().to_str().is_some_and(is_wanted));
    wanted.map(ignore::DirEntry::into_path).chain(files).collect()
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
