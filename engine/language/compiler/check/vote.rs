//! Checks `vote`: its voters, its rules and its corrections.

use std::mem;
use std::sync::Arc;

use super::agent;
use super::expression::ExprChecker;
use super::frame::UNNAMED;
use super::scope::Scope;
use super::step::{CheckedKind, OpenStep};
use crate::language::compiler::ast;
use crate::language::compiler::program::{Correction, Rule, RuleKind, Seats, StepKind, Vote, Voter};
use crate::language::expr::value::identifier;
use crate::language::expr::{Field, Record, RecordKind, Type, Value};
use crate::language::syntax::Name;

const MAJORITY: &str = "majority";

pub fn check(open: &OpenStep, vote: &ast::Vote, exprs: &mut ExprChecker) -> CheckedKind {
    // A skipped vote keeps its list, so the list cannot rely on `when=`.
    let inside = mem::replace(&mut exprs.frame().flow.known, open.outside.known.clone());
    let (list, item) = exprs.list(&vote.list);
    exprs.frame().flow.known = inside;

    let options: Vec<String> = vote.options.iter().map(|option| option.text.clone()).collect();
    if let Some(cite) = vote.cite.as_ref().filter(|cite| !options.contains(&cite.text)) {
        exprs.error(&cite.span, format!("`{}` is not one of the options", cite.text)).suggest(&cite.text, &options);
    }
    let choice = Type::one_of(options.clone());
    let label = exprs.optional_value(vote.label.as_ref(), Type::String);
    let correctable: Vec<_> =
        vote.corrections.iter().filter_map(|it| Some((it, correctable_field(&it.field, &item, exprs)?))).collect();
    let (ballot, recorded_vote) = ballot_types(&choice, &correctable);

    let (voters, _) = exprs.in_block(|exprs| {
        exprs.frame().declare_local(&vote.item.text, &vote.item.span, item.clone());
        vote.voters.iter().map(|it| voter(it, &ballot, exprs)).collect()
    });
    let ((rules, corrections), _) = exprs.in_block(|exprs| {
        declare_tally(vote, &item, &choice, &mut exprs.scope);
        exprs.scope.options = Some(options.iter().cloned().map(Value::from).collect());
        let rules = vote.rules.iter().map(|it| rule(it, &item, exprs)).collect();
        let corrections: Vec<_> = correctable.iter().map(|(it, field)| correction(it, field, exprs)).collect();
        exprs.scope.options = None;
        (rules, corrections)
    });

    let judged = Type::list(judged_type(&item, &recorded_vote, vote, &corrections));
    let cite = vote.cite.as_ref().map(|cite| cite.text.clone());
    let vote = Vote { list: list.expr, item: vote.item.text.clone(), label, options, cite, voters, rules, corrections };
    CheckedKind::new(StepKind::Vote(Box::new(vote)), Type::record([("kept", judged.clone()), ("dropped", judged)]))
}

/// The type of the ballot that a voter fills in, and the type of each entry of an item's `votes`.
fn ballot_types(choice: &Type, correctable: &[(&ast::Correction, Field)]) -> (Type, Type) {
    let citation = Type::Record(Record::citation().into()).optional();
    // The reason comes first, so that a model argues before it chooses.
    let mut ballot =
        Record::from_iter([("reason", Type::String), ("choice", choice.clone()), ("citation", citation.clone())]);
    ballot.name = Some("ballot".into());
    let mut recorded = Record::from_iter([
        ("voter", Type::String),
        ("choice", choice.clone().optional()),
        ("reason", Type::String),
        ("citation", citation),
        ("failed", Type::Bool.optional()),
    ]);
    for (correction, field) in correctable {
        let name = &correction.field.text;
        let about = match field.ty.required() {
            Type::String => format!("Only if the {name} as given says something untrue: all of it, put right"),
            _ => format!("Only if the {name} as given is too high: a milder one"),
        };
        let field = Field { ty: field.ty.clone().optional(), about: Some(about), ..field.clone() };
        ballot.fields.insert(identifier(name), field.clone());
        recorded.fields.insert(identifier(name), field);
    }
    (Type::Record(Arc::new(ballot)), Type::Record(Arc::new(recorded)))
}

/// Declares the names that rules see: the item, each voter's choice, `count` and `majority`.
fn declare_tally(vote: &ast::Vote, item: &Type, choice: &Type, scope: &mut Scope) {
    let span = &vote.item.span;
    scope.frame.declare_local(&vote.item.text, span, item.clone());
    for voter in &vote.voters {
        let choice = choice.clone().optional();
        let ty = if voter.seats.is_some() { Type::list(choice) } else { choice };
        scope.frame.declare_local(&voter.name.text, &voter.name.span, ty);
    }
    scope.frame.declare_local("count", span, Type::Any);
    // A `majority` that the workflow declares is not shadowed.
    let majority = if scope.find(MAJORITY).is_some() { UNNAMED } else { MAJORITY };
    scope.frame.declare_local(majority, span, Type::Int);
}

fn voter(voter: &ast::Voter, ballot: &Type, exprs: &mut ExprChecker) -> Voter {
    let check = |seats, exprs: &mut ExprChecker| Voter {
        name: voter.name.text.clone(),
        agent: agent::settings(&voter.agent, Some(ballot.clone()), agent::toolsets(), exprs),
        timeout: voter.timeout.as_ref().map(|timeout| exprs.timeout(timeout)),
        seats,
    };
    let Some(seats) = &voter.seats else { return check(None, exprs) };
    let (list, seat) = exprs.list(&seats.list);
    let (voter, _) = exprs.in_block(|exprs| {
        exprs.frame().declare_local(&seats.item.text, &seats.item.span, seat);
        let name = exprs.optional_value(seats.name.as_ref(), Type::String);
        check(Some(Seats { list: list.expr, item: seats.item.text.clone(), name }), exprs)
    });
    voter
}

/// The item's field that `correct` names.
///
/// Returns `None` without an error if the types do not say which values a voter could give, as for findings on several
/// scales. A formation must accept such items, and then goes without the correction.
fn correctable_field(name: &Name, item: &Type, exprs: &mut ExprChecker) -> Option<Field> {
    let record = item.fields().unwrap_or_default();
    let is_correctable = |(key, field): &(&String, &Field)| {
        let is_quoted = record.kind != RecordKind::Plain && ["path", "quote"].contains(&key.as_str());
        let is_in_ballot = ["voter", "reason", "choice", "citation"].contains(&key.as_str());
        let is_plain = matches!(field.ty.required(), Type::String | Type::Grade(_) | Type::Enum(_));
        is_plain && !field.computed && !is_quoted && !is_in_ballot
    };
    let key = identifier(&name.text);
    let correctable = || record.fields.iter().filter(is_correctable);
    match (item.field(&key).as_ref().map(Type::required), correctable().find(|(known, _)| **known == key)) {
        (Some(Type::Any), _) => None,
        (Some(Type::String | Type::Enum(_)), _) if key == "severity" && record.fields.contains_key("level") => None,
        (_, Some((_, field))) => Some(field.clone()),
        (_, None) => {
            let message = format!("`{item}` has no field `{}` that a voter can correct", name.text);
            let fallback = "`correct` takes a text, a scale or a `one-of`";
            exprs.error(&name.span, message).suggest_or(&name.text, correctable().map(|(key, _)| key), fallback);
            None
        }
    }
}

fn correction(correction: &ast::Correction, field: &Field, exprs: &mut ExprChecker) -> Correction {
    let needs = correction.needs.as_ref().map(|needs| {
        let needs = exprs.expression(needs);
        exprs.coerce(needs, &Type::Int).expr
    });
    Correction { field: identifier(&correction.field.text), ty: field.ty.required().clone(), needs }
}

fn rule(rule: &ast::Rule, item: &Type, exprs: &mut ExprChecker) -> Rule {
    let kind = match &rule.kind {
        ast::RuleKind::Drop => RuleKind::Drop,
        ast::RuleKind::Mark(mark) => RuleKind::Mark(mark.text.clone()),
        ast::RuleKind::Lower(name) => {
            RuleKind::Lower { field: identifier(&name.text), ty: lowered_type(name, item, exprs) }
        }
    };
    Rule { kind, when: exprs.expression(&rule.when).expr }
}

/// The type of the item's field that `lower` names, which must be a scale or a `one-of`.
fn lowered_type(name: &Name, item: &Type, exprs: &mut ExprChecker) -> Type {
    let is_graded = |field: &Field| matches!(field.ty.required(), Type::Grade(_) | Type::Enum(_)) && !field.computed;
    let fields = match item {
        Type::Record(record) => record.fields.iter().filter(|(_, field)| is_graded(field)).collect(),
        _ => Vec::new(),
    };
    if let Some((_, field)) = fields.iter().find(|(key, _)| **key == identifier(&name.text)) {
        return field.ty.required().clone();
    }
    let message = format!("`{item}` has no field `{}` that can be lowered", name.text);
    let fallback = "`lower` takes a field whose type is a scale or a `one-of`";
    exprs.error(&name.span, message).suggest_or(&name.text, fields.iter().map(|(key, _)| key), fallback);
    Type::Any
}

/// The type of an item with its `votes` and `marks`. An item that is not a record becomes the field `item`.
fn judged_type(item: &Type, recorded_vote: &Type, vote: &ast::Vote, corrections: &[Correction]) -> Type {
    let mut record = match item {
        Type::Any => return Type::Any,
        Type::Record(record) => Record::clone(record),
        _ => [("item", item.clone())].into_iter().collect(),
    };
    let earlier_marks = match record.fields.get("marks").and_then(|marks| marks.ty.item()) {
        Some(Type::Enum(marks)) => marks.to_vec(),
        _ => Vec::new(),
    };
    let marks = vote.rules.iter().filter_map(|rule| match &rule.kind {
        ast::RuleKind::Mark(mark) => Some(Value::from(mark.text.as_str())),
        _ => None,
    });
    let marks = Type::one_of(earlier_marks.into_iter().chain(marks).chain([Value::from("unverified")]));
    record.fields.extend(corrections.iter().map(|it| (it.original(), it.ty.clone().optional().into())));
    let by_voter = vote.voters.iter().filter(|voter| voter.seats.is_none());
    let by_voter = by_voter.map(|voter| (identifier(&voter.name.text), recorded_vote.clone().optional()));
    let votes = Type::Indexed(Arc::new(recorded_vote.clone()), Arc::new(by_voter.collect()));
    record.fields.insert("votes".into(), votes.into());
    record.fields.insert("marks".into(), Type::list(marks).into());
    Type::Record(Arc::new(record))
}
