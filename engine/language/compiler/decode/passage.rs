//! Decodes the text of a `prompt`, `evidence`, `text` or `print`.

use crate::language::compiler::ast::{Passage, PassageBody};
use crate::language::syntax::{Entry, Reader};
use crate::util::suggest;

/// Inline text or `file=`, and the properties given with it. `when` is `None` for a step, which has its own `when=`.
pub fn passage(reader: &mut Reader, when: Option<Entry>) -> Option<Passage> {
    let inline = reader.optional_argument();
    let file = reader.text("file");
    let given: Vec<_> = reader.remaining_properties().into_iter().cloned().collect();
    let keyword = &reader.node.name;
    let body = match (inline, file) {
        (Some(inline), None) => PassageBody::Inline(inline.clone()),
        (None, Some(file)) => PassageBody::File(file),
        _ => {
            let misspelt = given.iter().find(|(key, _)| suggest::closest(&key.text, ["file"]).is_some());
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
pub fn child_passage(reader: &mut Reader) -> Option<Passage> {
    let when = reader.property("when").cloned();
    passage(reader, when)
}
