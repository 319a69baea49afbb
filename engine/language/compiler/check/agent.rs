//! `agent`, and what a voter shares with it.

use std::collections::HashSet;
use std::sync::Arc;

use super::Checker;
use super::coerce::innermost;
use super::step::Built;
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

impl Checker<'_> {
    pub(super) fn agent_step(&mut self, agent: &ast::Agent) -> Built {
        // Only the word itself, since it decides the step's type.
        let edits = agent.tools.as_ref().is_some_and(|tools| tools.value.as_string() == Some(EDIT));
        agent.tools.iter().for_each(|tools| self.offer_constants(&tools.span, &Type::one_of([EDIT])));
        let mut checked = self.agent(agent, if edits { Type::one_of([EDIT]) } else { toolsets() });
        if let Some(paths) = agent.paths.as_ref().filter(|_| !edits) {
            self.error(&paths.span, "`paths=` says which files an agent may edit")
                .hint("add `tools=edit`, or remove it");
        }
        let returns = agent.returns.as_ref().map(|name| self.answer_shape(name));
        checked.returns.clone_from(&returns);
        let ty = returns.unwrap_or(Type::String);
        checked.test_answer = self.test_answer(agent, &ty);
        let ty = if edits { self.with_patch(ty, agent.returns.as_ref()) } else { ty };
        let may_be_left_out =
            checked.needs_lane && checked.lanes.as_ref().is_some_and(|lanes| self.may_have_paths(lanes));
        Built::new(StepKind::Agent(Box::new(checked)), if may_be_left_out { ty.optional() } else { ty })
    }

    fn with_patch(&mut self, answer: Type, shape: Option<&Name>) -> Type {
        let mut record = match answer {
            Type::Record(record) => Arc::unwrap_or_clone(record),
            Type::Any => return answer,
            text => [("text", text)].into_iter().collect(),
        };
        let patch = Field { computed: true, ..Patch::ty().into() };
        if let (Some(_), Some(shape)) = (record.fields.insert("patch".into(), patch), shape) {
            self.error(&shape.span, format!("`{}` has a field `patch`, where the agent's edits go", shape.text))
                .hint("rename that field");
        }
        Type::Record(Arc::new(record))
    }

    pub(super) fn voter(&mut self, voter: &ast::Agent, ballot: &Type) -> Agent {
        let agent = self.agent(voter, toolsets());
        Agent { returns: Some(ballot.clone()), test_answer: self.test_answer(voter, ballot), ..agent }
    }

    fn test_answer(&mut self, agent: &ast::Agent, answer: &Type) -> Option<Expr> {
        agent.test_answer.as_ref().map(|data| self.data_of(data, Some(answer)).expr)
    }

    fn agent(&mut self, agent: &ast::Agent, toolsets: Type) -> Agent {
        let member =
            |checker: &Self, role| Type::Member(checker.cast.roster(role, &checker.scope.namespace).roster.clone());
        let persona = member(self, Role::Persona);
        let lane = member(self, Role::Lane);
        let lanes = agent.lane.as_ref().map(|entry| self.value(entry));
        let has_one_lane = lanes.as_ref().is_some_and(|lanes| lanes.ty.required().item().is_none());
        let model = self.optional_value(agent.model.as_ref(), Type::String);
        if let Some(model) = &model
            && let Some(name) = model.as_constant().and_then(|name| name.as_str())
        {
            self.model_name(name, &model.span);
        }
        Agent {
            persona: self.optional_value(agent.persona.as_ref(), persona),
            lanes: lanes.map(|lanes| self.coerce(lanes, &Type::list(lane).optional()).expr),
            has_one_lane,
            needs_lane: has_one_lane || agent.persona.is_none() && agent.prompts.is_empty(),
            model,
            effort: self.optional_value(agent.effort.as_ref(), efforts()),
            change: self.optional_value(agent.change.as_ref(), Type::Change),
            tools: self.optional_value(agent.tools.as_ref(), toolsets),
            paths: self.optional_value(agent.paths.as_ref(), Type::list(Type::String)).map(split_globs),
            retries: agent.retries.as_ref().map(|retries| self.count(retries, "retries", 0..=MAX_RETRIES)),
            returns: None,
            test_answer: None,
            evidence: self.passages(&agent.evidence),
            prompts: self.passages(&agent.prompts),
        }
    }

    /// Whether every one of these lanes could be for certain paths only.
    fn may_have_paths(&self, lanes: &Expr) -> bool {
        match lanes.as_constant().and_then(|lanes| value::items(lanes).ok()) {
            Some(lanes) => {
                !lanes.is_empty() && lanes.iter().filter_map(value::as_member).all(|lane| !lane.paths.is_empty())
            }
            None => self.cast.roster(Role::Lane, "").roster.members.values().any(|lane| !lane.paths.is_empty()),
        }
    }

    pub(super) fn model_name(&mut self, name: &str, span: &Span) {
        self.offer_constants(span, &Type::one_of(TIERS));
        if let Err(error) = check_model_name(name) {
            self.error(span, error.message).hint = Some(error.hint);
        }
    }

    fn answer_shape(&mut self, name: &Name) -> Type {
        let Some(record) = self.record_named(name) else { return Type::Any };
        if let Some((field, why)) = unanswerable(&record, &mut HashSet::new()).filter(|_| self.shapes_are_valid) {
            self.error(&name.span, format!("a model cannot answer `{field}` of `{}`: {why}", name.text))
                .hint("give that field another type");
        }
        Type::Record(record)
    }
}

/// Only written globs are split, since a computed list may hold the names of files.
fn split_globs(paths: Expr) -> Expr {
    let Some(globs) = paths.as_constant().filter(|it| value::is_list(it)).and_then(|it| value::items(it).ok()) else {
        return paths;
    };
    let globs = globs.iter().flat_map(|glob| Globs::split(&value::to_text(glob)));
    Expr::constant(globs.collect(), paths.span)
}

/// A field that has no JSON Schema, and why.
fn unanswerable(record: &Arc<Record>, seen: &mut HashSet<*const Record>) -> Option<(String, &'static str)> {
    if !seen.insert(Arc::as_ptr(record)) {
        return None;
    }
    record.fields.iter().filter(|(_, field)| !field.computed).find_map(|(name, field)| match innermost(&field.ty) {
        Type::Record(inner) => unanswerable(inner, seen),
        Type::Member(roster) if roster.members.is_empty() => Some((name.clone(), "none is declared")),
        Type::Change | Type::Excerpt | Type::Map(_) | Type::None => Some((name.clone(), "it is not plain data")),
        Type::Any => Some((name.clone(), "`any` does not say what to ask for")),
        _ => None,
    })
}
