//! `moot run`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{CommandFactory, Parser};

use super::options::{self, Format, Options};
use super::progress::Progress;
use super::threshold::Threshold;
use super::{Exit, console, output};
use crate::app::{Error, Front, Invocation, Repository, Run, Session, Terms};
use crate::config::{Config, Env, Overrides};
use crate::model::Limits;
use crate::platform;
use crate::report::Report;

pub fn run(words: &[String]) -> Result<Exit, Error> {
    let (called, dir) = workflow_and_dir(words)?;
    let repository = Repository::open(&dir, words, Env::current(), console::warn)?;
    let program = repository.workflow(&called)?;

    let (own, theirs) = options::divide(words, Some(&program));
    let options = Options::try_parse_from(own)?;
    let overrides = Overrides { model: options.model.clone(), jobs: options.jobs.map(|jobs| jobs as usize) };
    let config = Config::with_repository_file(Env::current(), repository.config_file()?, &overrides)?;
    let invocation = Invocation::parse(&program, &called, theirs, &config)?;
    let limits = Limits { max_calls: options.max_calls, budget: options.budget };
    let terms = Terms { answers: options.answers(), fail_on: options.fail_on, limits, no_cache: options.no_cache };
    let session = Session { program, invocation, config, dir, terms };
    let threshold = Threshold::of(&session)?;
    session.terms.answers.check(session.command())?;

    let report = execute(|can_ask| session.start(can_ask), options.format, options.quiet)?;
    Ok(Exit::of(&report, threshold.map(|threshold| threshold.is_met(&report))))
}

/// What is needed to compile the workflow, which says what the other words mean.
fn workflow_and_dir(words: &[String]) -> Result<(String, PathBuf), Error> {
    let (own, _) = options::divide(words, None);
    let lenient = Options::command().mut_args(|option| match option.get_id().as_str() {
        "workflow" | "dir" => option,
        _ if option.get_action().takes_values() => option.value_parser(clap::value_parser!(String)).num_args(0..=1),
        _ => option,
    });
    let found = lenient.try_get_matches_from(&own).or_else(|error| Options::try_parse_from(&own).and(Err(error)))?;
    let dir = found.get_one::<PathBuf>("dir").map_or(Path::new("."), PathBuf::as_path);
    let problem = |problem: String| Error::usage(format!("cannot run in `{}`: {problem}", dir.display()), None);
    let dir = std::path::absolute(dir).map_err(|error| problem(error.to_string()))?;
    if !dir.is_dir() {
        return Err(problem("there is no such folder".into()));
    }
    Ok((found.get_one::<String>("workflow").cloned().unwrap_or_default(), dir))
}

/// `open` is told whether someone is there to answer.
pub fn execute(open: impl FnOnce(bool) -> Result<Run, Error>, format: Format, is_quiet: bool) -> Result<Report, Error> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let runtime = runtime.map_err(|error| Error::usage(format!("cannot start: {error}"), None))?;
    let progress = Arc::new(Progress::new(format.has_text(), is_quiet));
    let run = open(progress.clone().user().is_some())?;
    let report = runtime.block_on(run.run(progress.clone(), platform::interrupt()));
    // A cancelled step may have left a thread at work, or waiting for a key press.
    runtime.shutdown_background();
    progress.finish(&report);
    output::conclude(&report, format);
    Ok(report)
}
