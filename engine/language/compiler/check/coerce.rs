//! Fits a value to the type that its place expects.

use super::Checker;
use super::expression::Typed;
use crate::language::compiler::program::Expr;
use crate::language::expr::value::identifier;
use crate::language::expr::{self, Type, Value, value};
use crate::language::syntax::{Entry, Fault, Span};
use crate::util::suggest;

impl Checker<'_> {
    pub(super) fn optional_value(&mut self, entry: Option<&Entry>, expected: Type) -> Option<Expr> {
        entry.map(|entry| self.value_of(entry, &expected.optional()).expr)
    }

    /// A property of a known type. A name stands for its persona or lane, and one item for a list.
    pub(super) fn value_of(&mut self, entry: &Entry, expected: &Type) -> Typed {
        self.offer_references(entry, expected);
        let typed = self.value(entry);
        self.coerce(typed, expected)
    }

    pub(super) fn coerce(&mut self, mut typed: Typed, expected: &Type) -> Typed {
        let span = typed.expr.span.clone();
        self.offer_constants(&span, expected);
        let is_single = typed.ty.required().item().is_none() && !matches!(typed.ty, Type::None | Type::Never);
        typed.expr.wraps = matches!(expected.required(), Type::List(_)) && (is_single || typed.ty == Type::Any);
        if typed.expr.wraps && typed.ty != Type::Any {
            let list = Type::list(typed.ty.required().clone());
            typed.ty = if matches!(typed.ty, Type::Optional(_)) { list.optional() } else { list };
        }
        if let Some(constant) = typed.expr.as_constant() {
            let shaped = if typed.expr.wraps { Value::from(vec![constant.clone()]) } else { constant.clone() };
            return match expected.conform(shaped) {
                Ok(value) => {
                    self.note_members(&value);
                    Typed::constant(value, expected.clone(), &span)
                }
                Err(mismatch) => self.report_constant(constant, expected, &mismatch, &span),
            };
        }
        let fits = typed.ty.fits(expected);
        if !fits && !typed.ty.fits(&spelled_as_text(expected)) {
            let (kind, hint) = match typed.ty.required().fits(expected) {
                true => (Fault::Unguarded, how_to_rule_out_none(&span, expected)),
                false => (Fault::Other, format!("give it a value of type `{expected}`")),
            };
            self.error(&span, format!("expected `{expected}`, found `{}`", typed.ty)).of_kind(kind).hint(hint);
            return Typed { ty: expected.clone(), ..Typed::invalid(&span) };
        }
        if !fits || *innermost(&typed.ty) == Type::Any {
            self.note_choice(expected);
            typed.expr.conform = Some(expected.clone());
            typed.ty = expected.clone();
        }
        typed
    }

    fn report_constant(&mut self, constant: &Value, expected: &Type, mismatch: &expr::Mismatch, span: &Span) -> Typed {
        let text = value::to_text(constant);
        let is_a_name = self.scope.find(&identifier(text.split('.').next().unwrap_or_default())).is_some();
        let (message, hint) = match innermost(expected) {
            Type::Member(roster) if constant.as_str().is_some() => {
                let hint = suggest::hint(&text, roster.members.keys());
                (
                    format!("unknown {expected} `{text}`", expected = innermost(expected)),
                    hint.or(Some("declare it".into())),
                )
            }
            ty if let Some(choices) = ty.choices().filter(|_| constant.as_str().is_some()) => {
                (format!("`{text}` is not a value of `{ty}`"), suggest::hint(&text, choices.iter().map(value::to_text)))
            }
            _ => (mismatch.to_string(), None),
        };
        let hint = if is_a_name {
            format!("did you mean `${text}`? Without `$` it is text")
        } else {
            hint.unwrap_or(format!("give it a value of type `{expected}`"))
        };
        let is_word = matches!(innermost(expected), Type::Grade(_) | Type::Enum(_));
        self.error(span, message).of_kind(if is_word { Fault::UnknownValue } else { Fault::Other }).hint(hint);
        Typed { ty: expected.clone(), ..Typed::invalid(span) }
    }

    /// A value that is known without running anything.
    pub(super) fn constant_of(&mut self, entry: &Entry, expected: &Type) -> Option<Value> {
        let typed = self.value_of(entry, expected);
        if typed.expr.code.is_some() {
            self.error(&entry.span, "this must be a constant").hint("write the value itself, with no names in it");
        }
        typed.expr.as_constant().cloned()
    }

    /// What `in=`, `on=` or `from=` goes over, and the type of an item.
    pub(super) fn list(&mut self, entry: &Entry) -> (Typed, Type) {
        self.offer_references(entry, &Type::list(Type::Any));
        let typed = self.value(entry);
        let item = if typed.ty == Type::Any { Some(Type::Any) } else { typed.ty.required().item() };
        let hint = match (&item, &typed.ty) {
            (Some(_), Type::Optional(list)) => &how_to_rule_out_none(&entry.span, list),
            (Some(item), _) => return (typed.clone(), if *item == Type::Never { Type::Any } else { item.clone() }),
            (None, Type::String) => "a value is written `$NAME` or \"{{ EXPRESSION }}\"",
            (None, _) => "name one of its lists, or write \"{{ [VALUE] }}\"",
        };
        let kind = if item.is_some() { Fault::Unguarded } else { Fault::Other };
        self.error(&entry.span, format!("expected a list, found `{}`", typed.ty)).of_kind(kind).hint(hint);
        (typed, item.unwrap_or(Type::Any))
    }
}

fn how_to_rule_out_none(written: &Span, expected: &Type) -> String {
    let name = written.text().strip_prefix('$').unwrap_or("VALUE");
    let fallback = match expected {
        Type::Bool => "false",
        Type::Int | Type::Number => "0",
        Type::String => "''",
        Type::List(_) => "[]",
        _ => "OTHER",
    };
    format!(
        "it may be `none`, as a skipped step is: write \"{{{{ {name} or {fallback} }}}}\", or guard this step with `when=`"
    )
}

/// `T` for `T?`, `[T]` and `[T?]?`.
pub fn innermost(ty: &Type) -> &Type {
    match ty {
        Type::Optional(inner) | Type::List(inner) | Type::Indexed(inner, _) => innermost(inner),
        _ => ty,
    }
}

/// The type with text wherever it has a name or a choice, which only the run can check.
fn spelled_as_text(ty: &Type) -> Type {
    match ty {
        Type::Member(_) | Type::Grade(_) | Type::Enum(_) => Type::String,
        Type::List(item) => Type::list(spelled_as_text(item)),
        Type::Optional(inner) => spelled_as_text(inner).optional(),
        _ => ty.clone(),
    }
}
