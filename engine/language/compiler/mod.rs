//! From KDL to a checked program, in three passes: `decode` turns nodes into the `ast`, `link` follows imports, and
//! `check` resolves names and types and builds the DAGs of the `program`. Each pass reports all that it finds.

pub mod ast;
mod catalog;
mod check;
mod decode;
mod extend;
mod files;
mod link;
pub mod program;
mod remembered;
mod uses;

use std::collections::HashMap;
use std::sync::Arc;

pub use catalog::{Catalog, Effect, Facts, Length, Needs, Signature, Untrusted};
pub use check::literal;
pub use decode::{NAME_RULE, is_step_property, is_valid_name};
pub use files::{BUILT_IN, Disk, Files, built_in_workflow_files, built_in_workflows, resolve};
pub use program::Program;
pub use remembered::Remembered;
pub use uses::{Slip, Uses};

use crate::language::expr::Type;
use crate::language::syntax::{Cursor, Diagnostics, Source};

/// Checks a file and all that it names. A file with no `workflow` is a library: it is checked, and gives `None`.
pub fn compile(root: Arc<Source>, files: &dyn Files, catalog: &Catalog) -> Result<Option<Program>, Diagnostics> {
    analyse(root, &Remembered::new(files), catalog).map(|analysis| analysis.checked.program)
}

/// What each pass made of a file that compiles.
pub struct Analysis {
    pub linked: link::Linked,
    pub checked: check::Checked,
    /// Every file that was read, the root first.
    pub sources: Vec<Arc<Source>>,
}

pub fn analyse(root: Arc<Source>, files: &dyn Files, catalog: &Catalog) -> Result<Analysis, Diagnostics> {
    compile_into(Diagnostics::default(), root, files, catalog)
}

/// Compiles only to tell `cursor` what could stand at it, however many mistakes there are.
pub fn explore(root: Arc<Source>, files: &dyn Files, catalog: &Catalog, cursor: Arc<Cursor>) {
    let _ = compile_into(Diagnostics::with_cursor(cursor), root, files, catalog);
}

fn compile_into(
    mut diagnostics: Diagnostics,
    root: Arc<Source>,
    files: &dyn Files,
    catalog: &Catalog,
) -> Result<Analysis, Diagnostics> {
    let library = files::Library::new(files, &root);
    let Some(linked) = link::link(root, &library, &mut diagnostics) else { return Err(diagnostics) };
    let checked = check::check(&linked, &library, catalog, &mut diagnostics);
    diagnostics.or_ok(Analysis { linked, checked, sources: library.sources() })
}

/// The type of each shape that a file declares, by name.
pub fn shapes(root: Arc<Source>) -> Result<HashMap<String, Type>, Diagnostics> {
    let mut diagnostics = Diagnostics::default();
    let library = files::Library::new(&Disk, &root);
    let Some(linked) = link::link(root, &library, &mut diagnostics) else { return Err(diagnostics) };
    let shapes = check::shapes(&linked, &library, &mut diagnostics);
    diagnostics.or_ok(shapes)
}
