//! Records and lists that are written as blocks. Each becomes one expression, with its parts as the inputs.

use super::Checker;
use super::expression::{Given, Typed};
use crate::language::compiler::ast::{Data, Item};
use crate::language::compiler::program::Input;
use crate::language::expr::value::identifier;
use crate::language::expr::{Syntax, Type};
use crate::language::syntax::{Name, Span};

impl Checker<'_> {
    pub(super) fn data(&mut self, data: &Data) -> Typed {
        self.data_of(data, None)
    }

    /// With `answer`, it may give only what a model is asked for in that type.
    pub(super) fn data_of(&mut self, data: &Data, answer: Option<&Type>) -> Typed {
        match (data, answer) {
            (Data::Value(entry), Some(expected)) => self.value_of(entry, expected),
            (Data::Value(entry), None) => self.value(entry),
            (Data::Expression(entry), Some(expected)) => {
                let typed = self.expression(entry);
                self.coerce(typed, expected)
            }
            (Data::Expression(entry), None) => self.expression(entry),
            (Data::Record(span, fields), _) => self.record_block(span, fields, answer),
            (Data::List(span, items), _) => {
                let item = answer.map(|list| list.required().item());
                if let Some((None, expected)) = item.as_ref().zip(answer) {
                    self.error(span, format!("expected `{expected}`, found a list")).hint("leave out the `-`");
                }
                self.list_block(span, items, item.flatten().as_ref())
            }
        }
    }

    fn record_block(&mut self, span: &Span, fields: &[(Name, Data)], answer: Option<&Type>) -> Typed {
        let mut parts = Given::new();
        let mut written = Vec::new();
        for (key, data) in fields {
            let expected = answer.and_then(|answer| self.asked_field(answer, key));
            let part = format!("v{}", parts.len());
            written.push(format!("{}: {part}", serde_json::Value::from(identifier(&key.text))));
            parts.insert(part, self.data_of(data, expected.as_ref()));
        }
        self.assemble(&format!("{{{}}}", written.join(", ")), &parts, span)
    }

    fn asked_field(&mut self, answer: &Type, key: &Name) -> Option<Type> {
        let record = answer.required().fields().unwrap_or_default();
        let asked = || record.fields.iter().filter(|(_, field)| !field.computed);
        let found = asked().find(|(name, _)| identifier(name) == identifier(&key.text));
        if found.is_none() && *answer != Type::Any {
            let diagnostic = self.error(&key.span, format!("an answer of `{answer}` has no field `{}`", key.text));
            diagnostic.suggest(&key.text, asked().map(|(name, _)| name));
            diagnostic.hint.get_or_insert_with(|| "write text as an argument, and a list with `-` children".into());
        }
        found.map(|(_, field)| field.ty.clone())
    }

    fn list_block(&mut self, span: &Span, items: &[Item], answer: Option<&Type>) -> Typed {
        let mut parts = Given::new();
        let mut conditions = Given::new();
        let mut written = String::from("[");
        for Item { value, when } in items {
            let part = format!("v{}", parts.len());
            let (when, mut typed) = self.under(when.as_ref(), |checker| checker.data_of(value, answer));
            match when {
                None => written += &format!("{part}, "),
                Some(when) => {
                    written += &format!("] + {part} + [");
                    typed.ty = Type::list(typed.ty);
                    typed.expr.is_settled &= when.expr.is_settled;
                    typed.origin.switches.extend(when.origin.switches.iter().cloned());
                    conditions.insert(part.clone(), when);
                }
            }
            parts.insert(part, typed);
        }
        let mut list = self.assemble(&(written + "]").replace("[] + ", ""), &parts, span);
        for (name, input) in &mut list.expr.inputs {
            if let (Some(when), Input::Given(value)) = (conditions.swap_remove(&**name), &input) {
                *input = Input::Item { when: Box::new(when.expr), value: value.clone() };
            }
        }
        list
    }

    fn assemble(&mut self, text: &str, parts: &Given, span: &Span) -> Typed {
        // Nobody wrote this text, so an editor must find none of its names in the file.
        let place = span.source.span(span.range.start..span.range.start);
        let mut whole = self.compile(text, Syntax::Expression, parts, span, |_| place.clone());
        whole.origin.switches.extend(parts.values().flat_map(|part| part.origin.switches.iter().cloned()));
        // What is known of those names would pass for facts about another block's.
        Typed { if_true: Default::default(), if_false: Default::default(), ..whole }
    }
}
