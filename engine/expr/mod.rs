//! The types and values of workflows, and the expressions and templates over them.

mod check;
mod roster;
mod typed;
mod types;

pub use check::{Checked, Compiled, EvalError, Facts, Include, Logic, Problem, Scope, Syntax, Use, check};
pub use minijinja::Value;
pub use roster::{Member, Role, Roster};
pub(crate) use typed::record;
pub use typed::{Mismatch, Typed};
pub use types::{Field, Record, RecordKind, Type};
