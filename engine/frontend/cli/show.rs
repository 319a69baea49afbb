//! `moot show`: prints a stored run's report, or opens it in a browser.

use super::format::ReportFormat;
use super::runs::named_or_newest;
use super::{Exit, console, output};
use crate::external::config::Env;
use crate::runtime::app::{self, Error};
use crate::util::platform;

#[derive(clap::Args)]
pub struct Show {
    /// A run's id, the start of an id, or `last` [default: this repository's newest]
    run: Option<String>,
    /// The format of the output
    #[arg(long, value_enum, default_value_t)]
    format: ReportFormat,
    /// Save the HTML report, print its path, and open it in the browser
    #[arg(long, conflicts_with = "format")]
    open: bool,
}

impl Show {
    pub fn run(self) -> Result<Exit, Error> {
        let report = app::report(&named_or_newest(self.run)?)?;
        if self.open {
            let path = app::save_page(Env::current(), &report)?;
            console::text(&path.to_string_lossy());
            if let Err(error) = platform::open(&path) {
                console::warn(&format!("cannot open the page: {error}. Open that file in a browser yourself"));
            }
            return Ok(Exit::Finished);
        }
        report.question.iter().flat_map(|question| &question.preview).for_each(|shown| console::preview(shown));
        output::write(&report, self.format);
        Ok(Exit::Finished)
    }
}
