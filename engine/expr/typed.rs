//! Rust types that cross into workflows, so that what lint checks and what an action reads cannot drift apart.

use minijinja::Value;

use super::Type;

pub trait Typed: Sized {
    fn ty() -> Type;
    fn from_value(value: &Value) -> Result<Self, Mismatch>;
    fn into_value(self) -> Value;
}

/// A value of the wrong type, which got past the checker as `any`.
#[derive(Debug, thiserror::Error)]
#[error("expected {expected}, found {found}")]
pub struct Mismatch {
    pub expected: String,
    pub found: String,
}

/// Declares a struct that is a record in workflows. The fields' doc comments become their `about`.
macro_rules! record {
    () => {};
}
pub(crate) use record;
