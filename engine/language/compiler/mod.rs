//! Compiles KDL to a checked program, in three passes: `decode` turns nodes into the `ast`, `link` follows imports, and
//! `check` resolves names and types and builds the DAGs of the `program`. Each pass reports all of its errors.

pub mod ast;
mod cache;
mod catalog;
mod check;
mod decode;
mod extend;
mod files;
mod link;
pub mod program;
mod uses;

use std::collections::HashMap;
use std::sync::Arc;

pub use cache::Cache;
pub use catalog::{Catalog, Effect, Facts, Length, Needs, Signature, Untrusted};
pub use check::literal;
use check::{FileChecker, Uncalled};
pub use decode::{NAME_RULE, is_step_property, is_valid_name};
use files::Loader;
pub use files::{BUILT_IN, Disk, Files, built_in_workflow_files, built_in_workflows, is_built_in, resolve};
pub use program::Program;
pub use uses::Uses;

use crate::language::expr::Type;
use crate::language::syntax::{Cursor, Diagnostics, Source};

/// Compiles a file and those that it names. A file with no `workflow` is a library: it is checked, and gives `None`.
pub fn compile(root: Arc<Source>, files: &dyn Files, catalog: &Catalog) -> Result<Option<Program>, Diagnostics> {
    let cache = Cache::default();
    let loader = Loader::new(root, files, &cache);
    Ok(run_passes(&loader, catalog, Uncalled::ExceptBuiltIn, Diagnostics::default())?.checked.program)
}

/// The output of every pass for a file that compiles, for lint.
pub struct Analysis {
    pub linked: link::Linked,
    pub checked: check::Checked,
    /// Every file that was read, the root first.
    pub sources: Vec<Arc<Source>>,
}

pub fn analyse(
    root: Arc<Source>,
    files: &dyn Files,
    cache: &Cache,
    catalog: &Catalog,
) -> Result<Analysis, Diagnostics> {
    run_passes(&Loader::new(root, files, cache), catalog, Uncalled::All, Diagnostics::default())
}

/// Compiles a file only to collect the offers at an editor's cursor. Errors are ignored.
pub fn explore(root: Arc<Source>, files: &dyn Files, catalog: &Catalog, cursor: Arc<Cursor>) {
    let _ = run_passes(
        &Loader::new(root, files, &Cache::default()),
        catalog,
        Uncalled::All,
        Diagnostics::with_cursor(cursor),
    );
}

fn run_passes(
    loader: &Loader,
    catalog: &Catalog,
    uncalled: Uncalled,
    mut diagnostics: Diagnostics,
) -> Result<Analysis, Diagnostics> {
    let Some(linked) = link::link(loader, &mut diagnostics) else { return Err(diagnostics) };
    let checked = FileChecker::new(&linked, loader, catalog, diagnostics).check(uncalled)?;
    Ok(Analysis { linked, checked, sources: loader.sources() })
}

/// The type of each shape that a file declares, by name.
pub fn shapes(root: Arc<Source>) -> Result<HashMap<String, Type>, Diagnostics> {
    let mut diagnostics = Diagnostics::default();
    let cache = Cache::default();
    let loader = Loader::new(root, &Disk, &cache);
    let Some(linked) = link::link(&loader, &mut diagnostics) else { return Err(diagnostics) };
    FileChecker::new(&linked, &loader, &Catalog::default(), diagnostics).into_shapes()
}
