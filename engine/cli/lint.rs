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
        let usual = USUAL_FOLDERS.iter().map(PathBuf::from).filter(|folder| folder.is_dir());
        let paths = if self.paths.is_empty() { usual.collect() } else { self.paths };
        let files: BTreeSet<PathBuf> = paths.iter().flat_map(|path| workflow_files(path)).collect();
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
        let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        console::mistakes(&mistakes);
        console::note(&format!("{} in {}", counted(mistakes.len(), "mistake"), counted(files.len(), "file")));
        Ok(if mistakes.is_empty() { Exit::Finished } else { Exit::Found })
    }
}

fn workflow_files(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.into()];
    }
    let is_workflow = |name: &str| name.ends_with(".kdl") && name != "config.kdl" && !name.ends_with(".test.kdl");
    let entries = ignore::WalkBuilder::new(path).standard_filters(false).build().flatten();
    entries
        .filter(|entry| entry.file_name().to_str().is_some_and(is_workflow))
        .map(ignore::DirEntry::into_path)
        .collect()
}
