//! The `moot` command.

mod ask;
mod console;
mod create;
mod doctor;
mod eval;
mod exit;
mod export;
mod files;
mod fmt;
mod graph;
mod launch;
mod lint;
mod list;
mod lsp;
mod manual;
mod mcp;
mod merge;
mod mine;
mod options;
mod output;
mod plan;
mod progress;
mod record;
mod resume;
mod run;
mod runs;
mod show;
mod skill;
mod task;
mod test;
mod threshold;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use exit::Exit;
pub use run::run_unattended;

use crate::language::compiler;
use crate::runtime::app::Error;
use crate::util::limits;

/// Runs multi-agent code reviews that are written as KDL files.
#[derive(Parser)]
#[command(version, arg_required_else_help = true, after_help = shortcuts())]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a workflow
    #[command(disable_help_flag = true)]
    Run,
    /// Show what a run may ask, cost and do, without asking a model
    #[command(disable_help_flag = true)]
    Plan,
    /// Draw a workflow's steps
    Graph(graph::Graph),
    /// Go on with a run that is suspended, failed or was interrupted
    Resume(resume::Resume),
    /// Read or answer a task of a run whose model is `host`
    Task(task::Task),
    /// List runs, newest first
    Runs(runs::Runs),
    /// Print a run's report again
    Show(show::Show),
    /// Print a run as one file, for `moot resume` on another machine
    Export(export::Export),
    /// Join the shards of a run or an evaluation, and finish it
    Merge(merge::Merge),
    /// Check workflows without running them
    Lint(lint::Lint),
    /// Lay KDL files out in one style
    Fmt(fmt::Fmt),
    /// Serve an editor over the Language Server Protocol
    Lsp(lsp::Lsp),
    /// Run workflows on scripted answers, and check what they do
    Test(test::Test),
    /// Make workflows into skills for a coding assistant
    #[command(subcommand)]
    Skill(skill::Command),
    /// Serve workflows as tools to a coding assistant, over MCP on stdin and stdout
    Mcp(mcp::Mcp),
    /// List the built-in workflows, and those in .moot/
    List(list::List),
    /// Start a workflow of your own in .moot/, with tests; or write the files for CI
    New(create::New),
    /// Copy a built-in workflow into .moot/ to edit it
    Eject(create::Eject),
    /// Say which models, forges and configuration apply here, and why
    Doctor(doctor::Doctor),
    /// Print a shell's completion script
    Completions(manual::Completions),
    /// Print the manual page, as roff
    Man,
    /// Print the reference of actions or of filters, as Markdown
    Reference(manual::Reference),
    /// Measure workflows on changes whose defects are known
    Eval(Box<eval::Eval>),
}

/// The whole of the `moot` program: reads the command line, and gives the exit code.
pub fn main() -> ExitCode {
    let mut words: Vec<String> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    if let Some(code) = crate::util::platform::serve_as_helper(&words) {
        return code;
    }
    if words.get(1).is_some_and(|word| compiler::built_in_workflows().any(|name| name == word)) {
        words.insert(1, "run".into());
    }
    // What follows `run` or `plan` can be read only once its workflow is compiled.
    let own = if words.get(1).is_some_and(|word| word == "run" || word == "plan") { 2 } else { words.len() };
    let grammar = if words.get(1).is_some_and(|word| word == "help") { manual::whole() } else { Cli::command() };
    let cli = grammar.try_get_matches_from(&words[..own]).and_then(|matches| Cli::from_arg_matches(&matches));
    let cli = cli.map_err(Error::from).and_then(|cli| check_limits().map(|()| cli));
    let outcome = cli.and_then(|cli| match cli.command {
        Command::Run => run::run(&words[own..]),
        Command::Plan => plan::plan(&words[own..]),
        Command::Graph(graph) => graph.run(),
        Command::Resume(resume) => resume.run(),
        Command::Task(task) => task.run(),
        Command::Runs(runs) => runs.run(),
        Command::Show(show) => show.run(),
        Command::Export(export) => export.run(),
        Command::Merge(merge) => merge.run(),
        Command::Lint(lint) => lint.run(),
        Command::Fmt(fmt) => fmt.run(),
        Command::Lsp(lsp) => lsp.run(),
        Command::Test(test) => test.run(),
        Command::Skill(skill::Command::Install(install)) => install.run(),
        Command::Mcp(mcp) => mcp.run(),
        Command::List(list) => list.run(),
        Command::New(new) => new.run(),
        Command::Eject(eject) => eject.run(),
        Command::Doctor(doctor) => doctor.run(),
        Command::Completions(completions) => completions.run(),
        Command::Man => manual::man(),
        Command::Reference(reference) => reference.run(),
        Command::Eval(eval) => eval.run(),
    });
    ExitCode::from(console::finish(outcome.unwrap_or_else(console::refuse)) as u8)
}

fn shortcuts() -> String {
    let names: Vec<&str> = compiler::built_in_workflows().collect();
    format!("`moot NAME` is short for `moot run NAME`, where NAME is a built-in workflow:\n  {}", names.join(", "))
}

fn check_limits() -> Result<(), Error> {
    limits::misspelt().map_or(Ok(()), |(message, hint)| Err(Error::usage(message, hint)))
}
