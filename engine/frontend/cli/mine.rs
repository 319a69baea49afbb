//! `moot eval mine`: makes a suite from a repository's history.

use std::path::PathBuf;

use clap::{Args, value_parser};
use regex::Regex;

use super::{Exit, console};
use crate::runtime::app::Error;
use crate::tools::eval::{self, MiningOptions};

#[derive(Args)]
pub struct Mine {
    /// A new folder for the suite
    folder: PathBuf,
    /// The maximum number of cases. The newest are taken first
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = value_parser!(u32).range(1..))]
    limit: u32,
    /// Skip a fix that adds and removes more lines of code than this
    #[arg(long, value_name = "N", default_value_t = 30)]
    max_lines: usize,
    /// The pattern that the subject of a fix matches [default: words such as fix, bug and crash]
    #[arg(long, value_name = "REGEX")]
    grep: Option<Regex>,
    /// Read the repository in this folder
    #[arg(short = 'C', value_name = "DIR", default_value = ".")]
    dir: PathBuf,
}

impl Mine {
    pub fn run(&self) -> Result<Exit, Error> {
        let options =
            MiningOptions { max_cases: self.limit as usize, max_lines: self.max_lines, subjects: self.grep.clone() };
        let count = eval::mine(&self.dir, &self.folder, &options)?;
        let folder = self.folder.display();
        let cases = console::counted(count, "case");
        console::note(&format!("Wrote {cases} to {folder}. Read its suite.json, and delete any label that is wrong."));
        Ok(Exit::Finished)
    }
}
