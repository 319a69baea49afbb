//! Parses the words after a workflow's name into a command and its `args`.

use std::collections::BTreeSet;
use std::path::Path;

use clap::ArgMatches;
use clap::error::ErrorKind;
use regex::Regex;

use super::parameter::{self, listed, shown};
use super::{Error, defaults, help};
use crate::external::config::Config;
use crate::language::compiler::Program;
use crate::language::compiler::program::{Command, Parameter};
use crate::language::expr::{Value, value};
use crate::util::suggest;

#[derive(Clone)]
pub struct Invocation {
    /// The index of the command in the program.
    pub command: usize,
    pub args: Value,
    /// The keys of `args` that come from the command line.
    pub typed: BTreeSet<String>,
}

impl Invocation {
    /// `called` is how the user named the workflow.
    pub fn parse(program: &Program, called: &str, mut words: Vec<String>, config: &Config) -> Result<Self, Error> {
        let (index, is_named) = pick_command(program, &mut words);
        let command = index.map(|index| &program.commands[index]);
        let mut parser = help::parser(program, command, called, is_named);
        let (Some(index), Some(command)) = (index, command) else {
            return Err(no_command(program, &words, parser));
        };
        let matches = parser.try_get_matches_from_mut(words)?;
        let mut defaults = defaults::of(program, command, config)?;

        let mut args = Vec::new();
        let mut typed = BTreeSet::new();
        for parameter in &command.parameters {
            let given = given(parameter, &matches, &config.files_from)
                .map_err(|problem| parser.error(ErrorKind::InvalidValue, problem))?;
            typed.extend(given.is_some().then(|| parameter.key.clone()));
            let missing =
                || parser.error(ErrorKind::MissingRequiredArgument, format!("{} is missing", shown(parameter)));
            let value = match given.or_else(|| defaults.remove(&parameter.key)) {
                None => defaults::from_file(parameter, config)?.or_else(|| parameter.default.clone()),
                set => set,
            };
            args.push((&parameter.key, value.ok_or_else(missing)?));
        }
        Ok(Self { command: index, args: value::record(args), typed })
    }

    /// The command that these words pick.
    pub fn command<'p>(program: &'p Program, words: &[String]) -> Option<&'p Command> {
        program.commands.get(pick_command(program, &mut words.to_vec()).0?)
    }

    /// Whether the command has this `--flag`, and if so whether a value follows it.
    pub fn takes(command: &Command, flag: &str) -> Option<bool> {
        let flag = flag.strip_prefix("--")?;
        let parameter = command.parameters.iter().find(|parameter| parameter.is_flag && parameter.name == flag)?;
        Some(!help::is_switch(parameter) && parameter.optional_values.is_none())
    }
}

/// Expands any alias, and picks the command that the first non-flag word names. Also returns whether one was named.
fn pick_command(program: &Program, words: &mut Vec<String>) -> (Option<usize>, bool) {
    attach_optional_values(program, words);
    if let Some(at) = first_word(program, words)
        && let Some((_, expansion)) = program.aliases.iter().find(|(name, _)| *name == words[at])
    {
        words.splice(at..=at, expansion.iter().cloned());
    }
    if let Some(at) = first_word(program, words) {
        if let Some(index) = program.commands.iter().position(|command| command.name.as_ref() == Some(&words[at])) {
            words.remove(at);
            return (Some(index), true);
        }
        if words[at] == "help" && program.commands.len() > 1 {
            words.remove(at);
            words.push("--help".into());
            return pick_command(program, words);
        }
    }
    (program.commands.iter().position(|command| command.is_default), false)
}

/// Rewrites `--fix a b` as `--fix=a --fix=b`, so that those words are not taken for a command or an arg.
fn attach_optional_values(program: &Program, words: &mut [String]) {
    let mut open: Option<(&Parameter, &Regex)> = None;
    for word in words.iter_mut().take_while(|word| *word != "--") {
        match open {
            Some((flag, pattern)) if !word.starts_with('-') && listed(word).all(|value| pattern.is_match(value)) => {
                *word = format!("--{}={word}", flag.name);
            }
            _ => {
                let all = program.commands.iter().flat_map(|command| &command.parameters);
                let mut named = all.filter(|parameter| word.strip_prefix("--") == Some(&parameter.name));
                open = named.find_map(|flag| Some((flag, flag.optional_values.as_ref()?)));
            }
        }
    }
}

fn first_word(program: &Program, words: &[String]) -> Option<usize> {
    let mut at = 0;
    while let Some(word) = words.get(at).filter(|word| *word != "--") {
        if !word.starts_with('-') {
            return Some(at);
        }
        at += if program.commands.iter().any(|command| Invocation::takes(command, word) == Some(true)) { 2 } else { 1 };
    }
    None
}

fn no_command(program: &Program, words: &[String], mut parser: clap::Command) -> Error {
    if let Some(help) = words.iter().find(|word| matches!(word.as_str(), "--help" | "-h"))
        && let Err(help) = parser.try_get_matches_from_mut([help])
    {
        return help.into();
    }
    let names = program.commands.iter().filter_map(|command| command.name.as_ref());
    let names = names.chain(program.aliases.iter().map(|(name, _)| name));
    match first_word(program, words).map(|at| &words[at]) {
        Some(word) => Error::usage(format!("`{}` has no command `{word}`", program.name), suggest::hint(word, names)),
        None => {
            Error::usage(format!("`{}` needs a command", program.name), format!("one of {}", suggest::listing(names)))
        }
    }
}

fn given(parameter: &Parameter, matches: &ArgMatches, dir: &Path) -> Result<Option<Value>, String> {
    if help::is_switch(parameter) {
        let is_set = |id: &str| matches.try_get_one(id).ok().flatten() == Some(&true);
        let on = is_set(&parameter.key);
        let off = is_set(&help::negation_id(parameter));
        return Ok((on || off).then(|| (!off).into()));
    }
    let words = matches.get_many::<String>(&parameter.key).map(|words| words.map(String::as_str).collect::<Vec<_>>());
    words.map(|words| parameter::read(parameter, &words, dir)).transpose()
}
