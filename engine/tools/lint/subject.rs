//! A workflow that compiles, as the rules see it.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ptr;
use std::sync::Arc;

use super::directive::Directives;
use super::taint::{self, Leak};
use crate::language::compiler::program::{Block, Expr, Input, Place, Slot, Step, StepKind};
use crate::language::compiler::{Analysis, BUILT_IN, Files, Uses, ast};
use crate::language::syntax::{Source, Span};
use crate::review::Scale;

pub struct Subject<'a> {
    pub root: Arc<Source>,
    pub analysis: &'a Analysis,
    pub uses: &'a Uses,
    pub files: &'a dyn Files,
    pub directives: Directives,
    leaks: OnceCell<Vec<Leak>>,
}

/// The blocks that a step can see, from the outermost to its own.
#[derive(Clone, Copy)]
pub struct Around<'b, 'a>(pub &'b [&'a Block]);

impl<'a> Subject<'a> {
    pub fn new(root: Arc<Source>, analysis: &'a Analysis, files: &'a dyn Files) -> Self {
        let directives = Directives::read(&analysis.sources, files);
        Self { root, analysis, uses: &analysis.checked.uses, files, directives, leaks: OnceCell::new() }
    }

    /// Whether its user can edit the file: a built-in one counts only where it is itself being checked.
    pub fn is_own(&self, source: &Source) -> bool {
        !is_built_in(source) || is_built_in(&self.root)
    }

    /// Whether nothing else is meant to use what is declared there: it is beside the workflow, and in no library.
    pub fn is_private(&self, declared: &Span) -> bool {
        self.analysis.linked.workflow.is_some() && declared.source.name == self.root.name
    }

    /// The declared ones, and the common levels.
    pub fn scales(&self) -> Vec<Arc<Scale>> {
        let declared = self.analysis.linked.scales.iter().map(|scale| scale.item.clone());
        declared.chain([Arc::new(Scale::common())]).collect()
    }

    pub fn leaks(&self) -> &[Leak] {
        self.leaks.get_or_init(|| taint::leaks(self))
    }

    /// The workflow's own part, and its commands.
    pub fn commands(&self) -> impl Iterator<Item = &'a ast::Command> + use<'a> {
        let workflow = self.analysis.linked.workflow.iter();
        workflow.flat_map(|workflow| [&workflow.shared].into_iter().chain(&workflow.commands))
    }

    /// Every step as it is written, however deep.
    pub fn written(&self) -> impl Iterator<Item = &'a ast::Step> + use<'a> {
        let formations = self.analysis.linked.formations.iter().filter(|it| self.is_own(&it.name.span.source));
        let tops = formations.map(|it| &it.item.steps).chain(self.commands().map(|command| &command.steps));
        let mut open: Vec<&ast::Step> = tops.flatten().collect();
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

    /// What each command runs.
    pub fn runs(&self) -> impl Iterator<Item = &'a Block> + use<'a> {
        self.analysis.checked.program.iter().flat_map(|program| &program.commands).map(|command| &command.body)
    }

    /// Those, and the formations that nothing calls.
    pub fn bodies(&self) -> impl Iterator<Item = &'a Block> + use<'a> {
        self.runs().chain(self.analysis.checked.uncalled.iter().map(Arc::as_ref))
    }

    /// Visits every checked block. A formation's is visited once for each way in which it is called.
    pub fn blocks(&self, mut visit: impl FnMut(&'a Block, Around<'_, 'a>)) {
        let mut open: Vec<Vec<&Block>> = self.bodies().map(|body| vec![body]).collect();
        let mut seen = HashSet::new();
        while let Some(blocks) = open.pop() {
            let Some(block) = blocks.last().copied().filter(|block| seen.insert(ptr::from_ref(*block))) else {
                continue;
            };
            visit(block, Around(&blocks));
            for step in block.steps() {
                let is_call = matches!(step.kind, StepKind::Call(_));
                let visible = if is_call { &[] } else { blocks.as_slice() };
                open.extend(step.body().map(|body| [visible, &[body]].concat()));
            }
        }
    }
}

impl<'a> Around<'_, 'a> {
    /// The step that `name` stands for in `expr`, and what that step sees.
    pub fn step_named(self, expr: &Expr, name: &str) -> Option<(&'a Step, Self)> {
        let (_, input) = expr.inputs.iter().find(|(key, _)| **key == *name)?;
        let Input::Place(Place { up, slot: Slot::Steps(steps) }) = input else { return None };
        let blocks = self.0.get(..self.0.len().checked_sub(*up)?)?;
        Some((blocks.last()?.step(*steps.first()?), Self(blocks)))
    }
}

/// Whether the step, or any inside it, is such a one.
pub fn holds(step: &Step, is_it: fn(&Step) -> bool) -> bool {
    let mut found = is_it(step);
    step.body().inspect(|body| body.visit(&mut |inner| found |= is_it(inner)));
    found
}

pub fn is_built_in(source: &Source) -> bool {
    source.name.starts_with(BUILT_IN)
}
