//! `moot task`: lets a coding assistant read and answer a task of a run whose model is `host`.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use super::format::Format;
use super::{Exit, console};
use crate::external::config::Env;
use crate::review::text::counted;
use crate::review::{Secrets, encoding};
use crate::runtime::agent::{HostTurn, ResponseStatus};
use crate::runtime::app::{self, Directions, Error, paginate};
use crate::runtime::report::{OpenTask, for_terminal};
use crate::util::limits::ANSWER_MIB;

#[derive(clap::Args)]
pub struct Task {
    /// A run's id, the start of an id, or `last`
    run: String,
    /// The task's id, as the run lists it
    id: String,
    /// Call one of the task's tools. With `-` for JSON, the arguments are read from stdin
    #[arg(long, num_args = 2, value_names = ["NAME", "JSON"], group = "turn", action = clap::ArgAction::Set)]
    tool: Vec<String>,
    /// Give the answer that is in this file, or on stdin for `-`
    #[arg(long, value_name = "FILE", group = "turn")]
    answer: Option<PathBuf>,
    /// End the task as a failure
    #[arg(long, value_name = "REASON", group = "turn")]
    give_up: Option<String>,
    /// Which page of a long task or result to print
    #[arg(long, value_name = "N", default_value_t = 1, conflicts_with_all = ["answer", "give_up"])]
    page: usize,
    /// The format of the output. JSON is not split into pages
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Task {
    pub fn run(self) -> Result<Exit, Error> {
        Secrets::prepare();
        let turn = self.turn()?;
        let task = app::Task::open(Env::current(), &self.run, &self.id)?;
        let command = format!("moot task {} {}", task.run_id(), self.id);
        let Some(turn) = turn else {
            let brief = task.brief()?;
            match self.format {
                Format::Json => console::json(&brief),
                Format::Text => {
                    self.print(&brief.text(&directions(&command)), |page| format!("{command} --page {page}"))?
                }
            }
            return Ok(Exit::Finished);
        };
        let response = task.take(turn)?;
        match self.format {
            Format::Json => console::json(&response),
            Format::Text => {
                self.print(&response.to_string(), |page| format!("the same command with `--page {page}` added"))?
            }
        }
        Ok(match response.status {
            ResponseStatus::ToolResult | ResponseStatus::Accepted => Exit::Finished,
            ResponseStatus::Failed if self.give_up.is_some() => Exit::Finished,
            _ => Exit::Found,
        })
    }

    fn turn(&self) -> Result<Option<HostTurn>, Error> {
        Ok(match (&self.tool[..], &self.answer, &self.give_up) {
            ([name, arguments], ..) => {
                let arguments = if arguments == "-" { read(Path::new("-"))? } else { arguments.clone() };
                Some(HostTurn::Call { name: name.clone(), arguments })
            }
            (_, Some(file), _) => Some(HostTurn::Answer(read(file)?)),
            (.., reason) => reason.clone().map(HostTurn::GiveUp),
        })
    }

    fn print(&self, text: &str, how_to_get: impl Fn(usize) -> String) -> Result<(), Error> {
        // An assistant must see the exact text in order to quote and edit it, so it is escaped only for a terminal.
        let text = if io::stdout().is_terminal() { for_terminal(text) } else { text.into() };
        console::raw(&paginate(&text, self.page, how_to_get)?);
        Ok(())
    }
}

/// Reads one byte more than the limit allows, so that an answer that is too long is refused instead of cut.
fn read(path: &Path) -> Result<String, Error> {
    let failed = |error| Error::usage(format!("cannot read `{}`: {error}", path.display()), None);
    let source: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path).map_err(failed)?) };
    let mut bytes = Vec::new();
    source.take(ANSWER_MIB.bytes() + 1).read_to_end(&mut bytes).map_err(failed)?;
    Ok(encoding::decode(&bytes).into_owned())
}

/// The examples use a quoted here-document, so that the shell expands nothing. Its last line must not be indented.
fn directions(command: &str) -> Directions {
    let with_stdin =
        |options: &str, text: &str| format!("```sh\n{command} {options} - <<'MOOT_END'\n{text}\nMOOT_END\n```");
    Directions {
        call: format!("Make one like this:\n\n```sh\n{command} --tool read_file '{{\"path\": \"PATH\"}}'\n```"),
        edit: format!(
            "Give their arguments on stdin:\n\n{}",
            with_stdin("--tool replace", r#"{"path": "PATH", "old": "OLD TEXT", "new": "NEW TEXT"}"#)
        ),
        answer: format!(
            "Give it with this command, or with `--answer FILE`. If moot says what to fix, fix that and give the \
             whole answer again; you have three tries. Once it says that the task is done or has failed, stop.\n\n{}",
            with_stdin("--answer", "YOUR ANSWER")
        ),
        give_up: format!("Only if you cannot do the task at all: `{command} --give-up 'REASON'`"),
    }
}

/// The text that lists the open tasks of a suspended run or evaluation. Each task comes with the id of its run.
pub fn listing<'t>(tasks: impl ExactSizeIterator<Item = (&'t str, &'t OpenTask)>, next: &str) -> String {
    let count = counted(tasks.len(), "task");
    let row =
        |(run, OpenTask { id, step, tier }): (&str, &OpenTask)| format!("  moot task {run} {id}  # {tier}: {step}\n");
    let rows: String = tasks.map(row).collect();
    format!(
        "Waiting for the assistant to do {count}. Each command prints one, with how to answer it.\n\
         Give each a fresh context; they can be done at the same time.\n\n{rows}\nThen go on with: {next}"
    )
}
