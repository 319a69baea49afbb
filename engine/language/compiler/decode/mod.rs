//! The first pass of the compiler: it turns KDL nodes into the `ast`. An error is recorded, and decoding continues.

mod agent;
mod data;
mod declaration;
mod names;
mod passage;
mod shorthand;
mod step;
mod workflow;

pub use self::names::{NAME_RULE, is_valid_name};
use super::ast::{COMMON_PROPERTIES, DECLARATIONS, Declaration, File};
use crate::language::expr::Role;
use crate::language::syntax::{Diagnostics, Node, Reader};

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
        names::require_distinct(names, &format!("the override of {}", role.name()), diagnostics);
    }
    file
}

/// Whether every step takes a property of this name, so that no input can have it.
pub fn is_step_property(name: &str) -> bool {
    COMMON_PROPERTIES.contains(&name.replace('_', "-").as_str())
}
