//! `moot show`.

use super::output::{self, Format};
use super::{Exit, console};
use crate::app::{self, Error};
use crate::config::Env;

#[derive(clap::Args)]
pub struct Show {
    /// A run's id, its start, or `last`
    run: String,
    /// What to print on stdout
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Show {
    pub fn run(self) -> Result<Exit, Error> {
        let report = app::report(&Env::current(), &self.run)?;
        report.question.iter().flat_map(|question| &question.preview).for_each(|shown| console::preview(shown));
        output::write(&report, self.format);
        Ok(Exit::Finished)
    }
}
