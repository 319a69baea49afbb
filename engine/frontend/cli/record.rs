//! `moot run --record`: saves a run as a test.

use super::{Exit, console, test};
use crate::runtime::app::Recording;
use crate::runtime::report::{Cause, Report};
use crate::tools::testing::{self, TestFile};

/// Writes the test and runs it once. Returns the run's exit code, or a failure if the test could not be written.
pub fn record(test_file: &TestFile, recording: &Recording, report: &Report, exit: Exit) -> Exit {
    let path = test_file.path.display();
    if !report.tasks.is_empty() || report.error.as_ref().is_some_and(|error| error.cause != Cause::Failed) {
        console::warn(&format!("{path} is not written, as a test cannot repeat what ended this run"));
        return exit;
    }
    if let Err(error) = test_file.write(recording, report, exit as u8) {
        let hint = "record it again under another name: the cache has the models' answers";
        console::error(&format!("cannot write {path}: {error}"), Some(hint));
        return if exit == Exit::Finished { Exit::Failed } else { exit };
    }
    let mut failures = Vec::new();
    match testing::load([&test_file.path]) {
        Ok(tests) => testing::run(&tests, test::launch, |_, tried| {
            failures.extend(tried.failures.iter().map(|failure| failure.render(false)));
        }),
        Err(error) => failures.push(error.to_string()),
    }
    match failures.is_empty() {
        true => console::note(&format!("Recorded {path}")),
        false => console::warn(&format!("{path} is written, but does not pass as it stands:\n{}", failures.concat())),
    }
    exit
}
