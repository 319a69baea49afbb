//! Checks `gate`.

use super::expression::ExprChecker;
use super::frame::Origin;
use super::report::Reporter;
use super::scope::Summary;
use super::step::CheckedKind;
use super::typed::literal;
use crate::language::compiler::ast;
use crate::language::compiler::program::StepKind;
use crate::language::expr::{Type, Value};

/// Reports a gate with a repeated case if it is the command's verdict, because `--fail-on` ranks verdicts by the order
/// of cases.
pub fn check_verdict(verdict: &Type, command: &Summary, report: &mut Reporter) {
    if let Some((_, case)) = command.repeated_cases.values().find(|(ty, _)| ty == verdict) {
        report
            .error(case, format!("the verdict {} has two places in this gate, and so no one rank", case.text()))
            .hint("give each value one case, worst first: join the conditions with `or` and `and not`");
    }
}

pub fn check(step: &ast::Step, cases: &[ast::Case], exprs: &mut ExprChecker) -> CheckedKind {
    let Some(last) = cases.last() else {
        exprs.error(step.span(), "a gate needs a case").hint("add `{ case block when=\"…\"; case pass }`");
        return CheckedKind::invalid(step);
    };
    if let Some(when) = &last.when {
        exprs
            .error(&when.span, "the last case of a gate takes no condition")
            .hint("add a `case` below it, for when nothing else holds");
    }
    let mut conditional = Vec::new();
    let mut values = Vec::<Value>::new();
    let mut origin = Origin::default();
    let mut repeated = None;
    for (position, case) in cases.iter().enumerate() {
        let span = &case.value.span;
        let (value, _) = literal(&case.value);
        if value.as_str().is_some_and(|text| text.contains("{{") || text.starts_with('$')) {
            exprs.error(span, "a case's value is a plain word or number").hint("use `let` to compute a value");
        }
        if !values.contains(&value) {
            values.push(value.clone());
        } else if values.last() != Some(&value) {
            repeated.get_or_insert(span.clone());
        }
        if let Some(when) = &case.when {
            let condition = exprs.expression(when);
            let flow = &mut exprs.frame().flow;
            flow.assume(&condition.if_false, &Origin::default());
            flow.known.compact();
            origin.add_switches(&condition.origin);
            conditional.push((value, condition.expr));
        } else if position + 1 < cases.len() {
            exprs
                .error(span, "this case has no condition, so those below it can never hold")
                .hint("add `when=`, or make it the last");
        }
    }
    let kind = StepKind::Gate { cases: conditional, otherwise: literal(&last.value).0 };
    let ty = Type::one_of(values);
    if let Some(case) = repeated {
        exprs.scope.summary.repeated_cases.insert((case.source.name.clone(), case.range.start), (ty.clone(), case));
    }
    CheckedKind { origin, ..CheckedKind::new(kind, ty) }
}
