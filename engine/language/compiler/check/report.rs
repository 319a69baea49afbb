//! Collects what the checker finds: errors, and which declarations are used.

use crate::language::compiler::Uses;
use crate::language::expr::Type;
use crate::language::syntax::{Diagnostic, Diagnostics, Span};

#[derive(Default)]
pub struct Reporter {
    pub diagnostics: Diagnostics,
    pub uses: Uses,
    /// The current steps are checked only to infer their types. They will be checked again, so errors are discarded.
    pub is_inferring: bool,
    discarded: Diagnostics,
}

impl Reporter {
    pub fn new(diagnostics: Diagnostics) -> Self {
        Self { diagnostics, ..Self::default() }
    }

    pub fn error(&mut self, span: &Span, message: impl Into<String>) -> &mut Diagnostic {
        if self.is_inferring { &mut self.discarded } else { &mut self.diagnostics }.error(span, message)
    }

    /// Records that a value of type `ty` is chosen at run time, by the user, a model or an expression. If it is a
    /// persona or a lane, all those of the namespace count as used.
    pub fn chosen_at_run_time(&mut self, ty: &Type, namespace: &str) {
        if let Type::Member(roster) = ty.innermost() {
            self.uses.rosters.insert((roster.role, namespace.into()));
        }
    }
}
