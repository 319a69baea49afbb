//! The public API. Every item is a promise, so none shows a type of the engine or of a crate other than serde.

mod action;
mod error;
mod run;

pub use action::{Action, Context, Effect, register};
pub use error::Error;
pub use run::{Report, run};
