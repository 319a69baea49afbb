//! The public API. It must stay stable, so it exposes no type of the engine, and none of a crate other than serde.

mod action;
mod error;
mod run;

pub use action::{Action, Context, Effect, register};
pub use error::Error;
pub use run::{Report, run};
