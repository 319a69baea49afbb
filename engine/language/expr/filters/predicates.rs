//! The entries for tests and functions.

use super::call::Call;
use super::parameter::{Parameter, optional, required};
use super::table::{Filter, Table};
use crate::language::expr::operand::{Kind, Operand};
use crate::language::expr::{Record, Type};

pub static TESTS: Table = Table { noun: "test", groups: &[("Tests", TEST_ENTRIES)] };
pub static FUNCTIONS: Table = Table { noun: "function", groups: &[("Functions", FUNCTION_ENTRIES)] };
/// The functions that exist only in a vote's rules.
pub static VOTE_FUNCTIONS: Table = Table { noun: "function", groups: &[("In a vote's rules", VOTE_ENTRIES)] };

const OTHER: &[Parameter] = &[required("other", Kind::Any)];

const TEST_ENTRIES: &[Filter] = &[
    Filter::new("none undefined", Kind::Any, bool, "It is `none`, or not there."),
    Filter::new("defined", Kind::Any, bool, "It is there, and not `none`."),
    Filter::new("true", Kind::Any, bool, "It is `true` itself."),
    Filter::new("false", Kind::Any, bool, "It is `false` itself."),
    Filter::new("boolean", Kind::Any, bool, "It is a bool."),
    Filter::new("number", Kind::Any, bool, "It is a number."),
    Filter::new("integer int", Kind::Any, bool, "It is a whole number."),
    Filter::new("float", Kind::Any, bool, "It is a floating-point number."),
    Filter::new("string", Kind::Any, bool, "It is a text."),
    Filter::new("sequence", Kind::Any, bool, "It is a list."),
    Filter::new("iterable", Kind::Any, bool, "It can be looped over."),
    Filter::new("mapping", Kind::Any, bool, "It is a record."),
    Filter::new("safe escaped", Kind::Any, bool, "It was marked by `safe` or `escape`."),
    Filter::new("odd", Kind::Number, bool, "It is odd."),
    Filter::new("even", Kind::Number, bool, "It is even."),
    Filter::new("divisibleby", Kind::Number, bool, "It is a multiple.").taking(&[required("divisor", Kind::Number)]),
    Filter::new("startingwith", Kind::Text, bool, "It starts so.").taking(&[required("prefix", Kind::Text)]),
    Filter::new("endingwith", Kind::Text, bool, "It ends so.").taking(&[required("suffix", Kind::Text)]),
    Filter::new("lower", Kind::Text, bool, "It is in lower case."),
    Filter::new("upper", Kind::Text, bool, "It is in upper case."),
    Filter::new("filter", Kind::Text, bool, "It names a filter."),
    Filter::new("test", Kind::Text, bool, "It names a test."),
    Filter::new("sameas", Kind::Any, bool, "It is the very same value.").taking(OTHER),
    Filter::new("eq equalto ==", Kind::Any, equality, "As `==`.").taking(OTHER),
    Filter::new("ne !=", Kind::Any, equality, "As `!=`.").taking(OTHER),
    Filter::new("lt lessthan <", Kind::Any, order, "As `<`.").taking(OTHER),
    Filter::new("le <=", Kind::Any, order, "As `<=`.").taking(OTHER),
    Filter::new("gt greaterthan >", Kind::Any, order, "As `>`.").taking(OTHER),
    Filter::new("ge >=", Kind::Any, order, "As `>=`.").taking(OTHER),
    Filter::new("in", Kind::Any, membership, "As `in`.").taking(OTHER),
];

const FUNCTION_ENTRIES: &[Filter] = &[
    Filter::new(
        "range",
        Kind::Any,
        |_| Type::list(Type::Int),
        "From 0, or from the first number, to just below the last.",
    )
    .taking(&[required("from", Kind::Number), optional("to", Kind::Number), optional("step", Kind::Number)]),
    Filter::new("dict", Kind::Any, |call| record(call, None, |field| field.ty), "A record.")
        .taking(&[optional("base", Kind::Record)])
        .and_fields(),
    // A namespace's fields have the type `any`, because a loop may set one to another type before it is next read.
    Filter::new(
        "namespace",
        Kind::Any,
        |call| record(call, Some("namespace"), |_| Type::Any),
        "A record that `set` can change.",
    )
    .taking(&[optional("base", Kind::Record)])
    .and_fields(),
    Filter::new("debug", Kind::Any, super::text::text, "Its arguments, as MiniJinja sees them.").and_values(),
];

/// The checker passes the vote's options as the input of `count`.
const VOTE_ENTRIES: &[Filter] = &[Filter::new("count", Kind::Any, tally, "How many voters chose the option.")
    .taking(&[required("option", Kind::Any)])];

/// The typing rule of an entry that always returns a bool.
pub fn bool(_: &mut Call) -> Type {
    Type::Bool
}

fn equality(call: &mut Call) -> Type {
    call.argument("other").inspect(|other| call.input.expect_comparable(other, call.notes));
    Type::Bool
}

fn order(call: &mut Call) -> Type {
    call.argument("other").inspect(|other| call.input.expect_ordered(other, call.notes));
    Type::Bool
}

fn membership(call: &mut Call) -> Type {
    call.argument("other").inspect(|other| call.input.expect_within(other, call.notes));
    Type::Bool
}

fn tally(call: &mut Call) -> Type {
    call.argument("option").inspect(|option| option.expect_comparable(&call.input, call.notes));
    Type::Int
}

fn record(call: &mut Call, name: Option<&str>, field_type: fn(Operand) -> Type) -> Type {
    let given = std::mem::take(&mut call.extra.named);
    if given.is_empty() || call.extra.is_spread || call.argument("base").is_some() {
        return Type::Any;
    }
    let fields = given.into_iter().map(|(name, field)| (name.as_str(), field_type(field)));
    Type::Record(Record { name: name.map(String::from), ..fields.collect() }.into())
}
