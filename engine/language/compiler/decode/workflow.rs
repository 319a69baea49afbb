//! Decodes the `workflow` node, with its commands, aliases, args and flags.

use super::names::{declared_name, require_distinct};
use super::{declaration, step};
use crate::language::compiler::ast::{Alias, Command, Edit, Parameter, Position, Workflow};
use crate::language::syntax::{Name, Node, Reader};

pub fn workflow(reader: &mut Reader) -> Option<Workflow> {
    let mut aliases = Vec::new();
    let mut commands = Vec::new();
    let mut rest = Vec::new();
    let extends = reader.text("extends");
    let children = reader.children();
    if extends.is_some() {
        return extension(reader, extends, children);
    }
    for child in children {
        match child.name.text.as_str() {
            "alias" => aliases.extend(alias(&mut reader.enter(child))),
            "command" => commands.extend(subcommand(&mut reader.enter(child))),
            _ => rest.push(child),
        }
    }
    let shared = command(reader, rest, &["arg", "flag", "alias", "command"])?;

    let words = commands.iter().map(|command| &command.name).chain(aliases.iter().map(|alias| &alias.name));
    require_distinct(words, "command or alias", reader.diagnostics);
    for command in commands.iter().chain([&shared]) {
        let inherited = if std::ptr::eq(command, &shared) { &[][..] } else { &shared.parameters };
        let names = inherited.iter().chain(&command.parameters).map(|parameter| &parameter.input.name);
        require_distinct(names, "arg or flag", reader.diagnostics);
    }
    for second in commands.iter().filter(|command| command.is_default).skip(1) {
        reader
            .diagnostics
            .error(&second.name.span, "only one command can be the default")
            .hint("remove `default=#true`");
    }
    Some(Workflow { extends, edits: Vec::new(), shared, aliases, commands })
}

/// A workflow with `extends=` holds only flags, and edits of the extended workflow's steps.
fn extension(reader: &mut Reader, extends: Option<Name>, children: &[Node]) -> Option<Workflow> {
    let mut flags = Vec::new();
    let mut edits = Vec::new();
    for child in children {
        match child.name.text.as_str() {
            "flag" => flags.push(child),
            "before" => edits.extend(edit(&mut reader.enter(child), Position::Before)),
            "after" => edits.extend(edit(&mut reader.enter(child), Position::After)),
            "replace" => edits.extend(edit(&mut reader.enter(child), Position::Replace)),
            other => {
                let message = format!("`{other}` cannot stand directly in a workflow with `extends=`");
                let hint = "it takes flags, and steps inside `before STEP`, `after STEP` or `replace STEP`";
                reader.diagnostics.error(&child.name.span, message).hint(hint);
            }
        }
    }
    let shared = command(reader, flags, &[])?;
    Some(Workflow { extends, edits, shared, aliases: Vec::new(), commands: Vec::new() })
}

fn edit(reader: &mut Reader, position: Position) -> Option<Edit> {
    let target = reader.name("the name of a step");
    let steps = step::steps(reader.children(), &[], reader.diagnostics);
    Some(Edit { position, target: target?, steps })
}

fn alias(reader: &mut Reader) -> Option<Alias> {
    let name = declared_name(reader);
    let expansion = reader.name("the words that it stands for");
    Some(Alias { name: name?, expansion: expansion? })
}

fn subcommand(reader: &mut Reader) -> Option<Command> {
    let is_default = reader.boolean("default").unwrap_or(false);
    let children = reader.children().iter().collect();
    Some(Command { is_default, ..command(reader, children, &["arg", "flag"])? })
}

fn command(reader: &mut Reader, children: Vec<&Node>, other_keywords: &[&str]) -> Option<Command> {
    let name = declared_name(reader);
    let about = reader.text("about").map(|about| about.text);
    let (parameters, steps): (Vec<&Node>, Vec<&Node>) =
        children.into_iter().partition(|node| matches!(node.name.text.as_str(), "arg" | "flag"));
    let parameters = parameters.into_iter().filter_map(|node| parameter(&mut reader.enter(node))).collect();
    let steps = step::steps(steps, other_keywords, reader.diagnostics);
    Some(Command { name: name?, about, is_default: false, parameters, steps })
}

fn parameter(reader: &mut Reader) -> Option<Parameter> {
    let is_flag = reader.node.name.text == "flag";
    let help = reader.text("help").map(|help| help.text);
    let env = reader.text("env").map(|env| env.text);
    let is_file = reader.boolean("file").unwrap_or(false);
    let default_file = reader.text("default-file");
    if let Some(path) = default_file.as_ref().filter(|_| !is_file) {
        reader
            .diagnostics
            .error(&path.span, "`default-file=` is for a word that names a file")
            .hint("add `file=#true`");
    }
    let default_file = default_file.map(|path| path.text);
    let optional_values = reader.text("optional-values");
    let min = reader.count("min");
    let max = reader.count("max");
    let input = declaration::input(reader, Some(if is_flag { "bool" } else { "string" }))?;
    if input.name.text == "help" {
        reader.diagnostics.error(&input.name.span, "`--help` is generated").hint("choose another name");
    }
    Some(Parameter { input, is_flag, help, env, is_file, default_file, optional_values, min, max })
}
