//! Prepares Markdown for a forge: escapes it, splits it into comments, and adds moot's hidden marker.

mod escape;
mod markdown;
mod marker;
mod split;
mod tags;

pub use escape::{escape, escape_title};
pub use markdown::code_block;
pub use marker::{Freshness, Marker, RESOLVED_TAG, Role};
pub use split::split;
