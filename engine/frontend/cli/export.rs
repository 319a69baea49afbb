//! `moot export`.

use std::io::{self, IsTerminal};

use super::{Exit, console};
use crate::external::config::Env;
use crate::runtime::app::{Bundle, Content, Error, Exported};

#[derive(clap::Args)]
pub struct Export {
    /// A run's id, its start, or `last`
    run: String,
}

impl Export {
    pub fn run(self) -> Result<Exit, Error> {
        require_file()?;
        print(&Bundle::new(None, Content::Run(Box::new(Exported::of(&Env::current(), &self.run)?))))?;
        Ok(Exit::Finished)
    }
}

/// Before any work, since on a screen the bundle would be lost.
pub fn require_file() -> Result<(), Error> {
    if io::stdout().is_terminal() {
        return Err(Error::usage("this prints a bundle for another job to read", "add `> FILE`".to_owned()));
    }
    Ok(())
}

pub fn print(bundle: &Bundle) -> Result<(), Error> {
    console::whole_data(bundle).map_err(|error| Error::usage(format!("cannot write the bundle: {error}"), None))
}
