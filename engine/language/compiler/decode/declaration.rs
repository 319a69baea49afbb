//! Decodes the top-level nodes other than `workflow`.

use super::names::{declared_name, require_distinct, valid_name, value_name};
use super::passage::child_passage;
use super::step;
use crate::language::compiler::ast::{
    COMMON_PROPERTIES, Declaration, Field, Formation, Input, Reviewer, Shape, TypeName,
};
use crate::language::expr::Role;
use crate::language::syntax::{Entry, Name, Node, Reader};
use crate::review::{Grade, Level, Scale};

pub fn import(reader: &mut Reader) -> Option<Declaration> {
    let prefix = reader.text("as").map(|prefix| valid_name(prefix, reader.diagnostics));
    Some(Declaration::Import { path: reader.name("a path")?, prefix })
}

pub fn scale(reader: &mut Reader) -> Option<Declaration> {
    let name = declared_name(reader);
    let levels = reader.children_among(&["level"]);
    let mut grades: Vec<(Name, Level)> = Vec::new();
    for (position, child) in levels.iter().enumerate() {
        let reader = &mut reader.enter(child);
        let level = reader.choice("is", &Level::ALL.map(|level| (level.name(), level)));
        let Some(grade) = reader.name("a name") else { continue };
        let above = grades.last().map(|(_, level)| *level);
        let level = level.or(Level::named(&grade.text)).unwrap_or(match above {
            None => Level::Error,
            Some(_) if position + 1 == levels.len() => Level::Note,
            Some(above) => above.max(Level::Warning),
        });
        if above.is_some_and(|above| level < above) {
            let message = format!("`{}` is worse than the level above it", grade.text);
            reader.diagnostics.error(&grade.span, message).hint("list the levels worst first");
        }
        grades.push((grade, level));
    }
    require_distinct(grades.iter().map(|(grade, _)| grade), "level", reader.diagnostics);
    let name = name?;
    if reader.node.children.is_empty() {
        reader
            .diagnostics
            .error(&name.span, "a scale needs a level")
            .hint("add `{ level high is=error; level low is=note }`");
    }
    let grades = grades.into_iter().map(|(grade, level)| Grade { name: grade.text, level }).collect();
    let scale = Scale { name: name.text.clone(), grades };
    Some(Declaration::Scale(name, scale))
}

pub fn shape(reader: &mut Reader) -> Option<Shape> {
    let name = declared_name(reader);
    let extends = reader.text("extends");
    let fields: Vec<Field> = reader.children().iter().filter_map(|child| field(&mut reader.enter(child))).collect();
    require_distinct(fields.iter().map(|field| &field.name), "field", reader.diagnostics);
    Some(Shape { name: name?, extends, fields })
}

fn field(reader: &mut Reader) -> Option<Field> {
    let name = valid_name(reader.node.name.clone(), reader.diagnostics);
    let about = reader.text("about").map(|about| about.text);
    let words = reader.count("words");
    let max = reader.count("max");
    let any_lane = reader.boolean("any").unwrap_or(false);
    Some(Field { name, ty: type_name(reader, None)?, about, words, max, any_lane })
}

pub fn persona(reader: &mut Reader) -> Option<Reviewer> {
    let effort = reader.property("effort").cloned();
    let tools = reader.property("tools").cloned();
    let extends = reader.text("extends");
    Some(Reviewer { effort, tools, extends, ..reviewer(reader)? })
}

pub fn lane(reader: &mut Reader) -> Option<Reviewer> {
    let persona = reader.text("persona");
    let paths = reader.property("paths").cloned();
    Some(Reviewer { persona, paths, ..reviewer(reader)? })
}

/// `override persona NAME …` or `override lane NAME …`.
pub fn overriding(reader: &mut Reader) -> Option<(Role, Reviewer)> {
    match reader.name("`persona` or `lane`") {
        Some(kind) if kind.text == "persona" => return Some((Role::Persona, persona(reader)?)),
        Some(kind) if kind.text == "lane" => return Some((Role::Lane, lane(reader)?)),
        Some(kind) => reader
            .diagnostics
            .error(&kind.span, format!("expected `persona` or `lane`, found `{}`", kind.text))
            .hint("write `override persona NAME` or `override lane NAME`"),
        None => {}
    }
    // Which parts are valid depends on the kind, so mark them all as read rather than report them.
    let _ = (reader.remaining_arguments(), reader.remaining_properties(), reader.children());
    None
}

fn reviewer(reader: &mut Reader) -> Option<Reviewer> {
    let name = declared_name(reader);
    let model = reader.text("model");
    let mut facts = Vec::new();
    let mut prompts = Vec::new();
    for child in reader.children() {
        match child.name.text.as_str() {
            "prompt" => prompts.extend(child_passage(&mut reader.enter(child))),
            "facts" => {
                let reader = &mut reader.enter(child);
                facts.extend(reader.children().iter().filter_map(|node| fact(&mut reader.enter(node))));
            }
            _ => reader.unknown_child(child, &["prompt", "facts"]),
        }
    }
    require_distinct(facts.iter().map(|(key, _)| key), "fact", reader.diagnostics);
    let name = name?;
    Some(Reviewer { name, model, effort: None, tools: None, extends: None, persona: None, paths: None, facts, prompts })
}

fn fact(reader: &mut Reader) -> Option<(Name, Vec<Entry>)> {
    let key = valid_name(reader.node.name.clone(), reader.diagnostics);
    let first = reader.argument("a value")?;
    Some((key, [first].into_iter().chain(reader.remaining_arguments()).cloned().collect()))
}

pub fn formation(reader: &mut Reader) -> Option<Formation> {
    let name = declared_name(reader);
    reader.text("about");
    let (inputs, steps): (Vec<&Node>, Vec<&Node>) =
        reader.children().iter().partition(|node| node.name.text == "input");
    let inputs = inputs.into_iter().filter_map(|node| {
        let reader = &mut reader.enter(node);
        reader.text("about");
        input(reader, None)
    });
    let inputs: Vec<Input> = inputs.collect();
    require_distinct(inputs.iter().map(|input| &input.name), "input", reader.diagnostics);
    for input in inputs.iter().filter(|input| COMMON_PROPERTIES.contains(&input.name.text.as_str())) {
        let message = format!("`{}=` is a property of every `call`", input.name.text);
        reader.diagnostics.error(&input.name.span, message).hint("choose another name for this input");
    }
    let steps = step::steps(steps, &["input"], reader.diagnostics);
    Some(Formation { name: name?, inputs, steps })
}

pub fn input(reader: &mut Reader, default_type: Option<&str>) -> Option<Input> {
    let name = reader.name("a name").map(|name| value_name(name, reader.diagnostics));
    let ty = type_name(reader, default_type);
    let default = reader.property("default").cloned();
    Some(Input { name: name?, ty: ty?, default })
}

/// Reads the next argument as a type, with the node's `one-of` child. The argument is optional if there is a `default`.
fn type_name(reader: &mut Reader, default: Option<&str>) -> Option<TypeName> {
    let mut choices = Vec::new();
    for child in reader.children_among(&["one-of"]) {
        let reader = &mut reader.enter(child);
        choices.extend(reader.argument("its values").into_iter().chain(reader.remaining_arguments()).cloned());
    }
    let name = match if choices.is_empty() { default } else { Some("string") } {
        None => reader.name("a type")?,
        Some(default) => match reader.optional_argument() {
            Some(entry) => reader.text_of(entry)?,
            None => Name { text: default.into(), span: reader.node.name.span.clone() },
        },
    };
    Some(TypeName { name, choices })
}
