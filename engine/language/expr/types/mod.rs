//! The static types of workflow values, and the Rust types that stand for them.

mod choice;
mod conform;
mod definition;
mod fields;
mod patch;
pub mod record;
mod relations;
mod typed;

pub(crate) use choice::choice;
pub use definition::{Field, Record, RecordKind, Type};
pub use patch::{Patch, PatchFile, PatchStatus, Splice};
pub use typed::Typed;
