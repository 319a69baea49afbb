//! Checks `agent`, and the settings that a voter shares with an agent.

use std::collections::HashSet;
use std::sync::Arc;

use super::context::Rosters;
use super::expression::ExprChecker;
use super::step::CheckedKind;
use super::types::{self, TypeSource};
use super::{data, passage};
use crate::language::compiler::ast;
use crate::language::compiler::program::{Agent, Expr, StepKind};
use crate::language::expr::{Field, Patch, Record, Role, Type, Typed, value};
use crate::language::model_name::{TIERS, check_model_name};
use crate::language::syntax::{Name, Span};
use crate::review::Globs;

const MAX_RETRIES: usize = 10;
const EDIT: &str = "edit";

pub fn efforts() -> Type {
    Type::one_of(["low", "medium", "high"])
}

pub fn toolsets() -> Type {
    Type::one_of(["none", "read", "run"])
}

pub fn check(agent: &ast::Agent, types: &mut dyn TypeSource, exprs: &mut ExprChecker) -> CheckedKind {
    // `edit` must be written literally, because it changes the step's type.
    let edits = agent.tools.as_ref().is_some_and(|tools| tools.value.as_string() == Some(EDIT));
    if let Some(tools) = &agent.tools {
        exprs.context.offers.constants(&tools.span, &Type::one_of([EDIT]), &exprs.scope.namespace);
    }
    if let Some(paths) = agent.paths.as_ref().filter(|_| !edits) {
        exprs.error(&paths.span, "`paths=` says which files an agent may edit").hint("add `tools=edit`, or remove it");
    }
    let returns = agent.returns.as_ref().map(|name| answer_type(name, types, exprs));
    let mut ty = returns.clone().unwrap_or(Type::String);
    let checked = settings(agent, returns, if edits { Type::one_of([EDIT]) } else { toolsets() }, exprs);
    if edits {
        ty = with_patch(ty, agent.returns.as_ref(), exprs);
    }
    // The agent is skipped if none of its lanes matches a changed file.
    if checked.needs_lane && checked.lanes.as_ref().is_some_and(|it| may_match_no_file(it, &exprs.context.rosters)) {
        ty = ty.optional();
    }
    CheckedKind::new(StepKind::Agent(Box::new(checked)), ty)
}

/// Checks an agent or a voter. `returns` is `None` if it answers in text, and `toolsets` is the type of its `tools=`.
pub fn settings(agent: &ast::Agent, returns: Option<Type>, toolsets: Type, exprs: &mut ExprChecker) -> Agent {
    let persona = exprs.context.rosters.member_type(Role::Persona, &exprs.scope.namespace);
    let lane = exprs.context.rosters.member_type(Role::Lane, &exprs.scope.namespace);
    let lanes = agent.lane.as_ref().map(|entry| exprs.value(entry));
    let has_one_lane = lanes.as_ref().is_some_and(|lanes| lanes.ty.required().item().is_none());
    let model = exprs.optional_value(agent.model.as_ref(), Type::String);
    if let Some(model) = &model
        && let Some(name) = model.as_constant().and_then(|name| name.as_str())
    {
        model_name(name, &model.span, exprs);
    }
    let answer = returns.clone().unwrap_or(Type::String);
    Agent {
        persona: exprs.optional_value(agent.persona.as_ref(), persona),
        lanes: lanes.map(|lanes| exprs.coerce(lanes, &Type::list(lane).optional()).expr),
        has_one_lane,
        needs_lane: has_one_lane || agent.persona.is_none() && agent.prompts.is_empty(),
        model,
        effort: exprs.optional_value(agent.effort.as_ref(), efforts()),
        change: exprs.optional_value(agent.change.as_ref(), Type::Change),
        tools: exprs.optional_value(agent.tools.as_ref(), toolsets),
        paths: exprs.optional_value(agent.paths.as_ref(), Type::list(Type::String)).map(split_globs),
        retries: agent.retries.as_ref().map(|retries| exprs.count(retries, "retries", 0..=MAX_RETRIES)),
        returns,
        evidence: passage::list(&agent.evidence, exprs),
        prompts: passage::list(&agent.prompts, exprs),
        test_answer: agent.test_answer.as_ref().map(|it| data::check(it, Some(&answer), exprs).expr),
    }
}

pub fn model_name(name: &str, span: &Span, exprs: &mut ExprChecker) {
    exprs.context.offers.constants(span, &Type::one_of(TIERS), &exprs.scope.namespace);
    if let Err(error) = check_model_name(name) {
        exprs.error(span, error.message).hint(error.hint);
    }
}

/// The type that `returns=` names.
fn answer_type(name: &Name, types: &mut dyn TypeSource, exprs: &mut ExprChecker) -> Type {
    let Some(record) = types::resolve_record(name, types, exprs) else { return Type::Any };
    if let Some((field, why)) = unanswerable(&record, &mut HashSet::new()).filter(|_| types.shapes().are_valid) {
        exprs
            .error(&name.span, format!("a model cannot answer `{field}` of `{}`: {why}", name.text))
            .hint("give that field another type");
    }
    Type::Record(record)
}

/// The first field that has no JSON Schema, and the reason.
fn unanswerable(record: &Arc<Record>, seen: &mut HashSet<*const Record>) -> Option<(String, &'static str)> {
    if !seen.insert(Arc::as_ptr(record)) {
        return None;
    }
    record.fields.iter().filter(|(_, field)| !field.computed).find_map(|(name, field)| match field.ty.innermost() {
        Type::Record(inner) => unanswerable(inner, seen),
        Type::Member(roster) if roster.members.is_empty() => Some((name.clone(), "none is declared")),
        Type::Change | Type::Excerpt | Type::Map(_) | Type::None => Some((name.clone(), "it is not plain data")),
        Type::Any => Some((name.clone(), "`any` does not say what to ask for")),
        _ => None,
    })
}

/// The type of an agent that edits: its answer with a `patch` field. A text answer becomes the field `text`.
fn with_patch(answer: Type, shape: Option<&Name>, exprs: &mut ExprChecker) -> Type {
    let mut record = match answer {
        Type::Record(record) => Arc::unwrap_or_clone(record),
        Type::Any => return answer,
        text => [("text", text)].into_iter().collect(),
    };
    let patch = Field { computed: true, ..Patch::ty().into() };
    if let (Some(_), Some(shape)) = (record.fields.insert("patch".into(), patch), shape) {
        exprs
            .error(&shape.span, format!("`{}` has a field `patch`, where the agent's edits go", shape.text))
            .hint("rename that field");
    }
    Type::Record(Arc::new(record))
}

/// Whether every one of `lanes` may have `paths=`.
fn may_match_no_file(lanes: &Expr, rosters: &Rosters) -> bool {
    match lanes.as_constant().and_then(|lanes| value::items(lanes).ok()) {
        Some(lanes) => !lanes.is_empty() && lanes.iter().filter_map(value::as_member).all(|it| !it.paths.is_empty()),
        None => rosters.members.iter().any(|member| member.role == Role::Lane && !member.paths.is_empty()),
    }
}

/// Splits constant globs. A computed list is left alone, because it may hold file names.
fn split_globs(paths: Expr) -> Expr {
    let Some(globs) = paths.as_constant().filter(|it| value::is_list(it)).and_then(|it| value::items(it).ok()) else {
        return paths;
    };
    let globs = globs.iter().flat_map(|glob| Globs::split(&value::to_text(glob)));
    Expr::constant(globs.collect(), paths.span)
}
