//! Converts between Rust types and workflow values. One trait gives both the type and the conversions, so what the
//! checker expects and what an action reads cannot drift apart.

use std::sync::Arc;

use minijinja::Value;
use minijinja::value::ValueKind;

use crate::language::expr::{Mismatch, Type, value};
use crate::review::Change;

pub trait Typed: Sized {
    fn ty() -> Type;
    fn from_value(value: &Value) -> Result<Self, Mismatch>;
    fn into_value(self) -> Value;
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
