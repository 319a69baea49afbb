//! The `choice!` macro, which makes a Rust enum a `one-of` type.

/// Lets workflows name the variants of an enum by these words.
macro_rules! choice {
    ($name:ident { $($variant:ident = $word:literal),+ }) => {
        impl $crate::language::expr::Typed for $name {
            fn ty() -> $crate::language::expr::Type {
                $crate::language::expr::Type::one_of([$($word),+])
            }

            fn from_value(value: &$crate::language::expr::Value) -> Result<Self, $crate::language::expr::Mismatch> {
                match value.as_str() {
                    $(Some($word) => Ok(Self::$variant),)+
                    _ => Err($crate::language::expr::Mismatch::new(Self::ty(), value)),
                }
            }

            fn into_value(self) -> $crate::language::expr::Value {
                match self {
                    $(Self::$variant => $word.into(),)+
                }
            }
        }
    };
}
pub(crate) use choice;
