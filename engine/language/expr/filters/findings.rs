//! moot's filters for findings.

use indexmap::IndexSet;
use minijinja::{Error, Value};

use super::call::Call;
use super::grading::Grading;
use super::input::Input;
use super::parameter::required;
use super::table::Filter;
use crate::language::expr::operand::{Kind, Operand};
use crate::language::expr::runtime::{charge, failure};
use crate::language::expr::{Excerpt, Mismatch, Type, value};
use crate::language::syntax::DiagnosticKind;
use crate::review::{Level, Scale, Side, render};
use crate::util::suggest;

pub const FILTERS: &[Filter] = &[
    Filter::new(
        "at_least",
        Kind::ListOrNone,
        at_least_type,
        "The findings of that grade or common level, or a worse one.",
    )
    .taking(&[required("level", Kind::Text)])
    .running(at_least),
    Filter::new(
        "ranked",
        Kind::ListOrNone,
        |call| findings_type(call, &["severity"]),
        "Worst first, then by path and line.",
    )
    .running(ranked),
    Filter::new(
        "around",
        Kind::Any,
        around_type,
        "The part of a change near a finding; all of it if the finding has no path.",
    )
    .taking(&[required("finding", Kind::Record)])
    .running(around),
];

/// Checks that the input's items have these fields, and returns the type of a list of those items.
pub(super) fn findings_type(call: &mut Call, fields: &[&str]) -> Type {
    let item = call.item().present();
    expect_fields(call, &call.input.with_type(item.clone()), fields, "findings");
    Type::list(item)
}

pub(super) fn expect_fields(call: &mut Call, subject: &Operand, fields: &[&str], noun: &str) {
    if let Some(missing) = fields.iter().find(|field| subject.ty.field(field).is_none()) {
        let message = format!("`{}` needs {noun}, but `{}` has no `{missing}`", call.name, subject.ty);
        let record = subject.ty.fields().unwrap_or_default();
        let holds_findings = |ty: &Type| ty.required().item().is_some_and(|item| item.field("quote").is_some());
        let inner = record.fields.iter().find(|(_, field)| holds_findings(&field.ty));
        let hint = inner.map(|(name, _)| format!("did you mean to `pluck('{name}')` first?"));
        call.notes.problem(&subject.span, message, hint);
    }
}

/// The input's items without `none`. Fails if one is not a record.
pub(super) fn findings(input: &Input) -> Result<Vec<Value>, Error> {
    let items = input.items()?.into_iter().filter(|item| !value::is_absent(item));
    let finding =
        |item| if value::is_record(&item) { Ok(item) } else { Err(failure(Mismatch::new("a finding", &item))) };
    items.map(finding).collect()
}

fn at_least_type(call: &mut Call) -> Type {
    let scales = match call.item().present().field("severity").map(|severity| severity.present()) {
        Some(Type::Grade(scale)) if *scale != Scale::common() => vec![scale],
        _ => call.scales.to_vec(),
    };
    let grades = scales.iter().flat_map(|scale| &scale.grades).map(|grade| grade.name.as_str());
    let known: IndexSet<&str> = grades.chain(Level::ALL.map(Level::name)).collect();
    for (level, span) in call.argument("level").into_iter().flat_map(|level| level.literals) {
        let level = value::to_text(&level);
        if !known.contains(level.as_str()) {
            let message = format!("`{level}` is no grade of these findings, and no level");
            call.notes.problem_of_kind(DiagnosticKind::UnknownValue, &span, message, suggest::hint(&level, &known));
        }
    }
    findings_type(call, &["severity"])
}

fn at_least(input: &mut Input) -> Result<Value, Error> {
    let findings = findings(input)?;
    let threshold = input.text_argument("level");
    let grading = Grading::new(&input.scales(), &findings);
    if grading.level_of(&threshold).is_none() {
        return Err(failure(Mismatch::new("a grade or a level", &input.argument("level"))));
    }
    let judge = |finding: Value| match grading.is_at_least(&finding, &threshold) {
        Some(is_kept) => is_kept.then_some(Ok(finding)),
        None => Some(Err(failure(Mismatch::new("a grade", &value::field(&finding, "severity")).within("severity")))),
    };
    findings.into_iter().filter_map(judge).collect()
}

fn ranked(input: &mut Input) -> Result<Value, Error> {
    let mut findings = findings(input)?;
    let grading = Grading::new(&input.scales(), &findings);
    findings.sort_by_cached_key(|finding| {
        let path = value::field(finding, "path");
        (grading.order(finding), path.is_none(), path, value::field(finding, "line"))
    });
    Ok(findings.into())
}

fn around_type(call: &mut Call) -> Type {
    let input = &call.input;
    if !input.require(call.notes).fits(&Type::Change) {
        let message = format!("`around` needs a change, but {} is `{}`", input.subject(), input.ty);
        call.notes.problem(&input.span, message, "write `change | around(finding)`".to_owned());
    }
    if let Some(finding) = call.argument("finding") {
        expect_fields(call, &finding, &["path", "line"], "a finding");
    }
    Type::Excerpt
}

fn around(input: &mut Input) -> Result<Value, Error> {
    let change = value::as_change(&input.value()).ok_or_else(|| failure(Mismatch::new("a change", &input.value())))?;
    let finding = input.argument("finding");
    let number = |name| u32::try_from(value::field(&finding, name)).ok();
    let side = if value::field(&finding, "side").as_str() == Some("old") { Side::Old } else { Side::New };
    let text = match (value::field(&finding, "path").as_str(), number("line")) {
        (Some(path), Some(line)) => render::around(&change, path, side, line, number("end_line").unwrap_or(line)),
        (Some(path), None) => render::around(&change, path, side, 1, u32::MAX),
        (None, _) => Ok(render::change(&change)),
    };
    let text = text.map_err(|unfetched| failure(&unfetched).with_source(unfetched))?;
    charge(input.state, text.len())?;
    Ok(Value::from_object(Excerpt { change, text }))
}
