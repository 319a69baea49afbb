//! Finds the symbols that a change touches, and their uses elsewhere in the tree.

mod comments;
mod definitions;
mod usage;
mod uses;

pub use definitions::{defines, is_code, language_of, spans, touched};
pub use usage::{MAX_USES, Usage};
