//! The outside world: settings, models, git, sandboxes, forges and the store.

pub mod config;
pub mod forge;
pub mod model;
pub mod net;
pub mod sandbox;
pub mod store;
pub mod workspace;
