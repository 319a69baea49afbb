//! `moot completions`, `moot man` and `moot reference`: documentation that is generated from the program itself.

use std::io;

use clap::builder::PossibleValuesParser;
use clap::{Arg, Command};
use clap_complete::Shell;
use clap_mangen::Man;

use super::{Exit, console};
use crate::language::compiler;
use crate::language::expr;
use crate::runtime::actions;
use crate::runtime::app::Error;

#[derive(clap::Args)]
pub struct Completions {
    /// The shell to write the script for
    shell: Shell,
}

impl Completions {
    pub fn run(self, moot: Command) -> Result<Exit, Error> {
        let offer_built_ins = |argument: Arg| match argument.get_id() == "workflow" {
            true => argument.value_parser(PossibleValuesParser::new(compiler::built_in_workflows())),
            false => argument,
        };
        let mut script = Vec::new();
        let mut command = moot.mut_subcommands(|command| command.mut_args(offer_built_ins));
        clap_complete::generate(self.shell, &mut command, "moot", &mut script);
        console::raw(String::from_utf8_lossy(&script).trim_end());
        Ok(Exit::Finished)
    }
}

#[derive(clap::Args)]
pub struct Reference {
    /// The page to print. For the lint rules, use `moot lint --explain`
    topic: Topic,
}

#[derive(Clone, clap::ValueEnum)]
enum Topic {
    /// Each action's inputs, effect and value
    Actions,
    /// The filters, tests and functions of expressions
    Filters,
}

impl Reference {
    pub fn run(self) -> Result<Exit, Error> {
        let page = match self.topic {
            Topic::Actions => actions::reference(),
            Topic::Filters => expr::reference(),
        };
        console::raw(page.trim_end());
        Ok(Exit::Finished)
    }
}

/// Prints one page for all commands, so that there is only one file to install.
pub fn man(moot: Command) -> Result<Exit, Error> {
    let page = man_page(moot).map_err(|error| Error::usage(format!("cannot write the page: {error}"), None))?;
    console::raw(page.trim_end());
    Ok(Exit::Finished)
}

fn man_page(moot: Command) -> io::Result<String> {
    let mut moot = moot.disable_help_subcommand(true);
    moot.build();
    let man = Man::new(moot.clone()).title("MOOT");
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_options_section(&mut page)?;

    let mut page = String::from_utf8_lossy(&page).into_owned() + ".SH COMMANDS\n";
    for command in moot.get_subcommands() {
        let man = Man::new(command.clone());
        let mut part = Vec::new();
        man.render_synopsis_section(&mut part)?;
        man.render_description_section(&mut part)?;
        man.render_options_section(&mut part)?;
        page += &format!(".SS \"moot {}\"\n", command.get_name());
        let part = String::from_utf8_lossy(&part);
        page.extend(part.split_inclusive('\n').map(|line| if line.starts_with(".SH") { ".PP\n" } else { line }));
    }
    Ok(page)
}
