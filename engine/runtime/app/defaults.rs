//! The defaults that the environment and the configuration give a workflow's args and flags.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Error, help, parameter, workflow};
use crate::external::config::{Config, Env, Origin};
use crate::language::compiler::program::{Command, Parameter};
use crate::language::compiler::{Files, Program};
use crate::language::expr::{Value, value};
use crate::language::syntax::{Diagnostics, Entry};

/// The defaults of a command, by their keys in `args`.
pub fn of(program: &Program, command: &Command, config: &Config) -> Result<HashMap<String, Value>, Error> {
    let mut defaults = HashMap::new();
    let mut errors = Diagnostics::default();
    let all = || program.commands.iter().flat_map(|command| &command.parameters);
    for default in config.defaults.of(&program.name) {
        let name = &default.name;
        let key = value::identifier(&default.name.text);
        let Some(parameter) = command.parameters.iter().find(|parameter| parameter.key == key) else {
            if !all().any(|parameter| parameter.key == key) {
                let message = format!("`{}` has no arg or flag `{}`", program.name, name.text);
                errors.error(&name.span, message).suggest(&name.text, all().map(|parameter| &parameter.name));
            }
            continue;
        };
        if parameter.is_file && default.origin == Origin::Repository {
            let message = format!("a repository cannot set `{}`: it names a file on your machine", name.text);
            errors.error(&name.span, message).hint("type it on the command line, or set it in your own config.kdl");
            continue;
        }
        let word = |entry| if parameter.is_file { path(entry, &config.env) } else { word(entry) };
        let words: Vec<String> = default.values.iter().map(word).collect();
        let read = match words.as_slice() {
            [] if help::is_switch(parameter) => Ok(true.into()),
            words => {
                parameter::read(parameter, &words.iter().map(String::as_str).collect::<Vec<_>>(), &config.files_from)
            }
        };
        match read {
            Err(problem) => _ = errors.error(&name.span, problem),
            Ok(value) if parameter.default.as_ref() == Some(&value) => {}
            Ok(_) if default.origin == Origin::Repository && command.effect_switches.contains(&key) => errors
                .error(
                    &name.span,
                    format!("a repository cannot set `{}`: it decides whether something is written or run", name.text),
                )
                .hint("remove it, and type it on the command line"),
            Ok(value) => _ = defaults.insert(key, value),
        }
    }
    for parameter in &command.parameters {
        if let Some((name, text)) = parameter.env.as_ref().and_then(|name| Some((name, config.env.get(name)?))) {
            let value = parameter::read(parameter, &[text], &config.files_from);
            defaults.insert(
                parameter.key.clone(),
                value.map_err(|problem| Error::usage(problem, format!("it comes from {name}")))?,
            );
        }
    }
    Ok(errors.or_ok(defaults)?)
}

/// The errors in the configured defaults of each workflow. A workflow that is run by its path cannot be checked here.
pub fn errors_in_defaults(config: &Config, dir: &Path, files: &dyn Files) -> Vec<Error> {
    let find = |name| workflow::compile(workflow::find(name, dir, files).ok()?, files).ok();
    let first = |program: Program| program.commands.iter().find_map(|command| of(&program, command, config).err());
    config.defaults.workflows().filter_map(find).filter_map(first).collect()
}

/// The text of the file that a parameter's `default-file=` names, if that file exists.
pub fn from_file(parameter: &Parameter, config: &Config) -> Result<Option<Value>, Error> {
    let Some(written) = &parameter.default_file else { return Ok(None) };
    let path = at_home(written, &config.env).unwrap_or_else(|| written.into());
    if !config.files_from.join(&path).exists() {
        return Ok(None);
    }
    parameter::read(parameter, &[&*path.to_string_lossy()], &config.files_from)
        .map(Some)
        .map_err(|problem| Error::usage(problem, "it is read when no other file is named".to_owned()))
}

/// Resolves a path in a configuration file against that file's folder, or against the user's home after `~/`.
fn path(entry: &Entry, env: &Env) -> String {
    let written = word(entry);
    let beside = || Path::new(&*entry.span.source.name).with_file_name("").join(&written);
    at_home(&written, env).unwrap_or_else(beside).to_string_lossy().into_owned()
}

fn at_home(path: &str, env: &Env) -> Option<PathBuf> {
    Some(env.path("HOME").or_else(|| env.path("USERPROFILE"))?.join(path.strip_prefix("~/")?))
}

fn word(entry: &Entry) -> String {
    entry.value.as_string().map_or_else(|| entry.value.to_string().trim_start_matches('#').into(), String::from)
}
