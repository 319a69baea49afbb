//! The run-time check of a value against a type.

use minijinja::Value;

use super::{Record, Type, Typed};
use crate::language::expr::{Mismatch, value};
use crate::review::ChangedFile;
use crate::util::suggest;

impl Type {
    /// Checks `found` and all its parts. In the result, a name is replaced with the persona or lane that it names, and
    /// an absent optional field is `none`. Fields that the type does not list are kept.
    pub fn conform(&self, found: Value) -> Result<Value, Mismatch> {
        let choices = || self.choices().into_iter().flatten();
        let is_scalar = found.as_object().is_none();
        let is_file = || found.downcast_object_ref::<ChangedFile>().is_some();
        match self {
            Self::Any | Self::Never => Ok(found),
            Self::None | Self::Optional(_) if value::is_absent(&found) => Ok(Value::from(())),
            Self::Optional(inner) => inner.conform(found),
            Self::Int if let Ok(int) = i64::from_value(&found) => Ok(int.into()),
            Self::Bool | Self::Number | Self::String if is_scalar && Self::of(&found).fits(self) => Ok(found),
            Self::Enum(_) | Self::Grade(_) if let Some(choice) = choices().find(|it| *it == found) => Ok(choice),
            Self::Member(roster) if value::as_member(&found).is_some_and(|it| it.role == roster.role) => Ok(found),
            Self::Member(roster) if let Some(member) = found.as_str().and_then(|name| roster.find(name)) => {
                Ok(value::member(member.clone()))
            }
            Self::Change if value::as_change(&found).is_some() => Ok(found),
            Self::Excerpt if value::as_excerpt(&found).is_some() => Ok(found),
            Self::List(item) if value::is_list(&found) => {
                let conform = |(index, one)| item.conform(one).map_err(|mismatch| mismatch.within(index));
                value::iter(&found).enumerate().map(conform).collect()
            }
            Self::Indexed(..) if value::is_list(&found) => Ok(found),
            Self::Map(ty) if value::is_record(&found) => {
                let conform = |(key, one): (Value, Value)| match ty.conform(one) {
                    Ok(one) => Ok((key, one)),
                    Err(mismatch) => Err(mismatch.within(key)),
                };
                Ok(Value::from_pairs(value::pairs(&found).map(conform).collect::<Result<Vec<_>, _>>()?))
            }
            // A changed file always has the right fields, and checking them would copy its hunks.
            Self::Record(_) if is_file() && *self == Self::changed_file() => Ok(found),
            Self::Record(record) if value::is_record(&found) => record.conform(&found),
            _ => {
                let hint = found.as_str().and_then(|name| suggest::hint(name, choices().map(|it| value::to_text(&it))));
                Err(Mismatch { hint, ..Mismatch::new(self, &found) })
            }
        }
    }
}

impl Record {
    fn conform(&self, found: &Value) -> Result<Value, Mismatch> {
        let is_graded = !value::field(found, "level").is_none();
        let fields = self.fields.iter().map(|(name, field)| {
            let ty = if is_graded && self.takes_any_grade(name) { &Type::String } else { &field.ty };
            ty.conform(value::field(found, name)).map(|one| (name, one)).map_err(|mismatch| mismatch.within(name))
        });
        Ok(value::with(found, fields.collect::<Result<Vec<_>, _>>()?))
    }
}
