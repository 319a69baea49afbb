//! `moot lsp`: starts the language server.

use std::{panic, thread};

use super::Exit;
use crate::frontend::lsp;
use crate::runtime::app::Error;
use crate::util::parallel::COMPILER_STACK;

#[derive(clap::Args)]
pub struct Lsp {
    /// This flag has no effect, but some editors pass it
    #[arg(long)]
    stdio: bool,
}

impl Lsp {
    pub fn run(self) -> Result<Exit, Error> {
        let server = thread::Builder::new().stack_size(COMPILER_STACK).spawn(lsp::serve);
        match server.and_then(|server| server.join().unwrap_or_else(|cause| panic::resume_unwind(cause))) {
            Ok(true) => Ok(Exit::Finished),
            // The protocol requires exit code 1 after an `exit` without a `shutdown`.
            Ok(false) => Ok(Exit::Found),
            Err(error) => Err(Error::usage(
                format!("the language server stopped: {error}"),
                "an editor starts `moot lsp` and speaks the Language Server Protocol with it".to_owned(),
            )),
        }
    }
}
