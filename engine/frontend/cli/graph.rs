//! `moot graph`: prints a workflow's steps as a tree or a diagram.

use clap::ValueEnum;

use super::paths::current_dir;
use super::{Exit, console};
use crate::external::config::Env;
use crate::runtime::app::{Error, Repository};
use crate::tools::graph;
use crate::util::suggest;

#[derive(clap::Args)]
pub struct Graph {
    /// The workflow: a path, a name under .moot/, or a built-in name
    workflow: String,
    /// The command of the workflow to draw [default: all]
    command: Option<String>,
    /// The format of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also show `let`, `text`, `result`, `when` and `reject`
    #[arg(long)]
    all_steps: bool,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    /// A tree
    #[default]
    Text,
    /// A flowchart, which GitHub and GitLab draw in Markdown
    Mermaid,
    /// A graph for Graphviz
    Dot,
}

impl Graph {
    pub fn run(self) -> Result<Exit, Error> {
        let program = Repository::local(&current_dir()?, &Env::current(), console::warn)?.workflow(&self.workflow)?;
        let commands: Vec<_> =
            program.commands.iter().filter(|it| self.command.is_none() || it.name == self.command).collect();
        if let (Some(word), []) = (&self.command, &commands[..]) {
            let hint = suggest::hint(word, program.commands.iter().filter_map(|command| command.name.as_ref()));
            let hint = hint.unwrap_or_else(|| "it has no commands, so leave this word out".into());
            return Err(Error::usage(format!("`{}` has no command `{word}`", program.name), hint));
        }
        let write = match self.format {
            Format::Text => graph::text,
            Format::Mermaid => graph::mermaid,
            Format::Dot => graph::dot,
        };
        console::raw(&write(&graph::draw(&program.name, &commands, self.all_steps)));
        Ok(Exit::Finished)
    }
}
