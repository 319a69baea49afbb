//! `moot eval mine`.

use std::path::PathBuf;

use clap::{Args, value_parser};
use regex::Regex;

use super::{Exit, console};
use crate::runtime::app::Error;
use crate::tools::eval::{self, Mining};

#[derive(Args)]
pub struct Mine {
    /// A new folder for the suite
    folder: PathBuf,
    /// The most cases, newest first
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = value_parser!(u32).range(1..))]
    limit: u32,
    /// Pass over a fix that adds and removes more lines of code
    #[arg(long, value_name = "N", default_value_t = 30)]
    max_lines: usize,
    /// What the subject of a fix matches [default: words such as fix, bug and crash]
    #[arg(long, value_name = "REGEX")]
    grep: Option<Regex>,
    /// Read the repository in this folder
    #[arg(short = 'C', value_name = "DIR", default_value = ".")]
    dir: PathBuf,
}

impl Mine {
    pub fn run(&self) -> Result<Exit, Error> {
        let mining =
            Mining { most_cases: self.limit as usize, most_lines: self.max_lines, subjects: self.grep.clone() };
        let count = eval::mine(&self.dir, &self.folder, &mining)?;
        let folder = self.folder.display();
        let cases = console::counted(count, "case");
        console::note(&format!("Wrote {cases} to {folder}. Read its suite.json, and delete any label that is wrong."));
        Ok(Exit::Finished)
    }
}
