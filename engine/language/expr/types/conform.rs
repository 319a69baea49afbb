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
        let conformed = match self {
            Self::Any | Self::Never => Some(found.clone()),
            Self::None | Self::Optional(_) if value::is_absent(&found) => Some(Value::from(())),
            Self::Optional(inner) => return inner.conform(found),
            Self::Int => i64::from_value(&found).ok().map(Value::from),
            Self::Bool | Self::Number | Self::String if found.as_object().is_none() => {
                Self::of(&found).fits(self).then(|| found.clone())
            }
            Self::Enum(_) | Self::Grade(_) => self.choices().into_iter().flatten().find(|choice| *choice == found),
            Self::Member(roster) => match value::as_member(&found) {
                Some(member) => (member.role == roster.role).then(|| found.clone()),
                None => found.as_str().and_then(|name| roster.find(name)).cloned().map(value::member),
            },
            Self::Change => value::as_change(&found).map(|_| found.clone()),
            Self::Excerpt => value::as_excerpt(&found).map(|_| found.clone()),
            Self::List(item) if value::is_list(&found) => {
                let conform = |(index, one)| item.conform(one).map_err(|mismatch| mismatch.within(index));
                return value::items(&found)?.into_iter().enumerate().map(conform).collect();
            }
            Self::Indexed(..) => value::is_list(&found).then(|| found.clone()),
            Self::Map(ty) if value::is_record(&found) => {
                let conform = |(key, one): (Value, Value)| match ty.conform(one) {
                    Ok(one) => Ok((key, one)),
                    Err(mismatch) => Err(mismatch.within(key)),
                };
                Some(Value::from_pairs(value::pairs(&found).map(conform).collect::<Result<Vec<_>, _>>()?))
            }
            // A changed file always has the right fields, and checking them would copy its hunks.
            Self::Record(_)
                if found.downcast_object_ref::<ChangedFile>().is_some() && *self == Self::changed_file() =>
            {
                Some(found.clone())
            }
            Self::Record(record) if value::is_record(&found) => return record.conform(&found),
            _ => None,
        };
        conformed.ok_or_else(|| {
            let choices = self.choices().zip(found.as_str());
            let hint = choices.and_then(|(choices, name)| suggest::hint(name, choices.iter().map(value::to_text)));
            Mismatch { hint, ..Mismatch::new(self, &found) }
        })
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
