//! Resolves names, checks types, and lays each block out as a DAG.

mod agent;
mod branch;
mod call;
mod coerce;
mod confirm;
mod data;
mod expression;
mod frame;
mod gaps;
mod gate;
mod loops;
mod offers;
mod reviewers;
mod scope;
mod slips;
mod step;
mod types;
mod uses;
mod vote;
mod workflow;

use std::collections::{BTreeSet, HashMap};
use std::mem;
use std::sync::Arc;

pub use expression::literal;
use frame::Frame;
use scope::Scope;

use super::files::Library;
use super::link::Linked;
use super::program::Block;
use super::{Catalog, Program, Uses};
use crate::language::expr::Type;
use crate::language::syntax::{Diagnostic, Diagnostics, Span};
use crate::review::Scale;

pub struct Checked {
    pub program: Option<Program>,
    /// The bodies of the formations that nothing calls, checked with their declared inputs.
    pub uncalled: Vec<Arc<Block>>,
    pub uses: Uses,
}

pub fn check(linked: &Linked, library: &Library, catalog: &Catalog, diagnostics: &mut Diagnostics) -> Checked {
    let mut checker = Checker::new(linked, library, catalog, diagnostics);
    let program = linked.workflow.as_ref().map(|workflow| checker.workflow(workflow));
    if program.is_none() {
        checker.reviewers();
    }
    let uncalled = match library.files.has_only_used_files() {
        true => Vec::new(),
        false => checker.idle(true, Checker::uncalled_formations),
    };
    Checked { program, uncalled, uses: checker.uses }
}

pub fn shapes(linked: &Linked, library: &Library, diagnostics: &mut Diagnostics) -> HashMap<String, Type> {
    let catalog = Catalog::default();
    let shapes = Checker::new(linked, library, &catalog, diagnostics).shapes;
    shapes.into_iter().filter_map(|(name, ty)| Some((name, ty?))).collect()
}

struct Checker<'a> {
    linked: &'a Linked,
    library: &'a Library<'a>,
    catalog: &'a Catalog,
    diagnostics: &'a mut Diagnostics,
    discarded: Diagnostics,
    /// Steps are being checked only to learn their types, and will be checked again.
    is_rehearsal: bool,

    scales: Arc<[Arc<Scale>]>,
    cast: reviewers::Cast,
    /// `None` while a shape is being resolved.
    shapes: HashMap<String, Option<Type>>,
    /// No field is `any` because of a mistake that was reported.
    shapes_are_valid: bool,
    formations: call::Formations,
    uses: Uses,
    /// The gates that have one value in cases apart from each other: the type of each, and the later case.
    unranked_gates: Vec<(Type, Span)>,

    /// Of the command being checked.
    args: Type,
    parameters: HashMap<String, Span>,
    flags: BTreeSet<String>,
    effect_switches: BTreeSet<String>,

    scope: Scope,
    /// Blocks and calls around the current step.
    depth: usize,
    /// The greatest `depth` so far in the formation being checked.
    deepest: usize,
}

impl<'a> Checker<'a> {
    /// With the personas, lanes and shapes resolved.
    fn new(
        linked: &'a Linked,
        library: &'a Library<'a>,
        catalog: &'a Catalog,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        let declared_scales = linked.scales.iter().map(|scale| scale.item.clone());
        let mut checker = Self {
            linked,
            library,
            catalog,
            diagnostics,
            discarded: Diagnostics::default(),
            is_rehearsal: false,
            scales: declared_scales.chain([Arc::new(Scale::common())]).collect(),
            cast: reviewers::Cast::default(),
            shapes: HashMap::new(),
            shapes_are_valid: false,
            formations: call::Formations::default(),
            uses: Uses::default(),
            unranked_gates: Vec::new(),
            args: Type::Any,
            parameters: HashMap::new(),
            flags: BTreeSet::new(),
            effect_switches: BTreeSet::new(),
            scope: Scope::new(""),
            depth: 0,
            deepest: 0,
        };
        checker.assemble_cast();
        checker.all_shapes();
        checker
    }

    fn error(&mut self, span: &Span, message: impl Into<String>) -> &mut Diagnostic {
        if self.is_rehearsal { &mut self.discarded } else { &mut *self.diagnostics }.error(span, message)
    }

    fn frame(&mut self) -> &mut Frame {
        &mut self.scope.frame
    }

    fn with_rehearsal<T>(&mut self, is_rehearsal: bool, check: impl FnOnce(&mut Self) -> T) -> T {
        let before = mem::replace(&mut self.is_rehearsal, is_rehearsal);
        let checked = check(self);
        self.is_rehearsal = before;
        checked
    }

    /// Checks in a scope that sees nothing of the current one.
    fn in_scope<T>(&mut self, scope: Scope, check: impl FnOnce(&mut Self) -> T) -> (T, Scope) {
        let outer = mem::replace(&mut self.scope, scope);
        let checked = check(self);
        (checked, mem::replace(&mut self.scope, outer))
    }

    /// Checks in a block inside the current one.
    fn in_block<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (T, Frame) {
        self.scope.enter();
        let checked = check(self);
        (checked, self.scope.leave())
    }
}
