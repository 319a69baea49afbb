//! Finds the gate cases and branches that no test reached.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use crate::language::compiler::Program;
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
    reached_by: Decision,
}

#[derive(Default)]
pub struct Coverage {
    /// Keyed by location, so that a formation counts once however many workflows call it.
    branches: BTreeMap<(Arc<str>, usize, String), Branch>,
    decisions: HashSet<Decision>,
}

impl Coverage {
    /// Adds a workflow's own branches. Branches in imported built-in files are left out, as they are not the author's.
    pub fn expect(&mut self, program: &Program) {
        for command in &program.commands {
            self.add(&command.body);
            command.body.visit(&mut |step| step.body().into_iter().for_each(|body| self.add(body)));
        }
        self.branches.retain(|(file, ..), _| !file.starts_with("moot:"));
    }

    pub fn record(&mut self, decisions: impl IntoIterator<Item = Decision>) {
        self.decisions.extend(decisions);
    }

    pub fn total(&self) -> usize {
        self.branches.len()
    }

    pub fn unreached(&self) -> impl Iterator<Item = &Branch> {
        self.branches.values().filter(|branch| !self.decisions.contains(&branch.reached_by))
    }

    fn add(&mut self, block: &Block) {
        let mut branch = |span: &Span, what: String, condition: &Expr, holds| {
            let key = (span.source.name.clone(), span.range.start, what.clone());
            let reached_by = Decision::new(&condition.span, holds);
            self.branches.insert(key, Branch { span: span.clone(), what, reached_by });
        };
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
}
