//! Finds the gate cases, conditions and vote rules that tests should reach.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::suite::Test;
use crate::language::compiler::is_built_in;
use crate::language::compiler::program::{Block, Expr, RuleKind, StepKind};
use crate::language::expr::value;
use crate::language::syntax::Span;

/// A condition's file and offset, and whether it held.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Decision(Arc<str>, usize, bool);

impl Decision {
    pub fn new(condition: &Span, holds: bool) -> Self {
        Self(condition.source.name.clone(), condition.range.start, holds)
    }
}

pub struct Branch {
    pub span: Span,
    pub what: String,
    pub reached_by: Decision,
}

/// The branches of the tests' workflows. Those in built-in files count only if the tests are built in too, since a
/// user's tests need not cover code that the user only imports.
pub fn branches(tests: &[Test]) -> Vec<Branch> {
    // Keyed by location, so that a formation counts once however many workflows call it.
    let mut all = BTreeMap::new();
    let files = tests.chunk_by(|one, other| one.span.source.name == other.span.source.name);
    for test in files.filter_map(<[Test]>::first) {
        let mut add = |span: &Span, what: String, condition: &Expr, holds| {
            if is_built_in(&test.span.source) || !is_built_in(&span.source) {
                let key = (span.source.name.clone(), span.range.start, what.clone());
                all.insert(key, Branch { span: span.clone(), what, reached_by: Decision::new(&condition.span, holds) });
            }
        };
        for command in &test.program.commands {
            visit_branches(&command.body, &mut add);
            command.body.visit(&mut |step| step.body().into_iter().for_each(|body| visit_branches(body, &mut add)));
        }
    }
    all.into_values().collect()
}

/// Calls `branch` with each branch's place and description, and with the condition and outcome that reach it.
fn visit_branches(block: &Block, branch: &mut impl FnMut(&Span, String, &Expr, bool)) {
    let mut seen_else = HashSet::new();
    for step in block.steps() {
        if let Some(guard) = step.guard.filter(|guard| !guard.expects)
            && let StepKind::When(condition) = &block.step(guard.step).kind
            && seen_else.insert(guard.step)
        {
            branch(&step.span, "the `else` that starts here".into(), condition, false);
        }
        if let Some(when) = &step.when {
            branch(&when.span, format!("`{}`, whose `when=` never held", step.name), when, true);
        }
        match &step.kind {
            StepKind::When(condition) => branch(&condition.span, "this `when`".into(), condition, true),
            StepKind::Gate { cases, otherwise } => {
                let case = |value| format!("the case `{}` of `{}`", value::to_text(value), step.name);
                cases.iter().for_each(|(value, when)| branch(&when.span, case(value), when, true));
                if let Some((_, last)) = cases.last() {
                    branch(&step.span, case(otherwise) + ", its last", last, false);
                }
            }
            StepKind::Vote(vote) => {
                for rule in &vote.rules {
                    let name = match &rule.kind {
                        RuleKind::Drop => "drop".into(),
                        RuleKind::Lower { field, .. } => format!("lower {field}"),
                        RuleKind::Mark(mark) => format!("mark {mark}"),
                    };
                    branch(&rule.when.span, format!("the rule `{name}` of `{}`", step.name), &rule.when, true);
                }
            }
            _ => {}
        }
    }
}
