//! A workflow as a tool: turns its args and flags into a JSON Schema, and a call's arguments into a command line.

use serde_json::{Map, Value as Json, json};

use crate::language::compiler::program::{Command, Parameter};
use crate::language::compiler::{Effect, Program};
use crate::language::expr::{Type, value};
use crate::util::suggest;

/// The argument that picks one of a workflow's commands, under a name that no arg or flag is likely to have.
const COMMAND: &str = "subcommand";

pub struct Tool {
    pub name: String,
    /// The word that names the workflow to `moot run`.
    pub name_or_path: String,
    pub program: Program,
}

impl Tool {
    pub fn description(&self) -> Json {
        let commands = &self.program.commands;
        let mut properties = Map::new();
        if commands.len() > 1 {
            properties.insert(COMMAND.into(), self.choice_of_command());
        }
        for parameter in commands.iter().flat_map(|command| &command.parameters) {
            properties.entry(&parameter.key).or_insert_with(|| self.property(parameter));
        }
        let is_required = |name: &&String| {
            let lacks_default = |command| find(command, name).is_some_and(|it| it.default.is_none());
            commands.iter().all(lacks_default) || *name == COMMAND && !commands.iter().any(|it| it.is_default)
        };
        let required: Vec<&String> = properties.keys().filter(is_required).collect();
        json!({
            "name": self.name,
            "description": self.program.about.clone().unwrap_or_else(|| format!("Runs the workflow {}", self.name)),
            "inputSchema": {
                "type": "object", "properties": properties, "required": required, "additionalProperties": false,
            },
            "annotations": { "readOnlyHint": commands.iter().all(|command| command.body.effect() == Effect::Read) },
        })
    }

    fn choice_of_command(&self) -> Json {
        let described = self.program.commands.iter().filter_map(|command| {
            let name = command.name.as_ref()?;
            let default = if command.is_default { " (the default)" } else { "" };
            Some((name, format!("{name}{default}: {}", command.about.as_deref().unwrap_or_default())))
        });
        let (names, lines): (Vec<_>, Vec<_>) = described.unzip();
        json!({ "type": "string", "enum": names, "description": lines.join("\n") })
    }

    fn property(&self, parameter: &Parameter) -> Json {
        let commands = &self.program.commands;
        let commands_with_it = commands.iter().filter(|command| find(command, &parameter.key).is_some());
        let commands_with_it: Vec<&str> = commands_with_it.filter_map(|command| command.name.as_deref()).collect();
        let default = parameter.default.as_ref().filter(|default| default.is_true());
        let notes = [
            parameter.help.clone(),
            parameter.is_file.then(|| "The path of a file".into()),
            default.filter(|_| !parameter.is_file).map(|default| format!("Default: {}", value::to_json(default))),
            (1..commands.len())
                .contains(&commands_with_it.len())
                .then(|| format!("Only for: {}", commands_with_it.join(", "))),
        ];
        let mut schema = schema(parameter.ty.required());
        schema["description"] = notes.into_iter().flatten().collect::<Vec<_>>().join(". ").into();
        schema
    }

    /// The command line after the workflow's name. No value can be mistaken for an option, since flags are written as
    /// `--name=value` and args stand after `--`.
    pub fn words(&self, arguments: &Map<String, Json>) -> Result<Vec<String>, String> {
        let given = |name: &str| arguments.get(name).filter(|value| !value.is_null());
        let command = self.command(given(COMMAND))?;
        let mut names = arguments.keys().filter(|name| *name != COMMAND && given(name).is_some());
        if let Some(name) = names.find(|name| find(command, name).is_none()) {
            let hint = suggest::hint(name, command.parameters.iter().map(|parameter| &parameter.key));
            let subject = command.name.as_ref().unwrap_or(&self.name);
            return Err(format!("`{subject}` takes no `{name}`: {}", hint.as_deref().unwrap_or("it takes nothing")));
        }
        let mut flags = Vec::from_iter(command.name.clone());
        let mut args = vec!["--".into()];
        let mut left_out = None;
        for parameter in &command.parameters {
            let Parameter { name, key, .. } = parameter;
            match (given(key), parameter.is_flag, left_out) {
                (None, true, _) => {}
                (None, false, _) => left_out = left_out.or(Some(key)),
                (Some(value), true, _) if *parameter.ty.required() == Type::Bool => match value.as_bool() {
                    Some(true) => flags.push(format!("--{name}")),
                    Some(false) if find(command, &format!("no_{key}")).is_some() => {}
                    Some(false) => flags.push(format!("--no-{name}")),
                    None => return Err(format!("`{key}` is true or false")),
                },
                (Some(value), true, _) if *value == json!([]) && parameter.optional_values.is_some() => {
                    flags.push(format!("--{name}="));
                }
                (Some(value), true, _) => flags.extend(texts(value).map(|text| format!("--{name}={text}"))),
                (Some(_), false, Some(earlier)) => return Err(format!("`{key}` needs `{earlier}` too")),
                (Some(value), false, None) => args.extend(texts(value)),
            }
        }
        Ok([flags, args].concat())
    }

    fn command(&self, wanted: Option<&Json>) -> Result<&Command, String> {
        let is_wanted = |command: &&Command| match wanted {
            Some(wanted) => command.name.as_deref().is_some_and(|name| wanted == name),
            None => command.is_default,
        };
        self.program.commands.iter().find(is_wanted).ok_or_else(|| {
            let names = self.program.commands.iter().filter_map(|command| command.name.as_ref());
            match self.program.commands.len() {
                1 => format!("`{}` takes no `{COMMAND}`", self.name),
                _ => format!("`{COMMAND}` is one of {}", suggest::listing(names)),
            }
        })
    }
}

fn find<'c>(command: &'c Command, key: &str) -> Option<&'c Parameter> {
    command.parameters.iter().find(|parameter| parameter.key == key)
}

fn schema(ty: &Type) -> Json {
    match (ty, ty.choices()) {
        (Type::List(item), _) => json!({ "type": "array", "items": schema(item) }),
        (_, Some(choices)) if !choices.is_empty() => {
            json!({ "type": "string", "enum": choices.iter().map(value::to_text).collect::<Vec<_>>() })
        }
        (Type::Bool, _) => json!({ "type": "boolean" }),
        (Type::Int, _) => json!({ "type": "integer" }),
        (Type::Number, _) => json!({ "type": "number" }),
        _ => json!({ "type": "string" }),
    }
}

fn texts(value: &Json) -> impl Iterator<Item = String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().map(|item| item.as_str().map_or_else(|| item.to_string(), String::from))
}
