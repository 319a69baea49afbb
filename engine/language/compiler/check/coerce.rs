//! Converts a value to an expected type. A name becomes its persona or lane, and a single item becomes a list.

use super::report::Reporter;
use super::scope::Scope;
use super::typed::Typed;
use crate::language::expr::value::identifier;
use crate::language::expr::{Mismatch, Type, Value, value};
use crate::language::syntax::{DiagnosticKind, Span};
use crate::util::suggest;

pub fn coerce(mut typed: Typed, expected: &Type, scope: &Scope, report: &mut Reporter) -> Typed {
    let span = typed.expr.span.clone();
    let invalid = || Typed { ty: expected.clone(), ..Typed::invalid(&span) };
    let is_single = typed.ty.required().item().is_none() && !matches!(typed.ty, Type::None | Type::Never);
    typed.expr.wraps = matches!(expected.required(), Type::List(_)) && (is_single || typed.ty == Type::Any);
    if typed.expr.wraps && typed.ty != Type::Any {
        let list = Type::list(typed.ty.required().clone());
        typed.ty = if matches!(typed.ty, Type::Optional(_)) { list.optional() } else { list };
    }
    if let Some(constant) = typed.expr.as_constant() {
        let wrapped = if typed.expr.wraps { Value::from(vec![constant.clone()]) } else { constant.clone() };
        return match expected.conform(wrapped) {
            Ok(value) => {
                report.uses.add_members(&value);
                Typed::constant(value, expected.clone(), &span)
            }
            Err(mismatch) => {
                report_constant(constant, expected, &mismatch, &span, scope, report);
                invalid()
            }
        };
    }
    let fits = typed.ty.fits(expected);
    if !fits && !typed.ty.fits(&with_text_for_choices(expected)) {
        let diagnostic = report.error(&span, format!("expected `{expected}`, found `{}`", typed.ty));
        if typed.ty.required().fits(expected) {
            diagnostic.of_kind(DiagnosticKind::Unguarded).hint(how_to_rule_out_none(&span, expected));
        } else {
            diagnostic.hint(format!("give it a value of type `{expected}`"));
        }
        return invalid();
    }
    if !fits || *typed.ty.innermost() == Type::Any {
        report.chosen_at_run_time(expected, &scope.namespace);
        typed.expr.conform = Some(expected.clone());
        typed.ty = expected.clone();
    }
    typed
}

/// Reports a constant that is not of the expected type.
fn report_constant(
    constant: &Value,
    expected: &Type,
    mismatch: &Mismatch,
    span: &Span,
    scope: &Scope,
    report: &mut Reporter,
) {
    let text = value::to_text(constant);
    let is_text = constant.as_str().is_some();
    let item = expected.innermost();
    let (message, hint) = match item {
        Type::Member(roster) if is_text => {
            let hint = suggest::hint(&text, roster.members.keys());
            (format!("unknown {item} `{text}`"), hint.or(Some("declare it".into())))
        }
        _ if let Some(choices) = item.choices().filter(|_| is_text) => {
            (format!("`{text}` is not a value of `{item}`"), suggest::hint(&text, choices.iter().map(value::to_text)))
        }
        _ => (mismatch.to_string(), None),
    };
    let hint = match scope.find(&identifier(text.split('.').next().unwrap_or_default())) {
        Some(_) => format!("did you mean `${text}`? Without `$` it is text"),
        None => hint.unwrap_or(format!("give it a value of type `{expected}`")),
    };
    let kind = if matches!(item, Type::Grade(_) | Type::Enum(_)) {
        DiagnosticKind::UnknownValue
    } else {
        DiagnosticKind::Other
    };
    report.error(span, message).of_kind(kind).hint(hint);
}

pub fn how_to_rule_out_none(written: &Span, expected: &Type) -> String {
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

/// `ty` with `string` in place of each persona, lane, scale and `one-of`. Such text is checked at run time.
fn with_text_for_choices(ty: &Type) -> Type {
    match ty {
        Type::Member(_) | Type::Grade(_) | Type::Enum(_) => Type::String,
        Type::List(item) => Type::list(with_text_for_choices(item)),
        Type::Optional(inner) => with_text_for_choices(inner).optional(),
        _ => ty.clone(),
    }
}
