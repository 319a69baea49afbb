//! `moot new` and `moot eject`.

use std::path::{Path, PathBuf};

use super::console::counted;
use super::{Exit, console};
use crate::runtime::app::Error;
use crate::runtime::report::for_terminal;
use crate::tools::authoring::{self, Ci, Written};

#[derive(clap::Args)]
pub struct New {
    /// What `moot run` will call it
    #[arg(required_unless_present = "ci")]
    name: Option<String>,
    /// Write the CI files that review each request on this forge, and answer its comments
    #[arg(long, value_name = "FORGE", conflicts_with = "name")]
    ci: Option<Ci>,
}

#[derive(clap::Args)]
pub struct Eject {
    /// A built-in workflow, as `moot list` names it
    workflow: String,
}

impl New {
    pub fn run(self) -> Result<Exit, Error> {
        let dir = current_dir()?;
        if let Some(ci) = self.ci {
            let files: Vec<String> = ci.write(&dir)?.iter().map(|file| shown(file, &dir)).collect();
            let done = if files.is_empty() { "nothing, since all is there".into() } else { files.join(" and ") };
            console::data(&for_terminal(&format!("Created {done}.\n\nNext:\n{}", ci.next_steps())));
            return Ok(Exit::Finished);
        }
        let name = self.name.unwrap_or_default();
        let written = authoring::scaffold(&dir, &name)?;
        let files: Vec<String> = written.files.iter().rev().map(|file| shown(file, &dir)).collect();
        advise(&format!("Created {}.", files.join(" and ")), &name, &written, &dir)
    }
}

impl Eject {
    pub fn run(self) -> Result<Exit, Error> {
        let dir = current_dir()?;
        let name = self.workflow.trim_start_matches("moot:");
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
