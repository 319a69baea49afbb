//! `moot run`: starts a run and drives it to its end.

use std::sync::Arc;

use super::launch::{Launch, check_limits};
use super::progress::Progress;
use super::{Exit, console, export, output, prompt, record};
use crate::external::config::Env;
use crate::runtime::app::{Bundle, Content, Error, Exported, Run, Session, Shard, find_run, runtime};
use crate::runtime::exec::User;
use crate::runtime::report::Report;
use crate::util::platform;

pub fn run(words: &[String]) -> Result<Exit, Error> {
    let Launch { mut session, options, threshold } = Launch::new(words, Env::current(), console::warn)?;
    if options.prompts {
        return Err(Error::usage("a run does not show its prompts", "use `moot plan --prompts`".to_owned()));
    }
    session.can_ask = options.shard.is_none() && prompt::can_ask();
    let progress = Progress::new(options.format.has_text(), options.quiet, session.can_ask);
    session.require_model()?;
    if let Some(shard) = options.shard {
        return run_shard(session, shard, options.quiet);
    }
    let test_file = record::test_file(&options, &session)?;
    let mut run = Run::start(session)?;
    let test_file = test_file.map(|test_file| (test_file, run.recording()));
    drive(run, progress, |report| {
        output::print_rest(&report, options.format);
        let exit = Exit::of(&report, threshold.as_ref());
        test_file.map_or(exit, |(test_file, recording)| record::write(&test_file, &recording, &report, exit))
    })
}

/// A shard that fails still prints what it has done, and `moot merge` tries the rest.
fn run_shard(session: Session, shard: Shard, is_quiet: bool) -> Result<Exit, Error> {
    export::require_file()?;
    let mut run = Run::start(session)?;
    run.shard = Some(shard);
    let mut report = drive(run, Progress::new(false, is_quiet, false), |report| report)?;
    let done = Exported::of(find_run(&Env::current(), &report.run)?)?;
    export::print(&Bundle::new(Some(shard), Content::Run(Box::new(done))))?;
    let Some(problem) = &mut report.error else { return Ok(Exit::Finished) };
    // Resuming this run would do the work of all shards, so it is not suggested.
    problem.resume = None;
    console::explain_ending(&report);
    Ok(Exit::of(&report, None))
}

/// Runs a workflow for the library API: without output, questions or signal handlers. Also returns the exit code.
pub fn run_unattended(words: &[String]) -> Result<(Report, u8), Error> {
    check_limits()?;
    let Launch { session, threshold, .. } = Launch::new(words, Env::current(), console::warn)?;
    let runtime = runtime::for_runs()?;
    let report = runtime::on_worker(&runtime, Run::start(session)?.run(None, |_, _, _| {}, std::future::pending()));
    runtime.shutdown_background();
    let exit = Exit::of(&report, threshold.as_ref());
    Ok((report, exit as u8))
}

/// Drives a run to its end. `then` is called while the async runtime is still up, so it can fetch a change's files.
pub fn drive<T>(run: Run, progress: Progress, then: impl FnOnce(Report) -> T) -> Result<T, Error> {
    let runtime = runtime::for_runs()?;
    let progress = Arc::new(progress);
    let user = progress.can_ask.then(|| progress.clone() as Arc<dyn User>);
    let display = progress.clone();
    let work = run.run(user, move |event, text, builder| display.show(event, text, builder), platform::interrupt());
    let report = runtime::on_worker(&runtime, work);
    progress.finish(&report);
    let outcome = then(report);
    // A cancelled step may have left a thread running, or waiting for a key press.
    runtime.shutdown_background();
    Ok(outcome)
}
