//! The built-in operations that an `action` step runs. Each is one type, and one line of the registry.

mod action;
mod change;
mod choice;
mod code;
mod files;
mod forge;
mod registry;
mod repo;
mod split;

pub use action::Services;
pub use registry::{Actions, catalog};
