//! `moot plan`: prints what a run would ask, cost and do.

use clap::CommandFactory;

use super::format::Format;
use super::launch::Launch;
use super::options::Options;
use super::{Exit, console, prompt};
use crate::external::config::Env;
use crate::language::compiler::program::Ending;
use crate::runtime::app::{Error, runtime};
use crate::runtime::exec::{EarlyExit, FailureKind};
use crate::runtime::report::for_terminal;

const ABOUT: &str =
    "Show what a run may ask, cost and do, without asking a model. It takes the arguments of `moot run`.";

pub fn plan(words: &[String]) -> Result<Exit, Error> {
    if words.first().is_some_and(|word| ["--help", "-h"].contains(&word.as_str())) {
        help(Options::command().bin_name("moot plan")).try_get_matches_from(words)?;
    }
    let Launch { mut session, options, .. } = Launch::new(words, Env::current(), console::warn)?;
    let Some(format) = options.format.as_plain() else {
        let hint = "use `--format text` or `--format json`".to_owned();
        return Err(Error::usage("a plan has no findings to report", hint));
    };
    if options.record.is_some() {
        return Err(Error::usage("a plan has no answers to record", "use `moot run --record`".to_owned()));
    }
    if options.shard.is_some() {
        console::warn("a plan covers the whole run, whatever --shard says");
    }
    session.can_ask = prompt::can_ask();
    let plan = runtime::for_runs()?.block_on(session.plan(options.prompts));

    // If planning itself ended in an error, there are no bounds to print.
    match plan.end.as_ref().map(|end| (&end.early_exit, end.message.clone())) {
        Some((EarlyExit::Ended(Ending::Reject, _), message)) => return Err(Error::usage(message, None)),
        Some((EarlyExit::Failed { failure, .. }, message)) => {
            console::error(&message, failure.hint.as_deref());
            return Ok(if failure.kind == FailureKind::Usage { Exit::Usage } else { Exit::Failed });
        }
        _ if matches!(format, Format::Json) => console::json(&plan),
        _ => console::raw(for_terminal(&plan.to_string()).trim_end()),
    }
    Ok(Exit::Finished)
}

/// Adapts the help of `moot run` to `moot plan`.
pub fn help(command: clap::Command) -> clap::Command {
    let command = command.about(ABOUT).long_about(None);
    let command = command.override_usage("moot plan [OPTIONS] [WORKFLOW] [ARGS]...");
    command.mut_args(|option| match option.get_id().as_str() {
        "prompts" => option.hide(false),
        "record" | "shard" => option.hide(true),
        "format" => option.hide_possible_values(true).help("The format of the output: text or json"),
        _ => option,
    })
}
