//! From a report to the exact texts of its comments.

mod escape;
mod marker;
mod split;
mod tags;

pub use escape::{code_block, code_span, escape, escape_title};
pub use marker::{Knowledge, Marker, Role};
pub use split::split;
