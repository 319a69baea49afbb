//! Decodes records and lists that are written as blocks.

use super::names::{require_distinct, valid_name};
use super::shorthand;
use crate::language::compiler::ast::{Data, Item};
use crate::language::syntax::{Diagnostics, Entry, Name, Node, Reader};

const ITEM: &str = "-";

/// Reads the rest of the node as one expression, as a list of `-` children, or as the fields of a record.
pub fn data(reader: &mut Reader) -> Option<Data> {
    let node = reader.node;
    let span = reader.node.name.span.clone();
    if let Some(expression) = reader.optional_argument() {
        return Some(Data::Expression(expression.clone()));
    }
    if node.children.first().is_some_and(|child| child.name.text == ITEM) {
        let items = reader.children().iter().filter_map(|child| item(child, reader.diagnostics));
        return Some(Data::List(span, items.collect()));
    }
    let fields = fields(reader);
    if fields.is_empty() && node.children.is_empty() {
        reader.argument("an expression")?;
    }
    Some(Data::Record(span, fields))
}

/// Reads the remaining properties and the children as the fields of a record.
pub fn fields(reader: &mut Reader) -> Vec<(Name, Data)> {
    let properties = reader.remaining_properties().into_iter().cloned();
    let mut fields: Vec<_> = properties.map(|(key, entry)| (key, Data::Value(entry))).collect();
    let children = reader.children();
    fields.extend(children.iter().filter_map(|child| field(child, reader.diagnostics)));
    if !children.is_empty() {
        require_distinct(fields.iter().map(|(key, _)| key), "field", reader.diagnostics);
    }
    fields
}

fn field(node: &Node, diagnostics: &mut Diagnostics) -> Option<(Name, Data)> {
    if node.name.text == ITEM {
        diagnostics.error(&node.name.span, "an item of a list stands among fields").hint("write `NAME { - … }`");
        return None;
    }
    let reader = &mut Reader::new(node, diagnostics);
    let reference = Entry { value: node.name.text.as_str().into(), span: node.name.span.clone() };
    match shorthand::key_of(&reference) {
        Some(key) => Some((key, Data::Value(reference))),
        None => Some((valid_name(node.name.clone(), reader.diagnostics), data(reader)?)),
    }
}

fn item(node: &Node, diagnostics: &mut Diagnostics) -> Option<Item> {
    if node.name.text != ITEM {
        diagnostics.error(&node.name.span, "a field stands among the items of a list").hint("start each with `-`");
        return None;
    }
    let reader = &mut Reader::new(node, diagnostics);
    let when = reader.property("when").cloned();
    Some(Item { value: data(reader)?, when })
}
