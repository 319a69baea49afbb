//! The table of all filters, with the entries for MiniJinja's own. A few of those get another implementation, so that
//! they never yield `undefined`, keep to the size limits, and turn values into text as a hole does.

use minijinja::value::{Rest, ValueOrKwargs, from_args};
use minijinja::{Error, Value};

use super::call::Call;
use super::input::Input;
use super::parameter::{Parameter, either_way, keyword, optional, required};
use super::predicates::{TESTS, bool};
use super::table::{Filter, Table};
use super::text::{self, text};
use super::{findings, lists, path, sameness};
use crate::language::expr::operand::Kind::{self, Any, Collection, List, Number, Text};
use crate::language::expr::operand::Operand;
use crate::language::expr::runtime::{charge, check_text_size, or_none, printed};
use crate::language::expr::{Record, Type, value};

pub static FILTERS: Table = Table {
    noun: "filter",
    groups: &[
        ("For lists", lists::FILTERS),
        ("For findings", findings::FILTERS),
        ("For telling findings apart", sameness::FILTERS),
        ("For text", text::FILTERS),
        ("MiniJinja's filters", BUILT_IN),
    ],
};

const BY_ATTRIBUTE: &[Parameter] = &[keyword("attribute", Text), keyword("case_sensitive", Any)];
const IN_PARTS: &[Parameter] = &[required("count", Number), optional("fill_with", Any)];
const TEST: &[Parameter] = &[optional("test", Text)];
const ATTRIBUTE_TEST: &[Parameter] = &[required("attribute", Text), optional("test", Text)];

#[rustfmt::skip]
const BUILT_IN: &[Filter] = &[
    Filter::new("default d", Any, default_type, "The fallback in place of `none`; with `true`, in place of anything false.")
        .taking(&[optional("fallback", Any), optional("if_false", Any)]).running(default),
    Filter::new("string", Any, text, "As a hole prints it.").running(|input| Ok(printed(&input.value())?.into())),
    Filter::new("bool", Any, bool, "Whether it is true."),
    Filter::new("int", Any, |call| number(call, Type::Int), "As a whole number.")
        .taking(&[either_way("default", Any), either_way("base", Number)]),
    Filter::new("float", Any, |call| number(call, Type::Number), "As a number.").taking(&[either_way("default", Any)]),
    Filter::new("tojson", Any, text, "As JSON.").taking(&[either_way("indent", Any)]),
    Filter::new("pprint", Any, text, "As MiniJinja sees it."),
    Filter::new("attr", Any, attribute_type, "The field of that name, or `none`.").taking(&[required("name", Any)]),

    Filter::new("lower", Text, text, "In lower case."),
    Filter::new("upper", Text, text, "In upper case."),
    Filter::new("title", Text, text, "With every word capitalized."),
    Filter::new("capitalize", Text, text, "With only its first letter in upper case."),
    Filter::new("escape e", Text, text, "Escaped for HTML."),
    Filter::new("safe", Text, text, "Marked, so that `escape` leaves it alone."),
    Filter::new("trim", Text, text, "Without whitespace, or these characters, at its ends.").taking(&[optional("characters", Text)]),
    Filter::new("replace", Text, text, "With one text in place of another.")
        .taking(&[required("old", Text), required("new", Text), either_way("count", Number)]),
    Filter::new("indent", Text, text, "With every line but the first indented.")
        .taking(&[either_way("width", Number), either_way("first", Any), either_way("blank", Any)]),
    Filter::new("format", Text, text, "A `printf` format, filled in.").and_values().and_fields().running(format),
    Filter::new("split", Text, |_| Type::list(Type::String), "The parts between whitespace, or between separators.")
        .taking(&[optional("separator", Kind::TextOrNone), optional("most", Number)]),
    Filter::new("lines", Text, |_| Type::list(Type::String), "Its lines."),

    Filter::new("abs", Number, |call| call.input.ty.as_number(), "Without its sign."),
    Filter::new("round", Number, |call| call.input.ty.as_number(), "Rounded to that many decimals.")
        .taking(&[either_way("precision", Number), either_way("method", Text)]),

    Filter::new("length count", Collection, |_| Type::Int, "How many items, characters or fields it has."),
    Filter::new("list", Collection, |call| call.some_items(), "Its items, characters or field names, as a list."),
    Filter::new("reverse", Collection, reverse_type, "Backwards."),
    Filter::new("join", Collection, join_type, "The items as one text, with `d` between them.")
        .taking(&[either_way("d", Text), either_way("attribute", Text)]).running(join),
    Filter::new("sort", Collection, sort_type, "In ascending order.")
        .taking(&[keyword("attribute", Text), keyword("reverse", Any), keyword("case_sensitive", Any)]),
    Filter::new("unique", List, unique_type, "Without repeats.").taking(BY_ATTRIBUTE),
    Filter::new("min", List, extreme_type, "The least item, or `none`.").taking(BY_ATTRIBUTE),
    Filter::new("max", List, extreme_type, "The greatest item, or `none`.").taking(BY_ATTRIBUTE),
    Filter::new("sum", List, sum_type, "The total.").taking(&[either_way("attribute", Text), either_way("start", Number)]),
    Filter::new("batch", List, parts_type, "In lists of that length.").taking(IN_PARTS),
    Filter::new("slice", List, parts_type, "In that many lists.").taking(IN_PARTS),
    Filter::new("chain", List, chain_type, "Followed by the items of other lists.").and_values(),
    Filter::new("zip", List, zip_type, "Each item, with those at its place in other lists.").and_values(),
    Filter::new("select", List, select_type, "The items that are true, or pass the test.").taking(TEST).and_values(),
    Filter::new("reject", List, select_type, "The items that are false, or fail the test.").taking(TEST).and_values(),
    Filter::new("selectattr", List, select_type, "The items whose field is true, or passes the test.")
        .taking(ATTRIBUTE_TEST).and_values(),
    Filter::new("rejectattr", List, select_type, "The items whose field is false, or fails the test.")
        .taking(ATTRIBUTE_TEST).and_values(),
    Filter::new("map", List, map_type, "Each item through a filter, or its `attribute`.")
        .taking(&[optional("filter", Text), keyword("attribute", Any), keyword("default", Any)]).and_values().running(map),
    Filter::new("groupby", List, groupby_type, "Pairs of `grouper` and `list`, sorted by that field.")
        .taking(&[either_way("attribute", Text), keyword("default", Any), keyword("case_sensitive", Any)]),

    Filter::new("items", Kind::Record, pairs_type, "Its names and values, in pairs."),
    Filter::new("dictsort", Kind::Record, pairs_type, "Its names and values, in sorted pairs.")
        .taking(&[keyword("by", Text), keyword("reverse", Any), keyword("case_sensitive", Any)]),
];

fn default_type(call: &mut Call) -> Type {
    call.input.ty.present().join(&call.argument("fallback").map_or(Type::String, |fallback| fallback.ty))
}

fn default(input: &mut Input) -> Result<Value, Error> {
    let value = input.value();
    let is_missing = value::is_absent(&value) || input.argument("if_false").is_true() && !value.is_true();
    Ok(if is_missing { input.all.get(1).cloned().unwrap_or("".into()) } else { value })
}

/// `ty`, with the type of the `default` argument in place of `none` if that argument is given.
fn or_default(call: &Call, ty: Type) -> Type {
    call.argument("default").map_or(ty.clone(), |default| ty.present().join(&default.ty))
}

fn number(call: &mut Call, ty: Type) -> Type {
    if call.input.ty.present() != Type::Bool {
        let kind = if call.argument("default").is_some() { Kind::TextOrNone } else { Text };
        call.input.expect(kind, call.name, call.notes);
    }
    or_default(call, ty)
}

fn attribute_type(call: &mut Call) -> Type {
    let owner = call.input.require(call.notes);
    let Some(name) = call.argument("name") else { return Type::Any };
    name.text_literal().map_or(Type::Any, |literal| call.step(&owner, literal, &name.span))
}

fn reverse_type(call: &mut Call) -> Type {
    match &call.input.ty {
        Type::Any => Type::Any,
        ty if ty.fits(&Type::String) => Type::String,
        _ => call.some_items(),
    }
}

fn join_type(call: &mut Call) -> Type {
    call.selected("attribute");
    Type::String
}

fn join(input: &mut Input) -> Result<Value, Error> {
    let separator = input.argument("d");
    let attribute = input.argument("attribute");
    let separator = if separator.is_none() { String::new() } else { value::to_text(&separator) };
    let mut joined = String::new();
    for (place, item) in input.value().try_iter()?.enumerate() {
        let text = printed(&attribute.as_str().map_or(item.clone(), |path| path::at(&item, path)))?;
        check_text_size(joined.len() + separator.len() + text.len())?;
        charge(input.state, size_of::<[Value; 3]>() + separator.len() + text.len())?;
        joined.extend([if place == 0 { "" } else { &separator }, &text]);
    }
    Ok(joined.into())
}

/// A width such as `%999999999s` takes that much memory, so the numbers after each `%` are added up and checked first.
fn format(input: &mut Input) -> Result<Value, Error> {
    let (template, arguments): (Value, Rest<ValueOrKwargs>) = from_args(input.all)?;
    let fields = template.as_str().unwrap_or_default().split('%').skip(1);
    // `%(name)8s` has its width after the name.
    let fields = fields.map(|field| field.strip_prefix('(').and_then(|it| it.split_once(')')).map_or(field, |it| it.1));
    let flags = fields.filter_map(|field| field.split(char::is_alphabetic).next());
    let widths = flags.flat_map(|flags| flags.split(|it: char| !it.is_ascii_digit())).filter_map(|it| it.parse().ok());
    check_text_size(widths.fold(0, usize::saturating_add))?;
    minijinja::filters::format(input.state, &template, arguments)
}

/// `attribute` may list several paths, separated by commas.
fn sort_type(call: &mut Call) -> Type {
    let paths = call.argument("attribute").filter(|paths| paths.text_literal().is_some_and(|text| text.contains(',')));
    let keys = match &paths {
        None => vec![call.selected("attribute")],
        Some(paths) => {
            let one =
                |path: &str| Operand { literals: vec![(path.trim().into(), paths.span.clone())], ..paths.clone() };
            let each = paths.text_literal().unwrap_or_default().split(',').map(one);
            each.map(|path| path.with_type(call.follow(call.item(), &path, false))).collect()
        }
    };
    // Sorting names and choices by the alphabet is often intended, but sorting grades that way never is.
    for key in keys.iter().filter(|key| matches!(key.ty.required(), Type::Grade(_))) {
        key.expect_natural_order(call.notes);
    }
    call.some_items()
}

fn unique_type(call: &mut Call) -> Type {
    call.selected("attribute");
    call.some_items()
}

fn extreme_type(call: &mut Call) -> Type {
    call.selected("attribute").expect_natural_order(call.notes);
    call.item().optional()
}

fn sum_type(call: &mut Call) -> Type {
    let total = call.selected("attribute").expect(Number, "sum", call.notes).as_number();
    total.join(&call.argument("start").map_or(Type::Int, |start| start.ty))
}

fn parts_type(call: &mut Call) -> Type {
    Type::list(Type::list(call.item().join(&call.argument("fill_with").map_or(Type::Never, |filler| filler.ty))))
}

/// The types of the input and of the further arguments.
fn all_lists(call: &mut Call) -> Vec<Type> {
    let others = call.extra.positional.iter().map(|other| other.expect(List, call.name, call.notes));
    [call.input.ty.clone()].into_iter().chain(others).collect()
}

fn chain_type(call: &mut Call) -> Type {
    Type::join_all(all_lists(call)).without_fields()
}

fn zip_type(call: &mut Call) -> Type {
    let items = all_lists(call).into_iter().map(|list| list.item().unwrap_or(Type::Any));
    Type::list(if call.extra.is_spread { Type::Any } else { Type::tuple(items) })
}

fn select_type(call: &mut Call) -> Type {
    let subject = call.selected("attribute");
    let test = call.argument("test");
    let drops_none = match (test.as_ref().map(Operand::text_literal), call.name.starts_with("select")) {
        (None | Some(Some("defined" | "string" | "number")), selects) => selects,
        (Some(Some("none" | "undefined")), selects) => !selects,
        _ => false,
    };
    if let Some(test) = &test {
        TESTS.check_named(call, test, subject);
    }
    Type::list(match (call.item(), call.argument("attribute")) {
        (item, None) if drops_none => item.present(),
        (Type::Record(record), Some(path)) if drops_none => {
            let mut record = Record::clone(&record);
            if let Some(field) = path.text_literal().and_then(|name| record.fields.get_mut(name)) {
                field.ty = field.ty.present();
            }
            Type::Record(record.into())
        }
        (item, _) => item,
    })
}

fn map_type(call: &mut Call) -> Type {
    let subject = call.selected("attribute");
    Type::list(match call.argument("filter") {
        Some(filter) => FILTERS.check_named(call, &filter, subject),
        None => or_default(call, subject.ty),
    })
}

fn map(input: &mut Input) -> Result<Value, Error> {
    if input.argument("attribute").is_none() {
        let (list, arguments): (Value, Rest<ValueOrKwargs>) = from_args(input.all)?;
        return Ok(minijinja::filters::map(input.state, list, arguments)?.iter().map(or_none).collect());
    }
    let path = input.text_argument("attribute");
    let default = input.argument("default");
    let found = input.items()?.into_iter().map(|item| path::at(&item, &path));
    Ok(found.map(|value| if value.is_none() { default.clone() } else { value }).collect())
}

fn groupby_type(call: &mut Call) -> Type {
    let key = call.selected("attribute").ty;
    let key = or_default(call, key);
    let items = call.some_items();
    let fields = [("grouper", key.clone()), ("list", items.clone()), ("0", key), ("1", items)];
    Type::list(Type::Indexed(Type::Any.into(), Record::from_iter(fields).into()))
}

fn pairs_type(call: &mut Call) -> Type {
    Type::list(Type::tuple(match &call.input.ty {
        Type::Record(record) => [Type::String, record.any_field()],
        Type::Map(value) => [Type::Any, (**value).clone()],
        _ => [Type::Any, Type::Any],
    }))
}
