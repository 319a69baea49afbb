//! The types and values of workflows, and the expressions and templates over them.

mod change;
mod check;
mod conform;
mod record;
mod relate;
mod roster;
mod typed;
mod types;
pub mod value;

pub use change::Excerpt;
pub use check::{Checked, Compiled, EvalError, Facts, Include, Logic, Problem, Scope, Syntax, Use, check};
pub use minijinja::Value;
pub(crate) use record::record;
pub use roster::{Member, Role, Roster};
pub use typed::{Mismatch, Typed};
pub use types::{Field, Record, RecordKind, Type};

#[doc(hidden)]
pub(crate) use record::support as record_support;
