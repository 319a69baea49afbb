//! moot runs multi-agent code reviews that are written as KDL files.
//!
//! [`main`] is the whole `moot` command, and [`run`] is one run with its [`Report`]. Before either, a program may
//! [`register`] each [`Action`] of its own.

mod external;
mod frontend;
mod language;
mod review;
mod runtime;
mod tools;
mod util;

pub use frontend::cli::main;
pub use frontend::library::{Action, Context, Effect, Error, Report, register, run};
