//! Rust types that cross into workflows, so that what lint checks and what an action reads cannot drift apart.

use std::fmt;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::ValueKind;

use super::{Type, value};
use crate::review::Change;

pub trait Typed: Sized {
    fn ty() -> Type;
    fn from_value(value: &Value) -> Result<Self, Mismatch>;
    fn into_value(self) -> Value;
}

/// A value of the wrong type, which got past the checker as `any`.
#[derive(Debug, thiserror::Error)]
pub struct Mismatch {
    pub expected: String,
    pub found: String,
    /// The way to it from the outermost value, as `rows.2.axis`; empty for that value itself.
    pub at: String,
    pub hint: Option<String>,
}

impl Mismatch {
    pub fn new(expected: impl fmt::Display, found: &Value) -> Self {
        Self { expected: expected.to_string(), found: value::describe(found), at: String::new(), hint: None }
    }

    /// The same mismatch, seen from the record or list that holds it under `key`.
    pub fn within(self, key: impl fmt::Display) -> Self {
        let at = if self.at.is_empty() { key.to_string() } else { format!("{key}.{}", self.at) };
        Self { at, ..self }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "expected {}", self.expected)?;
        if !self.at.is_empty() {
            write!(f, " for `{}`", self.at)?;
        }
        write!(f, ", found {}", self.found)?;
        self.hint.iter().try_for_each(|hint| write!(f, "; {hint}"))
    }
}

macro_rules! scalar {
    ($rust:ty, $ty:expr, $expected:literal, $read:expr) => {
        impl Typed for $rust {
            fn ty() -> Type {
                $ty
            }

            fn from_value(value: &Value) -> Result<Self, Mismatch> {
                let read: fn(&Value) -> Option<Self> = $read;
                read(value).ok_or_else(|| Mismatch::new($expected, value))
            }

            fn into_value(self) -> Value {
                self.into()
            }
        }
    };
}

scalar!(String, Type::String, "string", |value| value.as_str().map(str::to_owned));
scalar!(bool, Type::Bool, "bool", |value| (value.kind() == ValueKind::Bool).then(|| value.is_true()));
scalar!(usize, Type::Int, "an int of 0 or more", |value| value.as_usize().filter(|_| value.is_number()));
scalar!(i64, Type::Int, "int", |value| value.as_i64().filter(|_| value.is_number()));
scalar!(f64, Type::Number, "number", |value| f64::try_from(value.clone()).ok().filter(|_| value.is_number()));
scalar!(Value, Type::Any, "any", |value| Some(value.clone()));

impl<T: Typed> Typed for Option<T> {
    fn ty() -> Type {
        T::ty().optional()
    }

    fn from_value(value: &Value) -> Result<Self, Mismatch> {
        if value::is_absent(value) { Ok(None) } else { T::from_value(value).map(Some) }
    }

    fn into_value(self) -> Value {
        self.map_or(Value::from(()), T::into_value)
    }
}

impl<T: Typed> Typed for Vec<T> {
    fn ty() -> Type {
        Type::list(T::ty())
    }

    fn from_value(value: &Value) -> Result<Self, Mismatch> {
        let read = |(index, item)| T::from_value(item).map_err(|mismatch| mismatch.within(index));
        value::items(value)?.iter().enumerate().map(read).collect()
    }

    fn into_value(self) -> Value {
        self.into_iter().map(T::into_value).collect()
    }
}

impl Typed for Arc<Change> {
    fn ty() -> Type {
        Type::Change
    }

    fn from_value(value: &Value) -> Result<Self, Mismatch> {
        value::as_change(value).ok_or_else(|| Mismatch::new(Type::Change, value))
    }

    fn into_value(self) -> Value {
        value::change(self)
    }
}
