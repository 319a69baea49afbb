//! A workflow as a skill for coding assistants, in the format of the Agent Skills specification (agentskills.io).

use indexmap::IndexMap;
use serde_json::Value as Json;

use crate::language::compiler::Program;
use crate::language::compiler::program::Parameter;
use crate::language::expr::{Type, value};
use crate::review::text::{self, one_line};
use crate::runtime::app::Error;
use crate::util::digest::Digest;

const STEPS: &str = include_str!("skill.md");
const MAX_NAME_CHARS: usize = 64;
/// A description may have 1,024 characters, and the workflow's `about` is only a part of it.
const MAX_ABOUT_BYTES: usize = 800;
/// The start of the line that holds a hash of all other lines.
const CHECKSUM: &str = "  moot-checksum: ";

pub struct Skill {
    /// The name is also that of the skill's folder and of its slash command.
    pub name: String,
    pub text: String,
}

impl Skill {
    /// `name_or_path` is the word that names the workflow to `moot run`.
    pub fn new(name: &str, name_or_path: &str, program: &Program) -> Result<Self, Error> {
        let name = skill_name(name)?;
        let about = program.about.as_deref().map(one_line).unwrap_or_else(|| format!("Runs the workflow {name}"));
        // Some readers end the front matter at three hyphens anywhere.
        let about = text::clip(about.trim_end_matches('.'), MAX_ABOUT_BYTES).replace("---", "—");
        // A JSON string is also a valid YAML string.
        let description = Json::from(format!("{about}. Use when the user asks for {name}, which is a moot workflow."));
        let front_matter = |checksum: &str| {
            format!(
                "---\nname: {}\ndescription: {description}\ncompatibility: Needs a shell, with moot on its PATH.\n\
                 allowed-tools: Bash(moot task:*)\nmetadata:\n{CHECKSUM}\"{checksum}\"\n---\n\n",
                yaml_name(&name)
            )
        };
        let steps = STEPS.replace("{name}", &name).replace("{command}", &command(name_or_path, program));
        let body = steps + &inert(&reference(program));
        let text = front_matter(&checksum(&(front_matter("") + &body))) + &body;
        Ok(Self { name, text })
    }
}

/// Whether moot wrote this text, and nobody has edited it since. Line ends may differ.
pub fn is_unedited(text: &str) -> bool {
    let written = text.lines().find_map(|line| line.strip_prefix(CHECKSUM));
    written.is_some_and(|written| written.trim_matches('"') == checksum(text))
}

fn checksum(text: &str) -> String {
    Digest::of(text.lines().filter(|line| !line.starts_with(CHECKSUM))).chars().take(16).collect()
}

/// A skill's name has only lowercase letters and digits, with single hyphens between them.
fn skill_name(workflow: &str) -> Result<String, Error> {
    let lowercase = workflow.to_lowercase();
    let words: Vec<&str> = lowercase.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name = words.join("-");
    if name.is_empty() || name.chars().count() > MAX_NAME_CHARS {
        let hint = format!("rename the workflow: a skill's name has 1 to {MAX_NAME_CHARS} letters, digits and hyphens");
        return Err(Error::usage(format!("`{workflow}` cannot name a skill"), hint));
    }
    Ok(name)
}

/// Quotes the name if YAML would read it as a number, a boolean or null.
fn yaml_name(name: &str) -> String {
    let is_word =
        name.starts_with(char::is_alphabetic) && !["true", "false", "yes", "no", "on", "off", "null"].contains(&name);
    if is_word { name.into() } else { format!("\"{name}\"") }
}

/// After the workflow's name, a workflow's own flag `model` would hide the option, which then goes first.
fn command(name_or_path: &str, program: &Program) -> String {
    let name_or_path = shlex::try_quote(name_or_path).unwrap_or(name_or_path.into());
    let mut parameters = program.commands.iter().flat_map(|command| &command.parameters);
    match parameters.any(|parameter| parameter.name == "model") {
        true => format!("moot run --model host/MODEL {name_or_path}"),
        false => format!("moot run {name_or_path} --model host/MODEL"),
    }
}

fn reference(program: &Program) -> String {
    let commands = program.commands.iter().filter_map(|command| {
        let default = if command.is_default { " (the default)" } else { "" };
        Some(row(&format!("`{}`{default}", command.name.as_ref()?), command.about.as_deref().unwrap_or_default()))
    });
    let aliases = program.aliases.iter();
    let aliases = aliases.map(|(name, words)| row(&format!("`{name}`"), &format!("The same as `{}`", words.join(" "))));

    let mut commands_by_row: IndexMap<String, Vec<&str>> = IndexMap::new();
    for command in &program.commands {
        for parameter in &command.parameters {
            commands_by_row.entry(parameter_row(parameter)).or_default().extend(command.name.as_deref());
        }
    }
    let parameters =
        commands_by_row.iter().map(|(row, names)| match (1..program.commands.len()).contains(&names.len()) {
            true => format!("{row} (only for `{}`)", names.join("`, `")),
            false => row.clone(),
        });
    section("Commands, as the first word", commands.chain(aliases)) + &section("Arguments and flags", parameters)
}

fn parameter_row(parameter: &Parameter) -> String {
    let ty = parameter.ty.required();
    let choices = ty.item().as_ref().unwrap_or(ty).choices().filter(|choices| !choices.is_empty());
    let placeholder = match choices {
        Some(choices) => choices.iter().map(value::to_text).collect::<Vec<_>>().join("|"),
        None if parameter.is_file => "FILE".into(),
        None => parameter.key.to_uppercase(),
    };
    let usage = match (parameter.is_flag, ty) {
        (true, Type::Bool) => format!("--{}", parameter.name),
        (true, _) if parameter.optional_values.is_some() => format!("--{} [{placeholder}…]", parameter.name),
        (true, _) => format!("--{} {placeholder}", parameter.name),
        (false, Type::List(_)) => format!("{placeholder}…"),
        (false, _) => placeholder,
    };
    let required = if parameter.default.is_none() { " (required)" } else { "" };
    row(&format!("`{usage}`{required}"), parameter.help.as_deref().unwrap_or_default())
}

fn row(term: &str, about: &str) -> String {
    one_line(&if about.trim().is_empty() { format!("- {term}") } else { format!("- {term}: {about}") })
}

fn section(heading: &str, rows: impl Iterator<Item = String>) -> String {
    let rows: String = rows.map(|row| row + "\n").collect();
    if rows.is_empty() { rows } else { format!("\n## {heading}\n\n{rows}") }
}

/// Defuses commands in the workflow's own text.
/// Claude Code runs a command that a skill writes as !`COMMAND`, or in a fence that starts with `!`.
fn inert(text: &str) -> String {
    text.replace("!`", "! `").replace("```!", "``` !")
}
