//! `moot new` and `moot eject`: write a workflow or CI files into the repository, and say what to do next.

use std::path::Path;

use super::paths::{current_dir, relative};
use super::{Exit, console};
use crate::review::text::counted;
use crate::runtime::app::Error;
use crate::tools::authoring::{self, Ci, Written};

#[derive(clap::Args)]
pub struct New {
    /// The name of the new workflow, for `moot run NAME`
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
            let files: Vec<String> = ci.write(&dir)?.iter().map(|file| relative(file, &dir)).collect();
            let done =
                if files.is_empty() { "nothing, since the files exist already".into() } else { files.join(" and ") };
            console::text(&format!("Created {done}.\n\nNext:\n{}", ci.next_steps()));
            return Ok(Exit::Finished);
        }
        let name = self.name.unwrap_or_default();
        let written = authoring::scaffold(&dir, &name)?;
        let files: Vec<String> = written.files.iter().rev().map(|file| relative(file, &dir)).collect();
        print_next_steps(&format!("Created {}.", files.join(" and ")), &name, &written, &dir)
    }
}

impl Eject {
    pub fn run(self) -> Result<Exit, Error> {
        let dir = current_dir()?;
        let name = self.workflow.trim_start_matches("moot:").trim_start_matches("./").trim_start_matches("workflows/");
        let name = name.trim_end_matches(".kdl");
        let written = authoring::eject(&dir, name)?;
        let workflow = written.files.last().map(|file| relative(file, &dir)).unwrap_or_default();
        let done = format!(
            "Copied {}; start at {workflow}.\n`{name}` now means the copy, and `moot:{name}` the built-in.",
            counted(written.files.len(), "file"),
        );
        print_next_steps(&done, name, &written, &dir)
    }
}

fn print_next_steps(done: &str, name: &str, written: &Written, dir: &Path) -> Result<Exit, Error> {
    let folder = relative(&written.folder, dir);
    let path = if folder == ".moot" { String::new() } else { format!(" {folder}") };
    console::text(&format!("{done}\n\nNext:\n  moot lint{path}\n  moot test{path}\n  moot run {name}"));
    Ok(Exit::Finished)
}
