//! Expands the shorthand `$a.b` to `b=$a.b`. This happens before decoding, so no other pass has to handle it.

use crate::language::expr::is_reference;
use crate::language::syntax::{Entry, Name, Node};

pub fn expand(node: &mut Node) {
    let has_file = node.properties.iter().any(|(key, _)| key.text == "file");
    let own_arguments = match node.name.text.as_str() {
        "shape" | "facts" => return,
        "let" => return expand_data(node, 1),
        "test-answer" => return expand_data(node, 0),
        "result" => {
            node.children.iter_mut().for_each(|field| expand_data(field, 0));
            return to_properties(node, 0);
        }
        "action" | "call" => 2,
        "agent" | "vote" | "voter" | "confirm" | "each" | "repeat" => 1,
        "prompt" | "evidence" | "print" | "stop" | "reject" | "fail" => usize::from(!has_file),
        "text" => 1 + usize::from(!has_file),
        _ => usize::MAX,
    };
    to_properties(node, own_arguments);
    node.children.iter_mut().for_each(expand);
}

/// In a data block, a lone reference is the value itself. Only among other fields is it expanded.
fn expand_data(node: &mut Node, own_arguments: usize) {
    let has_fields = !node.children.is_empty() || node.properties.iter().any(|(key, _)| key.text != "when");
    if has_fields || node.arguments.len() > own_arguments + 1 {
        to_properties(node, own_arguments);
    }
    node.children.iter_mut().for_each(|child| expand_data(child, 0));
}

fn to_properties(node: &mut Node, own_arguments: usize) {
    for entry in node.arguments.split_off(own_arguments.min(node.arguments.len())) {
        match key_of(&entry) {
            Some(key) => node.properties.push((key, entry)),
            None => node.arguments.push(entry),
        }
    }
    node.properties.sort_by_key(|(key, _)| key.span.range.start);
}

/// `b`, if the entry is the reference `$a.b`.
pub fn key_of(entry: &Entry) -> Option<Name> {
    let reference = entry.value.as_string().filter(|text| is_reference(text))?;
    let start = reference.rfind(['$', '.'])? + 1;
    Some(Name { text: reference[start..].into(), span: entry.locate(start..reference.len()) })
}
