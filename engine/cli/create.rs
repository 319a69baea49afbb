//! `moot new` and `moot eject`.

use std::path::{Path, PathBuf};

use super::console::counted;
use super::{Exit, console};
use crate::app::Error;
use crate::authoring::{self, Written};
use crate::report::for_terminal;

#[derive(clap::Args)]
pub struct New {
    /// What `moot run` will call it
    name: String,
}

#[derive(clap::Args)]
pub struct Eject {
    /// A built-in workflow, as `moot list` names it
    workflow: String,
}

impl New {
    pub fn run(self) -> Result<Exit, Error> {
        let dir = current_dir()?;
        let written = authoring::scaffold(&dir, &self.name)?;
        let files: Vec<String> = written.files.iter().rev().map(|file| shown(file, &dir)).collect();
        advise(&format!("Created {}.", files.join(" and ")), &self.name, &written, &dir)
    }
}

impl Eject {
    pub fn run(self) -> Result<Exit, Error> {
        let (dir, name) = (current_dir()?, self.workflow.trim_start_matches("moot:"));
        let written = authoring::eject(&dir, name)?;
        let workflow = written.files.last().map(|file| shown(file, &dir)).unwrap_or_default();
        let done = format!(
            "Copied {}; start at {workflow}.\n`{name}` now means the copy, and `moot:{name}` the built-in.",
            counted(written.files.len(), "file"),
        );
        advise(&done, name, &written, &dir)
    }
}

fn advise(done: &str, name: &str, written: &Written, dir: &Path) -> Result<Exit, Error> {
    let folder = shown(&written.folder, dir);
    let path = if folder == ".moot" { String::new() } else { format!(" {folder}") };
    console::data(&for_terminal(&format!("{done}\n\nNext:\n  moot lint{path}\n  moot test{path}\n  moot run {name}")));
    Ok(Exit::Finished)
}

pub fn current_dir() -> Result<PathBuf, Error> {
    std::env::current_dir().map_err(|error| Error::usage(format!("cannot read the current folder: {error}"), None))
}

/// The way from `dir` to `path`.
pub fn shown(path: &Path, dir: &Path) -> String {
    let from = |(ups, above): (usize, &Path)| Some(Path::new(&"../".repeat(ups)).join(path.strip_prefix(above).ok()?));
    dir.ancestors().enumerate().find_map(from).as_deref().unwrap_or(path).to_string_lossy().into_owned()
}
