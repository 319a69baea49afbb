//! Builds the command-line parser and the help text of a workflow.

use clap::{Arg, ArgAction};

use crate::language::compiler::Program;
use crate::language::compiler::program::{Command, Parameter};
use crate::language::expr::{Type, value};

/// The parser of a command's words. `called` is how the user named the workflow.
pub fn parser(program: &Program, command: Option<&Command>, called: &str, is_named: bool) -> clap::Command {
    let name = command.and_then(|command| command.name.as_deref());
    let usage = match (name, is_named) {
        (Some(name), true) => format!("moot run {called} {name}"),
        (Some(name), false) => format!("moot run {called} [{name}]"),
        (None, _) if command.is_none() => format!("moot run {called} <COMMAND>"),
        (None, _) => format!("moot run {called}"),
    };
    let about = command.filter(|_| is_named).and_then(|command| command.about.clone()).or(program.about.clone());
    let parameters = command.map_or(&[][..], |command| &command.parameters);
    let commands = if is_named { String::new() } else { commands(program) };
    clap::Command::new(program.name.clone())
        .bin_name(usage)
        .no_binary_name(true)
        .args_override_self(true)
        .about(about.unwrap_or_default())
        .args(parameters.iter().map(argument))
        .args(parameters.iter().filter_map(|parameter| negation(parameter, parameters)))
        .after_help(commands + "The options of `moot run` may stand anywhere: see `moot run --help`.")
}

fn argument(parameter: &Parameter) -> Arg {
    let ty = parameter.ty.required();
    let mut help = parameter.help.clone().unwrap_or_default();
    if let Some(choices) = ty.item().as_ref().unwrap_or(ty).choices() {
        help += &format!(" [values: {}]", choices.iter().map(value::to_text).collect::<Vec<_>>().join(", "));
    }
    if let Some(default) = parameter.default.as_ref().filter(|default| default.is_true()) {
        let words = value::items(default).unwrap_or_else(|_| vec![default.clone()]);
        help += &format!(" [default: {}]", words.iter().map(value::to_text).collect::<Vec<_>>().join(" "));
    }
    if let Some(path) = &parameter.default_file {
        help += &format!(" [default: {path}]");
    }
    if let Some(variable) = &parameter.env {
        help += &format!(" [env: {variable}]");
    }
    let argument = Arg::new(parameter.key.clone()).help(help.trim().to_owned());
    let argument = if parameter.is_flag { argument.long(parameter.name.clone()) } else { argument };
    if is_switch(parameter) {
        return argument.action(ArgAction::SetTrue);
    }
    let argument = match parameter.optional_values {
        Some(_) => argument.num_args(0..=1).require_equals(true).default_missing_value(""),
        None => argument,
    };
    argument
        .action(if matches!(ty, Type::List(_)) { ArgAction::Append } else { ArgAction::Set })
        .value_name(if parameter.is_file { "FILE".into() } else { parameter.key.to_uppercase() })
        .allow_negative_numbers(true)
}

pub fn is_switch(parameter: &Parameter) -> bool {
    parameter.is_flag && *parameter.ty.required() == Type::Bool
}

/// `--no-NAME`, which undoes a default from the workflow or from a configuration file.
fn negation(parameter: &Parameter, all: &[Parameter]) -> Option<Arg> {
    let name = format!("no-{}", parameter.name);
    let is_free = is_switch(parameter) && !all.iter().any(|other| other.name == name);
    let is_on = parameter.default.as_ref().is_some_and(|default| default.is_true());
    is_free.then(|| Arg::new(negation_id(parameter)).long(name).action(ArgAction::SetTrue).hide(!is_on))
}

pub fn negation_id(parameter: &Parameter) -> String {
    format!("not {}", parameter.key)
}

fn commands(program: &Program) -> String {
    let described = program.commands.iter().filter_map(|command| {
        let default = if command.is_default { " [default]" } else { "" };
        Some((command.name.as_ref()?, format!("{}{default}", command.about.as_deref().unwrap_or_default())))
    });
    let aliases = program.aliases.iter().map(|(name, words)| (name, format!("The same as `{}`", words.join(" "))));
    let rows: Vec<(&String, String)> = described.chain(aliases).collect();
    let Some(width) = rows.iter().map(|(name, _)| name.len()).max() else { return String::new() };
    let rows = rows.iter().map(|(name, about)| format!("  {name:width$}  {}", about.trim()).trim_end().to_owned());
    format!("Commands:\n{}\n\n", rows.collect::<Vec<_>>().join("\n"))
}
