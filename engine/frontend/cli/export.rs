//! `moot export`: prints a stored run as a bundle.

use std::io::{self, IsTerminal, Write};

use super::Exit;
use super::runs::named_or_newest;
use crate::runtime::app::{Bundle, Content, Error, Exported};

#[derive(clap::Args)]
pub struct Export {
    /// A run's id, the start of an id, or `last` [default: this repository's newest]
    run: Option<String>,
}

impl Export {
    pub fn run(self) -> Result<Exit, Error> {
        require_file()?;
        let run = Exported::of(named_or_newest(self.run)?)?;
        print(&Bundle::new(None, Content::Run(Box::new(run))))?;
        Ok(Exit::Finished)
    }
}

/// Refuses a terminal as stdout, where the bundle would be lost. Call this before doing any work.
pub fn require_file() -> Result<(), Error> {
    if io::stdout().is_terminal() {
        return Err(Error::usage("this prints a bundle for another job to read", "add `> FILE`".to_owned()));
    }
    Ok(())
}

/// A bundle is large, and useless if it is cut off. So it is streamed, and here a closed pipe is an error.
pub fn print(bundle: &Bundle) -> Result<(), Error> {
    let mut stdout = io::BufWriter::new(io::stdout().lock());
    let written = serde_json::to_writer(&mut stdout, bundle).map_err(io::Error::from);
    let written = written.and_then(|()| writeln!(stdout)).and_then(|()| stdout.flush());
    written.map_err(|error| Error::usage(format!("cannot write the bundle: {error}"), None))
}
