//! Finds text that was meant as a reference or a file. Any text compiles, so lint's `mistaken-text` reports these.

use super::context::Context;
use super::report::Reporter;
use super::scope::Scope;
use crate::language::expr::Type;
use crate::language::expr::value::identifier;
use crate::language::syntax::{Entry, Name};

/// A property's value. A single word is often meant as text, so only a path with a field is recorded.
pub fn check_value(entry: &Entry, scope: &Scope, context: &Context, report: &mut Reporter) {
    if let Some(text) = entry.value.as_string().filter(|text| text.contains('.') && is_in_scope(text, scope, context)) {
        warn(entry, text, format!("${text}"), report);
    }
}

/// A value of a `result`. If `findings` were text, the run would report no findings, so that is a compile error.
pub fn check_result(key: &Name, entry: &Entry, scope: &Scope, context: &Context, report: &mut Reporter) {
    match entry.value.as_string().filter(|text| is_in_scope(text, scope, context)) {
        Some(text) if key.text == "findings" => report
            .error(&entry.span, format!("`findings` is the text `{text}`, and no list"))
            .hint(format!("did you mean `${text}`? Without `$` it is text")),
        Some(text) if text == key.text => warn(entry, text, format!("${text}"), report),
        _ => {}
    }
}

/// The inline text of a `prompt`, `evidence`, `text` or `print`.
pub fn check_passage(entry: &Entry, scope: &Scope, context: &Context, report: &mut Reporter) {
    check_value(entry, scope, context, report);
    let Some(text) = entry.value.as_string() else { return };
    let mut holes = text.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    let is_file_name = text.ends_with(".md") && !text.contains([' ', '{', '$']);
    if let Some(hole) = holes.find(|hole| is_in_scope(hole, scope, context)) {
        warn(entry, &format!("${{{hole}}}"), format!("{{{{ {hole} }}}}"), report);
    } else if is_file_name && context.loader.exists(&entry.span.source.name, text) {
        warn(entry, text, format!("file=\"{text}\""), report);
    }
}

fn warn(entry: &Entry, written: &str, meant: String, report: &mut Reporter) {
    let warning = report.uses.mistaken_texts.error(&entry.span, format!("`{written}` is plain text here"));
    warning.hint(format!("did you mean `{meant}`?"));
}

/// Whether `path`, such as `a.b`, names a value.
fn is_in_scope(path: &str, scope: &Scope, context: &Context) -> bool {
    let mut words = path.split('.').map(identifier);
    let first = match words.next().unwrap_or_default().as_str() {
        "args" => Some(context.args.ty.clone()),
        name => scope.find(name).map(|(_, binding)| binding.ty.clone()),
    };
    let field = |ty: Type, name: String| Some(ty.required().fields()?.fields.get(&name)?.ty.clone());
    first.and_then(|first| words.try_fold(first, field)).is_some()
}
