//! The built-in operations that an `action` step runs. Each is one type, and one line of the registry.

mod action;
mod change;
mod checks;
mod code;
mod command;
mod copies;
mod custom;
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
mod since;
mod split;
mod test;
mod trail;
mod web;
mod write;

pub use action::{PlayedRequest, Scene, Services};
pub use command::has_files;
pub use custom::Custom;
pub use reference::reference;
pub use registry::{Actions, catalog, plausible};
