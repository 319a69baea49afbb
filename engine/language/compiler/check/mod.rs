//! The last pass of the compiler: it resolves names, checks types, and builds the DAG of each block.
//!
//! | type | job |
//! | --- | --- |
//! | `Context` | What every part reads: the declarations, the rosters, the command's args. |
//! | `Reporter` | Collects errors, and the uses of declarations. |
//! | `Offers` | Tells an editor's cursor which names would be accepted. |
//! | `Scope`, `Frame` | The names that a step can see; the DAG of one block. |
//! | `ExprChecker` | Checks expressions in one scope. |
//! | `TypeResolver` | Turns type names into types. |
//! | `Instances` | Caches the checked bodies of formations. |
//! | `StepChecker` | Walks the steps, and calls the function for each kind of step. |

mod action;
mod agent;
mod branch;
mod coerce;
mod confirm;
mod context;
mod data;
mod dispatch;
mod expression;
mod formation;
mod frame;
mod gaps;
mod gate;
mod instances;
mod loops;
mod mistaken_text;
mod names;
mod offers;
mod parameters;
mod passage;
mod report;
mod result;
mod reviewers;
mod scope;
mod step;
mod typed;
mod types;
mod vote;
mod workflow;

use std::collections::HashMap;
use std::sync::Arc;

use self::context::{Context, Rosters};
use self::dispatch::StepChecker;
use self::expression::ExprChecker;
use self::report::Reporter;
pub use self::typed::literal;
use self::types::Shapes;
use super::files::{Loader, is_built_in};
use super::link::Linked;
use super::program::Block;
use super::{Catalog, Program, Uses};
use crate::language::expr::Type;
use crate::language::syntax::Diagnostics;

pub struct Checked {
    pub program: Option<Program>,
    /// The bodies of the formations that nothing calls, checked with their declared inputs.
    pub uncalled: Vec<Arc<Block>>,
    pub uses: Uses,
}

/// Which of the formations that nothing calls are checked.
#[derive(Clone, Copy, PartialEq)]
pub enum Uncalled {
    All,
    /// Enough for a run. Only lint needs to know what an uncalled built-in formation uses.
    ExceptBuiltIn,
}

pub fn check(
    linked: &Linked,
    loader: &Loader,
    catalog: &Catalog,
    uncalled: Uncalled,
    diagnostics: Diagnostics,
) -> Result<Checked, Diagnostics> {
    let shapes = Shapes::default();
    let mut steps = StepChecker::new(catalog, &shapes);
    let mut report = Reporter::new(diagnostics);
    let mut context = declarations(linked, loader, &mut steps, &mut report);
    let program = linked.workflow.as_ref().map(|it| workflow::check(it, &mut context, &mut steps, &mut report));
    if program.is_none() {
        reviewers::check(&mut ExprChecker::new(&context, &mut report));
    }

    // Any workflow may import an uncalled formation, so its `args` are unknown.
    context.args.ty = Type::Any;
    let formations = linked.formations.iter().filter(|formation| {
        !loader.files.has_only_used_files() && (uncalled == Uncalled::All || !is_built_in(&formation.name.span.source))
    });
    let uncalled = ExprChecker::new(&context, &mut report).never_run(|exprs| steps.uncalled(formations, exprs));
    report.diagnostics.or_ok(Checked { program, uncalled, uses: report.uses })
}

/// The type of each declared shape, by name.
pub fn shapes(
    linked: &Linked,
    loader: &Loader,
    diagnostics: Diagnostics,
) -> Result<HashMap<String, Type>, Diagnostics> {
    let shapes = Shapes::default();
    let mut report = Reporter::new(diagnostics);
    declarations(linked, loader, &mut StepChecker::new(&Catalog::default(), &shapes), &mut report);
    report.diagnostics.or_ok(shapes.into_types())
}

/// Resolves the personas, lanes and shapes, which any step may name.
fn declarations<'a>(
    linked: &'a Linked,
    loader: &'a Loader<'a>,
    steps: &mut StepChecker,
    report: &mut Reporter,
) -> Context<'a> {
    let mut context = Context::new(linked, loader, report.diagnostics.cursor().cloned());
    let members = reviewers::members(&mut ExprChecker::new(&context, report));
    context.rosters = Rosters::new(members);
    steps.types().resolve_shapes(&mut ExprChecker::new(&context, report));
    context
}
