//! The types and values of workflows, and the expressions and templates over them.
//!
//! [`check`] parses a text, infers its type and edits it so that MiniJinja keeps to that type. The result is a
//! [`Compiled`], which runs on values, or on a [`Guess`] for each value that is not known yet.

mod canonical;
mod check;
mod checker;
mod compiled;
mod cuts;
mod data;
mod environment;
mod facts;
mod filters;
mod guess;
mod memo;
mod notes;
mod operand;
mod parser;
mod rewrite;
mod runtime;
mod scope;
mod source;
mod text_sources;
mod types;

pub use canonical::Canonical;
pub use check::{Checked, Logic, check, is_reference};
pub use compiled::{Compiled, EvalError};
pub use cuts::CutObserver;
pub use data::value::Mismatch;
pub use data::{Excerpt, Member, Role, Roster, SizeBudget, value};
pub use facts::Facts;
pub use filters::{code_block, reference};
pub use guess::{Count, Guess, Segment, typical};
pub use memo::Memo;
pub use minijinja::Value;
pub use notes::Problem;
pub use parser::{Syntax, parse_expression, tree};
pub use scope::{Editor, Scope, Use};
pub use text_sources::TextSource;
pub(crate) use types::choice;
pub(crate) use types::record::{record, support as record_support};
pub use types::{Field, Patch, PatchFile, PatchStatus, Record, RecordKind, Splice, Type, Typed};

#[cfg(test)]
mod tests;
