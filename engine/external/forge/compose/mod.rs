//! Composes the exact texts that will be posted to a request. No code here contacts the forge.

mod formatter;
mod prose;
mod publication;
mod remarks;
mod suggestion;

pub use formatter::CommentFormatter;
pub use publication::{Publication, Reply, ReviewOptions, Summary, Target};
