//! `moot run`.

use std::sync::Arc;

use super::launch::Launch;
use super::options::Format;
use super::progress::Progress;
use super::record::record;
use super::{Exit, console, export, output};
use crate::external::config::Env;
use crate::runtime::app::{Bundle, Content, Error, Exported, Front, Run, Session, Shard, runtime};
use crate::runtime::exec::{Event, User};
use crate::runtime::report::{Recorder, Report};
use crate::tools::testing::Recording;
use crate::util::platform;

pub fn run(words: &[String]) -> Result<Exit, Error> {
    let Launch { session, options, threshold } = Launch::new(words, Env::current(), console::warn)?;
    if options.prompts {
        return Err(Error::usage("a run does not show its prompts", "use `moot plan --prompts`".to_owned()));
    }
    let progress = Arc::new(Progress::new(options.format.has_text(), options.quiet));
    let can_ask = options.shard.is_none() && progress.clone().user().is_some();
    session.require_model(can_ask)?;
    if let Some(shard) = options.shard {
        return run_shard(session, shard, options.quiet);
    }
    let recording = options.record.as_ref().map(|path| Recording::new(path, &session)).transpose()?;
    let mut run = session.start(can_ask)?;
    let recording = recording.map(|recording| (recording, run.tape()));
    attend(run, progress, |report| {
        output::conclude(&report, options.format);
        let exit = Exit::of(&report, threshold.map(|threshold| threshold.is_met(&report)));
        recording.map_or(exit, |(recording, tape)| record(&recording, &tape, &report, exit))
    })
}

/// One that failed prints what it has done too, and `moot merge` tries the rest.
fn run_shard(session: Session, shard: Shard, is_quiet: bool) -> Result<Exit, Error> {
    export::require_file()?;
    let progress = Progress::new(false, is_quiet).unattended();
    let mut report = attend(session.start(false)?.only(shard), Arc::new(progress), |report| report)?;
    let done = Exported::of(&Env::current(), &report.run)?;
    export::print(&Bundle::new(Some(shard), Content::Run(Box::new(done))))?;
    let Some(problem) = &mut report.error else { return Ok(Exit::Finished) };
    // That would do the work of all shards.
    problem.resume = None;
    console::explain(&report);
    Ok(Exit::of(&report, None))
}

/// For an embedding program: it shows nothing, asks nobody, and leaves signals alone. Gives the exit code too.
pub fn run_unattended(words: &[String]) -> Result<(Report, u8), Error> {
    super::check_limits()?;
    let Launch { session, threshold, .. } = Launch::new(words, Env::current(), console::warn)?;
    let runtime = runtime::for_runs()?;
    let report = runtime::on_worker(&runtime, session.start(false)?.run(Arc::new(Unattended), std::future::pending()));
    runtime.shutdown_background();
    let exit = Exit::of(&report, threshold.map(|threshold| threshold.is_met(&report)));
    Ok((report, exit as u8))
}

struct Unattended;

impl Front for Unattended {
    fn show(&self, _: &Event, _: &str, _: &Recorder) {}

    fn user(self: Arc<Self>) -> Option<Arc<dyn User>> {
        None
    }
}

/// `open` is told whether someone is there to answer.
pub fn execute(open: impl FnOnce(bool) -> Result<Run, Error>, format: Format, is_quiet: bool) -> Result<Report, Error> {
    let progress = Arc::new(Progress::new(format.has_text(), is_quiet));
    let report = attend(open(progress.clone().user().is_some())?, progress, |report| report)?;
    output::conclude(&report, format);
    Ok(report)
}

/// `then` can still read the files of a change, which may have to be fetched.
fn attend<T>(run: Run, progress: Arc<Progress>, then: impl FnOnce(Report) -> T) -> Result<T, Error> {
    let runtime = runtime::for_runs()?;
    let report = runtime::on_worker(&runtime, run.run(progress.clone(), platform::interrupt()));
    progress.finish(&report);
    let outcome = then(report);
    // A cancelled step may have left a thread at work, or waiting for a key press.
    runtime.shutdown_background();
    Ok(outcome)
}
