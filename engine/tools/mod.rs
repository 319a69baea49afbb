//! Tools for people who write workflows.

pub mod authoring;
pub mod eval;
pub mod graph;
pub mod lint;
pub mod testing;
