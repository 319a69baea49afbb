//! The `record!` macro, which makes a Rust struct a workflow record.

/// Declares a struct that is a record in workflows. The fields' doc comments become their `about`.
macro_rules! record {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[doc = $doc:literal])* $field_visibility:vis $field:ident: $ty:ty),* $(,)?
        }
    )+) => {$(
        $(#[$attribute])*
        $visibility struct $name {
            $($(#[doc = $doc])* $field_visibility $field: $ty,)*
        }

        impl $crate::language::expr::Typed for $name {
            fn ty() -> $crate::language::expr::Type {
                $crate::language::expr::record_support::ty(vec![
                    $((stringify!($field), <$ty as $crate::language::expr::Typed>::ty(), &[$($doc),*]),)*
                ])
            }

            fn from_value(value: &$crate::language::expr::Value) -> Result<Self, $crate::language::expr::Mismatch> {
                $crate::language::expr::record_support::expect_record(value)?;
                Ok(Self { $($field: $crate::language::expr::record_support::read(value, stringify!($field))?,)* })
            }

            fn into_value(self) -> $crate::language::expr::Value {
                $crate::language::expr::record_support::write(vec![
                    $((stringify!($field), $crate::language::expr::Typed::into_value(self.$field)),)*
                ])
            }
        }
    )+};
}
pub(crate) use record;

/// The functions that [`record!`] expands to.
pub mod support {
    use std::sync::Arc;

    use crate::language::expr::{Field, Mismatch, Record, Type, Typed, Value, value};

    pub fn ty(fields: Vec<(&str, Type, &[&str])>) -> Type {
        let fields = fields.into_iter().map(|(name, ty, doc)| {
            let about = doc.iter().map(|line| line.trim()).collect::<Vec<_>>().join(" ");
            (field_name(name).to_owned(), Field { about: Some(about).filter(|about| !about.is_empty()), ..ty.into() })
        });
        Type::Record(Arc::new(Record { fields: fields.collect(), ..Record::default() }))
    }

    pub fn expect_record(found: &Value) -> Result<(), Mismatch> {
        if value::is_record(found) { Ok(()) } else { Err(Mismatch::new("a record", found)) }
    }

    pub fn read<T: Typed>(record: &Value, name: &str) -> Result<T, Mismatch> {
        T::from_value(&value::field(record, field_name(name))).map_err(|mismatch| mismatch.within(field_name(name)))
    }

    pub fn write(fields: Vec<(&str, Value)>) -> Value {
        value::record(fields.into_iter().map(|(name, value)| (field_name(name), value)))
    }

    fn field_name(identifier: &str) -> &str {
        identifier.trim_start_matches("r#")
    }
}
