//! From KDL to a checked program.

mod catalog;

pub use catalog::{Catalog, Effect, Signature};
