//! Wires the parts into a run. Front ends start here.

mod answers;
mod arguments;
mod base;
mod defaults;
mod error;
mod help;
mod run;
mod workflow;

pub use answers::Answers;
pub use arguments::Invocation;
pub use base::Repository;
pub use error::Error;
pub use run::{Front, Session};
pub use workflow::{compile, find};
