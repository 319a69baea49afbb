//! The compiled workflow that rules check, with helpers to walk it.

use std::collections::HashSet;
use std::ptr;
use std::sync::Arc;

use super::taint::{self, Leak};
use crate::language::compiler::program::{Block, Step, StepKind};
use crate::language::compiler::{Analysis, Cache, Files, Uses, ast, is_built_in};
use crate::language::syntax::{Diagnostics, Source, Span};
use crate::review::Scale;

pub struct Subject<'a> {
    pub root: Arc<Source>,
    pub analysis: &'a Analysis,
    pub uses: &'a Uses,
    pub files: &'a dyn Files,
    pub cache: &'a Cache,
    pub directive_errors: &'a Diagnostics,
    pub leaks: Vec<Leak>,
}

impl<'a> Subject<'a> {
    pub fn new(
        root: Arc<Source>,
        analysis: &'a Analysis,
        files: &'a dyn Files,
        cache: &'a Cache,
        directive_errors: &'a Diagnostics,
    ) -> Self {
        let uses = &analysis.checked.uses;
        let subject = Self { root, analysis, uses, files, cache, directive_errors, leaks: Vec::new() };
        let leaks = taint::leaks(subject.bodies(), &|source| subject.is_own(source));
        Self { leaks, ..subject }
    }

    /// Whether findings in `source` are reported. For built-in files they are only if a built-in file is being checked.
    pub fn is_own(&self, source: &Source) -> bool {
        !is_built_in(source) || is_built_in(&self.root)
    }

    /// Whether the declaration is in the workflow's own file, so that no other file is meant to use it.
    pub fn is_private(&self, declared: &Span) -> bool {
        self.analysis.linked.workflow.is_some() && declared.source.name == self.root.name
    }

    pub fn scales(&self) -> Vec<Arc<Scale>> {
        self.analysis.linked.all_scales().collect()
    }

    /// Every step of the syntax tree, including nested ones.
    pub fn written_steps(&self) -> impl Iterator<Item = &'a ast::Step> + use<'a> {
        let linked = &self.analysis.linked;
        let formations = linked.formations.iter().filter(|it| self.is_own(&it.name.span.source));
        let bodies = formations.map(|it| &it.item.steps).chain(linked.commands().map(|command| &command.steps));
        let mut open: Vec<&ast::Step> = bodies.flatten().collect();
        std::iter::from_fn(move || {
            let step = open.pop()?;
            match &step.kind {
                ast::StepKind::Confirm(confirm) => open.extend(&confirm.steps),
                ast::StepKind::Each(each) => open.extend(&each.body.steps),
                ast::StepKind::Repeat(repeat) => open.extend(&repeat.body.steps),
                ast::StepKind::When(when) => open.extend(when.then.iter().chain(&when.otherwise)),
                _ => {}
            }
            Some(step)
        })
    }

    pub fn command_bodies(&self) -> impl Iterator<Item = &'a Block> + use<'a> {
        self.analysis.checked.program.iter().flat_map(|program| &program.commands).map(|command| &command.body)
    }

    /// The bodies of the commands, and of the formations that nothing calls.
    fn bodies(&self) -> impl Iterator<Item = &'a Block> + use<'a> {
        self.command_bodies().chain(self.analysis.checked.uncalled.iter().map(Arc::as_ref))
    }

    /// Visits every checked block. A formation's body is visited once for each way in which it is called.
    /// `visit` also gets the blocks whose names the block can see, from the outermost to itself.
    pub fn blocks(&self, mut visit: impl FnMut(&'a Block, &[&'a Block])) {
        let mut open: Vec<Vec<&Block>> = self.bodies().map(|body| vec![body]).collect();
        let mut seen = HashSet::new();
        while let Some(blocks) = open.pop() {
            let Some(block) = blocks.last().copied().filter(|block| seen.insert(ptr::from_ref(*block))) else {
                continue;
            };
            visit(block, &blocks);
            for step in block.steps() {
                let is_call = matches!(step.kind, StepKind::Call(_));
                let visible = if is_call { &[] } else { blocks.as_slice() };
                open.extend(step.body().map(|body| [visible, &[body]].concat()));
            }
        }
    }
}

/// Whether the step, or any step nested in it, satisfies `predicate`.
pub fn any_step(step: &Step, predicate: fn(&Step) -> bool) -> bool {
    let mut found = predicate(step);
    step.body().inspect(|body| body.visit(&mut |inner| found |= predicate(inner)));
    found
}
