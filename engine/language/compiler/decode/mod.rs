//! Nodes to the syntax tree. A mistake is recorded, and decoding goes on.

mod agent;
mod data;
mod declaration;
mod shorthand;
mod step;
mod workflow;

use super::ast::{Declaration, File, Passage, PassageBody, TypeName};
use crate::language::expr::{Role, value};
use crate::language::syntax::{Diagnostics, Entry, Name, Node, Reader};

const DECLARATIONS: [&str; 8] = ["import", "scale", "shape", "persona", "lane", "override", "formation", "workflow"];
pub const NAME_RULE: &str = "a name starts with a letter, and goes on with ASCII letters, digits, `-` and `_`";
/// Words that an expression would read as something else.
const RESERVED: [&str; 13] =
    ["and", "or", "not", "if", "else", "in", "is", "none", "None", "true", "True", "false", "False"];

pub fn file(nodes: &[Node], diagnostics: &mut Diagnostics) -> File {
    let mut file = File::default();
    let mut nodes = nodes.to_vec();
    nodes.iter_mut().for_each(shorthand::expand);
    for node in &nodes {
        let keyword = node.name.text.as_str();
        if !DECLARATIONS.contains(&keyword) {
            let diagnostic = diagnostics.error(&node.name.span, format!("unknown declaration `{keyword}`"));
            diagnostic.suggest(keyword, DECLARATIONS);
            if step::KEYWORDS.contains(&keyword) {
                diagnostic.hint("a step belongs inside a `workflow` or a `formation`");
            }
            continue;
        }
        let reader = &mut Reader::new(node, diagnostics);
        let declaration = match keyword {
            "import" => declaration::import(reader),
            "scale" => declaration::scale(reader),
            "shape" => declaration::shape(reader).map(Declaration::Shape),
            "persona" => declaration::persona(reader).map(Declaration::Persona),
            "lane" => declaration::lane(reader).map(Declaration::Lane),
            "override" => {
                file.overrides.extend(declaration::overriding(reader));
                None
            }
            "formation" => declaration::formation(reader).map(Declaration::Formation),
            _ => {
                let workflow = workflow::workflow(reader);
                if file.workflow.is_some() {
                    let hint = "make it a `command` of the first, or move it to a file of its own";
                    reader.diagnostics.error(&node.name.span, "a file holds one workflow").hint(hint);
                }
                file.workflow = file.workflow.or(workflow);
                None
            }
        };
        file.declarations.extend(declaration);
    }
    for role in [Role::Persona, Role::Lane] {
        let names = file.overrides.iter().filter(|(of, _)| *of == role).map(|(_, reviewer)| &reviewer.name);
        require_distinct(names, &format!("the override of {}", role.name()), diagnostics);
    }
    file
}

/// The next argument, as the name of what the node declares.
fn declared_name(reader: &mut Reader) -> Option<Name> {
    reader.name("a name").map(|name| valid_name(name, reader.diagnostics))
}

/// A name that expressions will use.
fn value_name(name: Name, diagnostics: &mut Diagnostics) -> Name {
    if RESERVED.contains(&name.text.as_str()) {
        diagnostics.error(&name.span, format!("`{}` is a word of expressions", name.text)).hint("choose another name");
    }
    valid_name(name, diagnostics)
}

fn valid_name(name: Name, diagnostics: &mut Diagnostics) -> Name {
    if !is_valid_name(&name.text) {
        diagnostics.error(&name.span, format!("`{}` is not a valid name", name.text)).hint(NAME_RULE);
    }
    name
}

pub fn is_valid_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text.chars().all(|next| next.is_ascii_alphanumeric() || next == '_' || next == '-')
}

/// Whether every step takes this property, so that no input can have its name.
pub fn is_step_property(name: &str) -> bool {
    step::COMMON_PROPERTIES.contains(&name.replace('_', "-").as_str())
}

/// Reports each name that an earlier one of `names` already has.
fn require_distinct<'a>(names: impl IntoIterator<Item = &'a Name>, what: &str, diagnostics: &mut Diagnostics) {
    let mut seen = std::collections::HashMap::new();
    for name in names {
        if let Some(first) = seen.insert(value::identifier(&name.text), &name.span) {
            let message = format!("{what} `{}` is declared twice", name.text);
            diagnostics.error(&name.span, message).hint(format!("rename or remove one; the other is at {first}"));
        }
    }
}

/// The next argument as a type, or else `default`, with the node's `one-of` child.
fn type_name(reader: &mut Reader, default: Option<&str>) -> Option<TypeName> {
    let mut choices = Vec::new();
    for child in reader.children() {
        match child.name.text.as_str() {
            "one-of" => {
                let reader = &mut Reader::new(child, reader.diagnostics);
                choices.extend(reader.argument("its values").into_iter().chain(reader.remaining_arguments()).cloned());
            }
            _ => reader.unknown_child(child, &["one-of"]),
        }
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

/// Inline text or `file=`, and the properties given with it. A step has taken its own `when=` already.
fn passage(reader: &mut Reader, when: Option<Entry>) -> Option<Passage> {
    let inline = reader.optional_argument();
    let file = reader.text("file");
    let given = inputs(reader);
    let keyword = &reader.node.name;
    let body = match (inline, file) {
        (Some(inline), None) => PassageBody::Inline(inline.clone()),
        (None, Some(file)) => PassageBody::File(file),
        _ => {
            let misspelt = given.iter().find(|(key, _)| crate::util::suggest::closest(&key.text, ["file"]).is_some());
            let message = format!("`{}` takes either text or `file=`", keyword.text);
            match misspelt {
                Some((key, _)) => reader.diagnostics.error(&key.span, message).hint("did you mean `file`?"),
                None => {
                    let hint = format!("write `{0} \"TEXT\"` or `{0} file=\"PATH\"`", keyword.text);
                    reader.diagnostics.error(&keyword.span, message).hint(hint);
                }
            }
            return None;
        }
    };
    Some(Passage { body, given, when })
}

/// A `prompt` or an `evidence` node.
fn child_passage(node: &Node, diagnostics: &mut Diagnostics) -> Option<Passage> {
    let reader = &mut Reader::new(node, diagnostics);
    let when = reader.property("when").cloned();
    passage(reader, when)
}

fn inputs(reader: &mut Reader) -> Vec<(Name, Entry)> {
    reader.remaining_properties().into_iter().cloned().collect()
}

/// The name that `as=` gives each item.
fn item_name(reader: &mut Reader) -> Name {
    match reader.text("as") {
        Some(name) => value_name(name, reader.diagnostics),
        None => Name { text: "item".into(), span: reader.node.name.span.clone() },
    }
}
