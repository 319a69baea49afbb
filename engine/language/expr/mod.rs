//! The types and values of workflows, and the expressions and templates over them.

mod change;
mod check;
mod checker;
mod choice;
mod compiled;
mod conform;
mod cuts;
mod environment;
mod facts;
mod filters;
mod guess;
mod memo;
mod notes;
mod operand;
mod patch;
mod quotes;
mod record;
mod relate;
mod rewrite;
mod roster;
mod size;
mod source;
mod tree;
mod typed;
mod types;
pub mod value;

pub use change::Excerpt;
pub use check::{Checked, Editor, Include, Logic, Problem, Scope, Syntax, Use, check, is_reference};
pub(crate) use choice::choice;
pub use compiled::{Compiled, EvalError};
pub use cuts::Cuts;
pub use facts::Facts;
pub use filters::reference;
pub use guess::{Count, Guess, Stretch, typical};
pub use memo::Memo;
pub use minijinja::Value;
pub use patch::{Patch, PatchFile, PatchStatus, Splice};
pub use quotes::Quote;
pub(crate) use record::record;
pub use roster::{Member, Role, Roster};
pub use size::Room;
pub use tree::Canonical;
pub use typed::{Mismatch, Typed};
pub use types::{Field, Record, RecordKind, Type};

#[doc(hidden)]
pub(crate) use record::support as record_support;

#[cfg(test)]
mod tests;
