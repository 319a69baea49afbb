//! Parses expressions and templates into moot's own syntax tree.

mod lower;
mod parsed;
mod scan;
mod syntax;
pub mod tree;

pub use lower::{parse, parse_expression};
pub use parsed::{ParseCache, Parsed};
pub use syntax::Syntax;
