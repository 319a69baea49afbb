//! Runs a workflow from an embedding program.

use std::{panic, thread};

use serde::Serialize;

use super::Error;
use crate::frontend::cli;
use crate::runtime::{app, report};

/// How a run went. It serializes to the object that `moot run --format json` prints, with the status, the verdict,
/// the findings and the cost.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Report {
    report: report::Report,
    #[serde(skip)]
    exit_code: u8,
}

impl Report {
    /// All that the workflow printed, as Markdown.
    pub fn output(&self) -> &str {
        &self.report.output
    }

    /// What `moot run` would exit with: 0 when finished, 1 when `--fail-on` is met, 2 on wrong usage, 3 when suspended
    /// and 4 when failed.
    pub fn exit_code(&self) -> u8 {
        self.exit_code
    }
}

/// Runs a workflow, given the words that would follow `moot run`, and blocks until it ends.
///
/// The environment, the configuration and the store are those of the command. There is no progress and no signal
/// handler, and nobody is asked: a `confirm` that the words do not answer suspends the run. Warnings about which
/// workflow or configuration is used go to stderr.
///
/// ```no_run
/// let report = moot::run(["-C", "shop", "mine", "--fail-on", "block"])?;
/// print!("{}", report.output());
/// # Ok::<(), moot::Error>(())
/// ```
///
/// # Errors
///
/// If the run cannot start. A run that starts and then fails has a report, whose [`exit_code`](Report::exit_code) says so.
pub fn run(words: impl IntoIterator<Item = impl Into<String>>) -> Result<Report, Error> {
    let words: Vec<String> = words.into_iter().map(Into::into).collect();
    // The caller's thread may belong to an async runtime, in which moot could not start its own.
    let ran = thread::Builder::new().stack_size(app::runtime::RUN_STACK).spawn(move || cli::run_unattended(&words));
    let ran = ran.map_err(|error| Error::new(app::Error::usage(format!("cannot start: {error}"), None)))?;
    let (report, exit_code) = ran.join().unwrap_or_else(|payload| panic::resume_unwind(payload)).map_err(Error::new)?;
    Ok(Report { report, exit_code })
}
