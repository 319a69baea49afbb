//! Rules for calls that the registry of filters does not cover: the arguments of macros, and what filters do to the
//! size and the secrets of a value.

use indexmap::IndexMap;

use super::names::{Local, Macro};
use crate::language::expr::Facts;
use crate::language::expr::filters;
use crate::language::expr::notes::Notes;
use crate::language::expr::parser::tree::{Argument, ArgumentKind, Expr, ExprKind, Filter, Name};
use crate::util::suggest;

/// Filters that can copy one of their arguments to many places.
pub const MULTIPLYING_FILTERS: [&str; 4] = ["with", "batch", "slice", "map"];
/// Filters whose result can be larger than their input, but only by the size of their arguments.
pub const ADDING_FILTERS: [&str; 6] = ["chain", "zip", "replace", "indent", "tojson", "format"];
/// Filters that never turn a list with items into an empty one.
const NEVER_EMPTYING_FILTERS: [&str; 7] = ["sort", "reverse", "unique", "list", "map", "group", "with"];
/// Filters that can return a piece of a secret, or separate a secret from the name that gives it away.
const CUTTING_FILTERS: [&str; 4] = ["words", "lines", "split", "replace"];

/// A call whose macro's body is still to be checked with the types of these arguments.
pub struct MacroCall<'a> {
    pub callee: Macro<'a>,
    /// By parameter. `None` if the arguments are not known, so that every parameter is `any`.
    pub arguments: Option<IndexMap<&'a str, Local<'a>>>,
    /// The facts that hold at the call.
    pub known: Facts,
}

/// Matches the arguments of a call to the parameters of a macro, which the call knows as `name`.
pub fn bind_macro_arguments<'a>(
    callee: Macro<'a>,
    name: &Name,
    arguments: impl Iterator<Item = (&'a Argument, Local<'a>)>,
    notes: &mut Notes,
) -> Option<IndexMap<&'a str, Local<'a>>> {
    let parameters = &callee.declaration.parameters;
    let parameter_names = || parameters.iter().map(|(name, _)| name.as_str());
    let usage = || format!("it takes `{}`", callee.usage(name.as_str()));
    let mut bound = IndexMap::new();
    let mut is_understood = true;
    for (place, (argument, local)) in arguments.enumerate() {
        match &argument.kind {
            ArgumentKind::Positional => match parameter_names().nth(place) {
                Some(parameter) => drop(bound.insert(parameter, local)),
                None => notes.problem(&argument.value.span, format!("too many arguments for `{name}`"), usage()),
            },
            ArgumentKind::Named(key) if parameter_names().any(|parameter| parameter == key.text) => {
                bound.insert(key.as_str(), local);
            }
            ArgumentKind::Named(key) => {
                notes.unknown(&key.span, format!("`{name}` has no parameter `{key}`"), key.as_str(), parameter_names());
                is_understood = false;
            }
            ArgumentKind::Spread(_) => is_understood = false,
        }
    }
    let missing = parameters.iter().find(|(name, default)| default.is_none() && !bound.contains_key(name.as_str()));
    if is_understood && let Some((missing, _)) = missing {
        notes.problem(&name.span, format!("`{name}` needs its `{missing}`"), usage());
    }
    is_understood.then_some(bound)
}

/// Whether the chain of filters starts from an expression. The chain of a `filter` or `set` block starts from the
/// block's body, and its syntax has no room for a wrapper.
pub fn can_be_wrapped(filter: &Filter) -> bool {
    match filter.input.as_ref().map(|input| &input.kind) {
        Some(ExprKind::Filter(inner)) => can_be_wrapped(inner),
        input => input.is_some(),
    }
}

/// Whether the filter cuts its input, or each item of its input, into pieces.
pub fn cuts_text(filter: &Filter) -> bool {
    let mut names = filter.arguments.iter().filter_map(|argument| argument.value.as_text());
    match filter.name.as_str() {
        "map" | "pluck" => names.any(|name| CUTTING_FILTERS.contains(&name) || name.starts_with("hunks")),
        name => CUTTING_FILTERS.contains(&name),
    }
}

/// Whether `list` is certain to have an item.
pub fn has_items(list: &Expr, known: &Facts) -> bool {
    match &list.kind {
        ExprKind::List(items) => !items.is_empty(),
        ExprKind::Filter(filter) if filter.name.text == "split" && !filter.arguments.is_empty() => true,
        ExprKind::Filter(Filter { input: Some(input), name, .. })
            if NEVER_EMPTYING_FILTERS.contains(&name.as_str()) && has_items(input, known) =>
        {
            true
        }
        _ => known.implies(&Facts::of(list, true)),
    }
}

/// What to write in place of a Python method.
pub fn method_hint(method: &str) -> Option<String> {
    match method {
        "startswith" => Some("write `is startingwith(…)`".into()),
        "endswith" => Some("write `is endingwith(…)`".into()),
        "strip" => Some("write `| trim`".into()),
        "append" => Some("write `list + [item]`".into()),
        "get" => Some("write `[key]`".into()),
        _ => suggest::closest(method, filters::FILTERS.names()).map(|filter| format!("write `| {filter}`")),
    }
}
