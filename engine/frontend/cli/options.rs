//! The options of `moot run`, which may stand anywhere among the workflow's own words.

use std::path::PathBuf;

use clap::{CommandFactory, Parser};

use super::format::ReportFormat;
use crate::language::compiler::Program;
use crate::language::compiler::program::Command;
use crate::runtime::app::{Answers, Invocation, Shard};
use crate::util::suggest;

const DEFAULT_WORKFLOW: &str = "review";

/// Run a workflow
///
/// These options may stand anywhere. After the workflow's name, a flag of the workflow hides an option of the same name.
/// `moot run WORKFLOW --help` shows the workflow's own args and flags.
#[derive(Parser)]
#[command(no_binary_name = true, args_override_self = true, bin_name = "moot run")]
#[command(override_usage = "moot run [OPTIONS] [WORKFLOW] [ARGS]...")]
pub struct Options {
    /// The workflow: a path, a name under .moot/, or a built-in name. Give a request's URL or `#123` to review that
    #[arg(default_value = DEFAULT_WORKFLOW)]
    pub workflow: String,
    /// The format of the output
    #[arg(long, value_enum, default_value_t)]
    pub format: ReportFormat,
    /// Exit 1 on this verdict or a worse one, and 4 on a partial run
    #[arg(long, value_name = "VERDICT")]
    pub fail_on: Option<String>,
    /// The model for every tier, as provider/name, `local`, or `host` for the assistant that runs moot
    #[arg(long)]
    pub model: Option<String>,
    /// How many agents and actions work at once [default: 8]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub jobs: Option<u32>,
    /// The most that the run may spend, in dollars
    #[arg(long, value_name = "USD", value_parser = dollars)]
    pub budget: Option<f64>,
    /// The most model calls that the run may make
    #[arg(long, value_name = "N")]
    pub max_calls: Option<u64>,
    /// The tokens that the run may use before it asks, or stops [default: 5000000, without --budget]
    #[arg(long, value_name = "N")]
    pub max_tokens: Option<u64>,
    #[command(flatten)]
    pub answers: Answers,
    /// Ask the models again, whatever answers are cached
    #[arg(long)]
    pub no_cache: bool,
    /// Do this job's share of the agents, and print it for `moot merge`
    #[arg(long, value_name = "I/N", conflicts_with_all = ["format", "fail_on", "record"])]
    pub shard: Option<Shard>,
    /// Also write the run as a test, to a new file NAME.test.kdl
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Show the requests too, with placeholders where they depend on an answer
    #[arg(long, hide = true)]
    pub prompts: bool,
    /// Show no progress
    #[arg(long, short)]
    pub quiet: bool,
    /// Run as if started in this folder
    #[arg(short = 'C', value_name = "DIR")]
    pub dir: Option<PathBuf>,
}

pub fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim_start_matches('$').parse().ok();
    amount.filter(|amount: &f64| amount.is_finite() && *amount >= 0.0).ok_or("expected an amount such as 0.50")
}

/// The words after `run`, with the default workflow in front where they name none.
pub fn with_workflow(words: &[String]) -> Vec<String> {
    let options = Options::command();
    let mut rest = words.iter();
    let is_named = loop {
        let Some(word) = rest.next() else { break false };
        match takes_value(&options, word) {
            Some(true) => _ = rest.next(),
            Some(false) => {}
            None if word == "--help" || word == "-h" => break true,
            None if word == "--" => break rest.next().is_some(),
            None => break !(word.starts_with(['-', '#', '!']) || word.contains("://")),
        }
    };
    (!is_named).then(|| DEFAULT_WORKFLOW.into()).into_iter().chain(words.iter().cloned()).collect()
}

/// Whether the word after `word` is the option's value. Returns `None` if `word` is not an option of `moot run`.
fn takes_value(options: &clap::Command, word: &str) -> Option<bool> {
    let mut options = options.get_arguments();
    let (option, has_value) = match word.strip_prefix("--") {
        Some(long) => (options.find(|it| it.get_long() == long.split('=').next())?, long.contains('=')),
        None => {
            let short = word.strip_prefix('-')?.chars().next()?;
            (options.find(|it| it.get_short() == Some(short))?, word.len() > 2)
        }
    };
    Some(option.get_action().takes_values() && !has_value)
}

/// Divides the arguments into those of `moot run`, which include the workflow's name, and those of the workflow.
pub fn divide(words: &[String], program: Option<&Program>) -> (Vec<String>, Vec<String>) {
    // The first pass knows the flags of all commands, to find out which command is meant. In the second pass, only the
    // flags of that command hide options.
    let (own, of_workflow) = divide_for(words, program.map_or(&[], |program| &program.commands));
    match program.and_then(|program| Invocation::command(program, &of_workflow)) {
        Some(command) => divide_for(words, std::slice::from_ref(command)),
        None => (own, of_workflow),
    }
}

fn divide_for(words: &[String], commands: &[Command]) -> (Vec<String>, Vec<String>) {
    let options = Options::command();
    let workflow_flag = |word: &str| {
        let (flag, value) = word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
        Some(commands.iter().find_map(|command| Invocation::takes(command, flag))? && value.is_none())
    };
    // A misspelt option goes to the parser of `moot run`, which can suggest the right spelling.
    let is_misspelt_option = |word: &str| {
        let own: Vec<String> = options.get_arguments().filter_map(|it| Some(format!("--{}", it.get_long()?))).collect();
        let of_workflow = commands.iter().flat_map(|command| &command.parameters);
        let of_workflow = of_workflow.flat_map(|it| [format!("--{}", it.name), format!("--no-{}", it.name)]);
        let name = word.split('=').next().filter(|name| name.starts_with("--") && !commands.is_empty());
        let meant =
            name.and_then(|name| suggest::closest(name, of_workflow.chain(["--help".into()]).chain(own.clone())));
        meant.is_some_and(|meant| own.contains(&meant))
    };

    let mut own = Vec::new();
    let mut of_workflow = Vec::new();
    let mut words = words.iter();
    let mut is_named = false;
    while let Some(word) = words.next() {
        let (side, following) = match (workflow_flag(word).filter(|_| is_named), takes_value(&options, word)) {
            _ if word == "--" && is_named => (&mut of_workflow, usize::MAX),
            (Some(takes_value), _) => (&mut of_workflow, takes_value.into()),
            (None, Some(takes_value)) => (&mut own, takes_value.into()),
            (None, None) if is_named && is_misspelt_option(word) => (&mut own, 0),
            (None, None) if is_named => (&mut of_workflow, 0),
            (None, None) => {
                is_named = !word.starts_with('-');
                (&mut own, 0)
            }
        };
        side.extend([word].into_iter().chain(words.by_ref().take(following)).cloned());
    }
    (own, of_workflow)
}
