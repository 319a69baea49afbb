//! The typing rules of binary operators.

use super::names::{Local, Names};
use crate::language::expr::Type;
use crate::language::expr::notes::Notes;
use crate::language::expr::operand::{Kind, Operand};
use crate::language::expr::parser::tree::Operator;
use crate::language::expr::value::identifier;

pub fn arithmetic(operator: Operator, left: &Operand, right: &Operand, notes: &mut Notes) -> Type {
    use Operator::{Add, Div, Mul};
    let a = left.require(notes);
    let b = right.require(notes);
    let is_text = |ty: &Type| ty.fits(&Type::String);
    let is_sequence = |ty: &Type| is_text(ty) || ty.item().is_some();
    match (operator, a.item(), b.item()) {
        (Add | Mul, ..) if a == Type::Any || b == Type::Any => Type::Any,
        (Add | Mul, ..) if a == Type::Never || b == Type::Never => Type::Never,
        (Add, Some(ours), Some(theirs)) => Type::list(ours.join(&theirs)),
        (Add, ..) if is_text(&a) && is_text(&b) => Type::String,
        (Add, ours, theirs) if is_sequence(&a) || is_sequence(&b) => {
            let hint = match ours.or(theirs) {
                Some(_) => "add one item to a list with `list + [item]`",
                None => "join texts with `~`",
            };
            notes.problem(&left.span_with(right), format!("cannot add `{a}` and `{b}`"), hint.to_owned());
            Type::Any
        }
        (Mul, ..) if is_sequence(&a) || is_sequence(&b) => {
            let (repeated, times) = if is_sequence(&a) { (a, right) } else { (b, left) };
            times.expect(Kind::Number, operator.sign(), notes);
            repeated.item().map_or(Type::String, Type::list)
        }
        _ => {
            let [a, b] = [left, right].map(|side| side.expect(Kind::Number, operator.sign(), notes).as_number());
            if operator == Div { Type::Number } else { a.join(&b) }
        }
    }
}

/// The name of the test that does what a comparison operator does. `None` for other operators.
pub fn test_for(operator: Operator) -> Option<&'static str> {
    Some(match operator {
        Operator::Eq => "eq",
        Operator::Ne => "ne",
        Operator::Lt => "lt",
        Operator::Le => "le",
        Operator::Gt => "gt",
        Operator::Ge => "ge",
        Operator::In | Operator::NotIn => "in",
        _ => return None,
    })
}

/// Checks a comparison. Returns whether MiniJinja's own operator could get it wrong, so that a test must replace it.
pub fn comparison(operator: Operator, left: &Operand, right: &Operand, notes: &mut Notes) -> bool {
    match operator {
        Operator::Eq | Operator::Ne => {
            left.expect_comparable(right, notes);
            left.ty.may_mix_member_and_name(&right.ty)
        }
        Operator::In | Operator::NotIn => {
            left.expect_within(right, notes);
            let item = right.ty.item().unwrap_or(Type::String);
            matches!(right.ty, Type::Any | Type::Record(_)) || left.ty.may_mix_member_and_name(&item)
        }
        _ => {
            left.expect_ordered(right, notes);
            left.ty == Type::Any || right.ty == Type::Any
        }
    }
}

/// Checks one link of `a < b < c`. A test cannot replace an operator there, so equality that needs one is refused.
pub fn chained_comparison(operator: Operator, left: &Operand, right: &Operand, notes: &mut Notes) {
    if comparison(operator, left, right, notes) && matches!(test_for(operator), Some("eq" | "ne" | "in")) {
        let hint = "write two comparisons, with `and` between them".to_owned();
        notes.problem(&left.span_with(right), "this comparison cannot be chained", hint);
    }
}

/// The type of the values of `ty` that count as false.
pub fn when_false(ty: &Type) -> Type {
    match ty {
        Type::Optional(inner) => when_false(inner).optional(),
        Type::Record(record) if !record.fields.is_empty() => Type::Never,
        Type::Member(_) | Type::Change | Type::Excerpt | Type::Grade(_) => Type::Never,
        Type::List(_) | Type::Indexed(..) => Type::list(Type::Never),
        _ => ty.clone(),
    }
}

/// Reports a `-` at the offset `minus` that was meant as part of a name, as in `args.no-verify`.
/// Returns whether there was one.
pub fn report_hyphenated_name(text: &str, minus: usize, names: &Names, notes: &mut Notes) -> bool {
    if !text[minus..].starts_with('-') {
        return false;
    }
    let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    let start = text[..minus].trim_end_matches(|c| in_word(c) || c == '.').len();
    let end = text.len() - text[minus..].trim_start_matches(in_word).len();
    let written = &text[start..end];
    let mut path = written.split('.').map(identifier);
    let root = path.next().and_then(|name| match names.local(&name) {
        Some(Local::Value(ty)) => Some(ty),
        _ => names.scope.lookup(&name, None, &names.known),
    });
    let field = |ty: Type, name: String| Some(ty.required().fields()?.fields.get(&name)?.ty.clone());
    let exists = root.and_then(|root| path.try_fold(root, field)).is_some();
    if exists {
        let hint = format!("a hyphen in a name reads as `_`: write `{}`", written.replace('-', "_"));
        notes.problem(&(start..end), format!("`{written}` is a subtraction"), hint);
    }
    exists
}
