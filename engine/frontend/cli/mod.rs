//! The `moot` command: parses the command line, and hands over to the file of each subcommand.

mod console;
mod create;
mod doctor;
mod eval;
mod exit;
mod export;
mod fmt;
mod format;
mod graph;
mod launch;
mod lint;
mod list;
mod lsp;
mod manual;
mod mcp;
mod merge;
mod options;
mod output;
mod paths;
mod plan;
mod progress;
mod prompt;
mod record;
mod resume;
mod run;
mod runs;
mod show;
mod skill;
mod task;
mod test;

use std::process::ExitCode;

use clap::{Arg, Args, CommandFactory, FromArgMatches, Parser, ValueHint};

use exit::Exit;
pub use run::run_unattended;

use crate::language::compiler;
use crate::runtime::app::Error;

/// Runs multi-agent code reviews that are written as KDL files.
#[derive(Parser)]
#[command(version, arg_required_else_help = true, after_help = shortcuts())]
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
    /// Format KDL files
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
    /// Create a workflow with tests in .moot/, or the files for CI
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

/// Runs the `moot` program: reads the command line, does what it says, and returns the exit code.
pub fn main() -> ExitCode {
    let mut words: Vec<String> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    if let Some(code) = crate::util::platform::serve_as_helper(&words) {
        return code;
    }
    if words.get(1).is_some_and(|word| compiler::built_in_workflows().any(|name| name == word)) {
        words.insert(1, "run".into());
    }
    ExitCode::from(console::finish(dispatch(&words).unwrap_or_else(console::report_error)) as u8)
}

fn dispatch(words: &[String]) -> Result<Exit, Error> {
    let first = words.get(1).map(String::as_str);
    // What follows `run` or `plan` can be read only once its workflow is compiled.
    let own = if matches!(first, Some("run" | "plan")) { 2 } else { words.len() };
    let grammar = if first == Some("help") { documented_command() } else { Command::command() };
    let command = Command::from_arg_matches(&grammar.try_get_matches_from(&words[..own])?)?;
    launch::check_limits()?;
    match command {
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
        Command::Completions(completions) => completions.run(documented_command()),
        Command::Man => manual::man(documented_command()),
        Command::Reference(reference) => reference.run(),
        Command::Eval(eval) => eval.run(),
    }
}

fn shortcuts() -> String {
    let names: Vec<&str> = compiler::built_in_workflows().collect();
    format!("`moot NAME` is short for `moot run NAME`, where NAME is a built-in workflow:\n  {}", names.join(", "))
}

/// The command line for help, completions and the man page. In `Command`, `run` and `plan` have no arguments, since
/// theirs are parsed only after the workflow is compiled.
fn documented_command() -> clap::Command {
    let args = Arg::new("args").value_name("ARGS").num_args(0..).value_hint(ValueHint::AnyPath);
    let args = args.help("The workflow's own command, args and flags");
    let with_options = |command| options::Options::augment_args(command).disable_help_flag(false).arg(args.clone());
    Command::command().mut_subcommands(|command| match command.get_name() {
        "run" => with_options(command),
        "plan" => plan::help(with_options(command)),
        _ => command,
    })
}
