//! Checks records and lists that are written as blocks. Each becomes one expression whose inputs are its parts.

use super::expression::ExprChecker;
use super::typed::{Given, Typed};
use crate::language::compiler::ast::{Data, Item};
use crate::language::compiler::program::Input;
use crate::language::expr::value::identifier;
use crate::language::expr::{Facts, Syntax, Type};
use crate::language::syntax::{Name, Span};

/// For a `test-answer`, `answer` is the type of the model's answer. The data may then hold only what a model is asked.
pub fn check(data: &Data, answer: Option<&Type>, exprs: &mut ExprChecker) -> Typed {
    match (data, answer) {
        (Data::Value(entry), Some(expected)) => exprs.value_of(entry, expected),
        (Data::Value(entry), None) => exprs.value(entry),
        (Data::Expression(entry), Some(expected)) => {
            let typed = exprs.expression(entry);
            exprs.coerce(typed, expected)
        }
        (Data::Expression(entry), None) => exprs.expression(entry),
        (Data::Record(span, fields), _) => record(span, fields, answer, exprs),
        (Data::List(span, items), _) => {
            let item = answer.and_then(|list| list.required().item());
            if let (Some(expected), None) = (answer, &item) {
                exprs.error(span, format!("expected `{expected}`, found a list")).hint("leave out the `-`");
            }
            list(span, items, item.as_ref(), exprs)
        }
    }
}

fn record(span: &Span, fields: &[(Name, Data)], answer: Option<&Type>, exprs: &mut ExprChecker) -> Typed {
    let mut parts = Given::new();
    let mut code = Vec::new();
    for (key, data) in fields {
        let expected = answer.and_then(|answer| answer_field(answer, key, exprs));
        let part = format!("v{}", parts.len());
        code.push(format!("{}: {part}", serde_json::Value::from(identifier(&key.text))));
        parts.insert(part, check(data, expected.as_ref(), exprs));
    }
    compile(&format!("{{{}}}", code.join(", ")), &parts, span, exprs)
}

fn answer_field(answer: &Type, key: &Name, exprs: &mut ExprChecker) -> Option<Type> {
    let record = answer.required().fields().unwrap_or_default();
    let asked = || record.fields.iter().filter(|(_, field)| !field.computed);
    let found = asked().find(|(name, _)| identifier(name) == identifier(&key.text));
    if found.is_none() && *answer != Type::Any {
        let fallback = "write text as an argument, and a list with `-` children";
        let diagnostic = exprs.error(&key.span, format!("an answer of `{answer}` has no field `{}`", key.text));
        diagnostic.suggest_or(&key.text, asked().map(|(name, _)| name), fallback);
    }
    found.map(|(_, field)| field.ty.clone())
}

/// Generates `[v0, ] + v1 + [v2, ]`, where `v1` is an item with a condition: a list of one item or none.
fn list(span: &Span, items: &[Item], answer: Option<&Type>, exprs: &mut ExprChecker) -> Typed {
    let mut parts = Given::new();
    let mut conditions = Given::new();
    let mut code = String::from("[");
    for Item { value, when } in items {
        let part = format!("v{}", parts.len());
        let (when, mut typed) = exprs.guarded(when.as_ref(), |exprs| check(value, answer, exprs));
        match when {
            None => code += &format!("{part}, "),
            Some(when) => {
                code += &format!("] + {part} + [");
                typed.ty = Type::list(typed.ty);
                typed.expr.is_settled &= when.expr.is_settled;
                typed.origin.add_switches(&when.origin);
                conditions.insert(part.clone(), when);
            }
        }
        parts.insert(part, typed);
    }
    let mut list = compile(&(code + "]").replace("[] + ", ""), &parts, span, exprs);
    for (name, input) in &mut list.expr.inputs {
        if let (Some(when), Input::Given(value)) = (conditions.swap_remove(&**name), &input) {
            *input = Input::Item { when: Box::new(when.expr), value: value.clone() };
        }
    }
    list
}

fn compile(code: &str, parts: &Given, span: &Span, exprs: &mut ExprChecker) -> Typed {
    // The code is generated, so its names get an empty span in which an editor finds nothing.
    let empty = span.source.span(span.range.start..span.range.start);
    let mut whole = exprs.compile(code, Syntax::Expression, parts, span, &|_| empty.clone());
    parts.values().for_each(|part| whole.origin.add_switches(&part.origin));
    // Every data block uses the names `v0`, `v1` and so on, so facts about them must not leave this one.
    Typed { if_true: Facts::default(), if_false: Facts::default(), ..whole }
}
