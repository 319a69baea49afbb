//! `moot run --record`: saves a run as a test.

use super::options::Options;
use super::{Exit, console, test};
use crate::language::model_name::HOST;
use crate::runtime::app::{Error, Recording, Session};
use crate::runtime::report::{Cause, Report};
use crate::tools::testing::{self, TestFile};

const HOST_HINT: &str = "finish a run with `--model host/NAME`, where NAME is the assistant's model, and then run it \
    again with `--record`, which takes the answers from the cache";

/// The file that `--record` names, checked before the run starts.
pub fn test_file(options: &Options, session: &Session) -> Result<Option<TestFile>, Error> {
    let Some(path) = &options.record else { return Ok(None) };
    // The answers of a bare `host` are never cached, so a second run would stop for the same tasks.
    if options.model.as_deref() == Some(HOST) && session.config.models.is_host(HOST) {
        let message = "--record cannot be used with `--model host`, since a run that stops for tasks is not recorded";
        return Err(Error::usage(message, HOST_HINT.to_owned()));
    }
    TestFile::new(path, session).map(Some)
}

/// Writes the test and runs it once. Returns the run's exit code, or a failure if the test could not be written.
pub fn write(test_file: &TestFile, recording: &Recording, report: &Report, exit: Exit) -> Exit {
    let path = test_file.path.display();
    if !report.tasks.is_empty() {
        console::warn(&format!("{path} is not written, since the run stopped for tasks. To record it, {HOST_HINT}"));
        return exit;
    }
    if report.error.as_ref().is_some_and(|error| error.cause != Cause::Failed) {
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
