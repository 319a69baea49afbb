//! moot runs multi-agent code reviews that are written as KDL files.
//!
//! [`main`] is the whole `moot` command, and [`run`] is one run with its [`Report`]. Before either, a program may
//! [`register`] each [`Action`] of its own.

mod actions;
mod agent;
mod app;
mod authoring;
mod cli;
mod config;
mod digest;
mod eval;
mod exec;
mod expr;
mod forge;
mod format;
#[cfg(test)]
mod fuzz;
mod graph;
mod lang;
mod library;
mod limits;
mod lint;
mod locked;
mod lsp;
mod mcp;
mod model;
mod net;
mod plan;
mod platform;
mod proof;
mod report;
mod review;
mod sandbox;
mod store;
mod suggest;
mod syntax;
mod testing;
mod workspace;

pub use cli::main;
pub use library::{Action, Context, Effect, Error, Report, register, run};
