//! `moot plan`.

use std::sync::Arc;

use clap::CommandFactory;

use super::launch::Launch;
use super::options::{Format, Options};
use super::progress::Progress;
use super::{Exit, console};
use crate::external::config::Env;
use crate::language::compiler::program::Ending;
use crate::runtime::app::{Error, Front, runtime};
use crate::runtime::exec::{FailureKind, Halt};
use crate::runtime::report::{for_terminal, inert_json};

const ABOUT: &str = "Show what a run may ask, cost and do, without asking a model. It takes the words of `moot run`.";

pub fn plan(words: &[String]) -> Result<Exit, Error> {
    if words.first().is_some_and(|word| ["--help", "-h"].contains(&word.as_str())) {
        help(Options::command().bin_name("moot plan")).try_get_matches_from(words)?;
    }
    let Launch { session, options, .. } = Launch::new(words, Env::current(), console::warn)?;
    if !matches!(options.format, Format::Text | Format::Json) {
        return Err(Error::usage(
            "a plan has no findings to report",
            "use `--format text` or `--format json`".to_owned(),
        ));
    }
    if options.record.is_some() {
        return Err(Error::usage("a plan has no answers to record", "use `moot run --record`".to_owned()));
    }
    if options.shard.is_some() {
        console::warn("a plan is of the whole run, whatever --shard says");
    }
    let can_ask = Arc::new(Progress::new(false, true)).user().is_some();
    let plan = runtime::for_runs()?.block_on(session.plan(can_ask, options.prompts));

    // Where a run could not even be planned to its end, there are no bounds to print.
    match plan.end.as_ref().map(|end| (&end.halt, end.message.clone())) {
        Some((Halt::Ended(Ending::Reject, _), message)) => return Err(Error::usage(message, None)),
        Some((Halt::Failed { failure, .. }, message)) => {
            console::error(&message, failure.hint.as_deref());
            return Ok(if failure.kind == FailureKind::Usage { Exit::Usage } else { Exit::Failed });
        }
        _ if options.format == Format::Json => console::data(&inert_json(&plan)),
        _ => console::data(for_terminal(&plan.to_string()).trim_end()),
    }
    Ok(Exit::Finished)
}

/// The options of `run`, as they read here.
pub fn help(command: clap::Command) -> clap::Command {
    let command = command.about(ABOUT).long_about(None);
    let command = command.override_usage("moot plan [OPTIONS] [WORKFLOW] [ARGS]...");
    command.mut_args(|option| match option.get_id().as_str() {
        "prompts" => option.hide(false),
        "record" | "shard" => option.hide(true),
        "format" => option.hide_possible_values(true).help("What to print on stdout: text or json"),
        _ => option,
    })
}
