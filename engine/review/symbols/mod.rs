//! Finds the symbols that a change touches, and their uses elsewhere in the tree.

mod comments;
mod definitions;
mod enclosing;
mod usage;
mod uses;

pub(super) use definitions::{defines, is_code, spans, touched};
pub use enclosing::{Enclosing, SplitFiles, enclosing};
pub use usage::{Symbol, Usage};
