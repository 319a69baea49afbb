//! The built-in actions, which an `action` step runs.
//!
//! To add one, declare its inputs as a `record!`, implement the trait in `action.rs` for that record, and add a line
//! for it to `ACTIONS` in `registry.rs`. `repo.rs` is a short example.

mod action;
mod activity;
mod backups;
mod change;
mod checks;
mod code;
mod command;
mod copies;
mod custom;
mod enclosing;
mod files;
mod forge;
mod git;
mod history;
mod memory;
mod patch;
mod reference;
mod registry;
mod repo;
mod sarif;
mod searches;
mod services;
mod since;
mod split;
mod test;
mod web;

pub use action::{MockContext, MockRequest};
pub use command::has_files;
pub use custom::Custom;
pub use reference::reference;
pub use registry::{Actions, catalog, mock_output};
pub use services::Services;
